/* Reports as Prometheus metrics. They count from the first baseline, whatever is marked later. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/loss/rules/match.h"
#include "analysis/traffic.h"
#include "output/exporter.h"
#include "output/report.h"
#include "output/tcp_report.h"
#include "output/verdict_parts.h"
#include "stats/rate.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Idle, then 16 to 268 million packets a second in steps of four times, then the rest. */
enum { RATE_BUCKETS = 15 };

struct metric_writer {
    const struct report *report;
    struct baseline_view from;
    struct exposition *exposition;
    const struct device_state *device_state;
    struct exported_device *exported;
    struct buffer labels;
    size_t first_labels_length; /* those of the namespace and the device, which stay there */
    struct loss_matches learnt;
    struct account_labels accounts;
};

struct labelled_device {
    struct exported_device *exported;
    char *labels;
};

/* `device_state` is NULL for what is of the whole run. */
static void add_first_labels(struct buffer *labels, const struct report *report,
                             const struct device_state *device_state)
{
    if (device_state && device_state_netns(device_state))
        labels_add(labels, "netns", device_state->netns);
    else if (report->exporter->config.names_namespace)
        labels_add(labels, "netns", report->namespace_name);
    labels_add(labels, "device", device_state ? device_state_bare_name(device_state) : NULL);
}

/* Starts the labels of a series with those of its namespace and device. */
static struct buffer *begin_labels(struct metric_writer *writer)
{
    writer->labels.length = writer->first_labels_length;
    buffer_append(&writer->labels, "", 0);
    return &writer->labels;
}

static void put(struct metric_writer *writer, struct metric_family family, struct short_text value)
{
    expose(writer->exposition, family, buffer_text(&writer->labels), value.text);
}

static void put_if_known(struct metric_writer *writer, struct metric_family family, uint64_t value)
{
    if (value)
        put(writer, family, format_integer(value));
}

static struct short_text shifted(bool is_negative, uint64_t size, int decimals)
{
    if (!is_negative && decimals == 0)
        return format_integer(size);
    uint64_t unit = 1;
    for (int i = 0; i < decimals; i++)
        unit *= 10;
    if (decimals == 0)
        return format_short("%s%" PRIu64, is_negative ? "-" : "", size);
    return format_short("%s%" PRIu64 ".%0*" PRIu64, is_negative ? "-" : "", size / unit, decimals,
                        size % unit);
}

static bool has_figure(const struct row *row)
{
    return (row->value.flags & STAT_PRESENT) &&
           (!stat_accumulates(row->decl->kind) || (row->value.flags & STAT_COUNTED));
}

static struct metric_family family_of(const struct metric_name *name)
{
    /* node_exporter refuses two files that explain one family differently. */
    static const char *const helps[] = {
        [METRIC_COUNTER] = "A counter; `nicstat-tui --list` says what each one means.",
        [METRIC_GAUGE] = "A level; `nicstat-tui --list` says what each one means.",
        [METRIC_HISTOGRAM] = "A histogram as its source keeps it, which has no sum.",
    };
    return (struct metric_family){name->family, name->type, helps[name->type]};
}

/* It is whole or not at all: a filter that passes one bucket passes every one. */
static void write_buckets(struct metric_writer *writer, const struct source_track *track,
                          struct exported_track *exported, size_t first)
{
    struct metric_bucket *buckets = NULL;
    size_t count = 0;
    size_t capacity = 0;
    bool is_whole = true;
    bool is_wanted = false;
    for (int32_t at = (int32_t)first; is_whole && at != STAT_NONE;
         at = exported->layout->names[at].next_bucket) {
        struct row row = row_at(&writer->from, writer->device_state, track, (size_t)at);
        is_whole = has_figure(&row);
        is_wanted |= filter_passes(writer->report->query->filter, &row);
        if (is_whole)
            *APPEND(buckets, count, capacity) = (struct metric_bucket){
                row.decl->bucket.high, exporter_count(writer->report->exporter, exported, &row)};
    }
    labels_join(begin_labels(writer), exported->layout->names[first].labels);
    if (is_whole && is_wanted)
        expose_histogram(writer->exposition, family_of(&exported->layout->names[first]),
                         buffer_text(&writer->labels), buckets, count);
    free(buckets);
}

static void write_stat(struct metric_writer *writer, struct exported_track *exported,
                       const struct row *row)
{
    const struct metric_name *name = &exported->layout->names[row->index];
    bool is_negative = name->type == METRIC_GAUGE && (int64_t)row->value.raw < 0;
    uint64_t size = is_negative ? -row->value.raw : row->value.raw;
    if (name->type == METRIC_COUNTER)
        size = exporter_count(writer->report->exporter, exported, row);
    labels_join(begin_labels(writer), name->labels);
    put(writer, family_of(name), shifted(is_negative, size, name->decimals));
}

static bool is_pooled(const struct metric_writer *writer, struct exported_track *exported,
                      const struct row *row)
{
    return exported->pool && filter_passes(writer->report->query->filter, row) &&
           series_pool_take(exported->pool, &exported->members[row->index], row,
                            &exported->layout->names[row->index]);
}

static void write_pool(struct metric_writer *writer, struct series_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        struct pooled_series *series = &pool->series[i];
        labels_join(begin_labels(writer), series->name.labels);
        if (series->has_value)
            put(writer, family_of(&series->name),
                shifted(false, series->value, series->name.decimals));
        series->has_value = series->name.type == METRIC_COUNTER;
    }
}

static void write_track(struct metric_writer *writer, const struct source_track *track)
{
    const struct source_block *block = track->block;
    if (block->state == STATE_UNSUPPORTED)
        return;
    struct exported_track *exported =
        block->set ? exporter_track(writer->report->exporter, writer->exported, track) : NULL;
    uint64_t lower_bounds = 0;
    if (exported && exported->pool)
        series_pool_begin(exported->pool, track);
    for (size_t i = 0; exported && i < track_stat_count(track); i++) {
        struct row row = row_at(&writer->from, writer->device_state, track, i);
        const struct metric_name *name = &exported->layout->names[i];
        lower_bounds += has_figure(&row) && row_is_lower_bound(&row) && !row.decl->repeats_total;
        if (name->family && name->type == METRIC_HISTOGRAM)
            write_buckets(writer, track, exported, i);
        else if (name->family && !is_pooled(writer, exported, &row) && has_figure(&row) &&
                 filter_passes(writer->report->query->filter, &row))
            write_stat(writer, exported, &row);
    }
    if (exported && track->traits->role == SOURCE_ROLE_SOCKETS && block->state == STATE_OK)
        series_pool_sum_sockets(exported->pool, &writer->from, writer->device_state, track,
                                writer->report->query->filter,
                                !writer->report->exporter->config.counts_growth);
    if (exported && exported->pool && block->state == STATE_OK)
        write_pool(writer, exported->pool);
    labels_add(begin_labels(writer), "source", block->source);
    put(writer, GAUGE("source_up", "1 if the source answered, 0 if it failed or is stale."),
        format_integer(block->state == STATE_OK));
    if (block->state == STATE_OK)
        put(writer,
            GAUGE("source_lower_bounds", "How many of its counters may have missed growth."),
            format_integer(lower_bounds));
}

static void write_losses(struct metric_writer *writer)
{
    struct loss_ledger *ledger = &writer->exported->losses;
    if (writer->exported->opened_revision != writer->device_state->revision + 1)
        loss_ledger_open(ledger, &writer->learnt, &writer->from, writer->device_state);
    writer->exported->opened_revision = writer->device_state->revision + 1;
    verdict_expose_ledger(writer->exposition, begin_labels(writer), &writer->accounts, ledger);
}

static void write_rates(struct metric_writer *writer, const struct row *packets)
{
    const struct histogram sampled = track_rates(packets->track, 0, packets->index);
    const struct histogram *rates = &sampled;
    struct metric_bucket buckets[RATE_BUCKETS] = {{0, rates->lowest}};
    for (size_t i = 1; i < RATE_BUCKETS; i++)
        buckets[i].high = i + 1 < RATE_BUCKETS ? UINT64_C(4) << 2 * i : UINT64_MAX;
    size_t into = 1;
    for (uint32_t at = 0; at < rates->length; at++) {
        while (rate_of_bucket(rates->first + at) > (double)buckets[into].high)
            into++;
        buckets[into].count += rates->counts[at];
    }
    const struct metric_family family = {"nicstat_sampled_packets_per_second", METRIC_HISTOGRAM,
                                         "The packet rate of each sample."};
    if (rates->total)
        expose_histogram(writer->exposition, family, buffer_text(&writer->labels), buckets,
                         RATE_BUCKETS);
}

static void put_peak(struct metric_writer *writer, struct metric_family family,
                     const struct recent_peak *peak)
{
    double rate = recent_peak_at(peak, writer->from.monitor->time);
    if (!isnan(rate))
        put(writer, family, format_decimal(rate));
}

static void write_traffic(struct metric_writer *writer, enum stat_dir dir)
{
    const struct exported_traffic *traffic = &writer->exported->traffic[dir - STAT_RX];
    const struct device_details *details = writer->device_state->details;
    labels_add(begin_labels(writer), "direction", stat_dir_name(dir));
    put_if_known(writer, GAUGE("device_ring_entries", "The size of each ring."),
                 dir == STAT_RX ? details->rx_ring : details->tx_ring);
    put_if_known(writer, GAUGE("device_queues", "The number of queues."),
                 dir == STAT_RX ? details->rx_queues : details->tx_queues);
    put_peak(
        writer,
        GAUGE("recent_peak_packets_per_second", "The highest sampled rate of the last minute."),
        &traffic->packets);
    put_peak(writer,
             GAUGE("recent_peak_bytes_per_second", "The highest sampled rate of the last minute."),
             &traffic->bytes);
    put_peak(writer,
             GAUGE("recent_peak_wire_bytes_per_second", "That peak with Ethernet's framing."),
             &traffic->wire_bytes);
    int64_t now = writer->from.monitor->time;
    if (!isnan(recent_peak_at(&traffic->packets, now)))
        put(writer, GAUGE("recent_peak_ambiguous", "1 if a slow refresh may pass for a burst."),
            format_integer(recent_peak_is_ambiguous(&traffic->packets, now) ||
                           recent_peak_is_ambiguous(&traffic->bytes, now)));
    struct row packets = traffic_of(&writer->from, writer->device_state, dir).packets;
    if (!packets.track)
        return;
    write_rates(writer, &packets);
    if (writer->from.monitor->sampling.period || traffic->bursts)
        put(writer, COUNTER("bursts_total", "Bursts that have ended."),
            format_integer(traffic->bursts));
}

static void write_device(struct metric_writer *writer)
{
    const struct device *device = writer->device_state->device;
    const struct device_details *details = writer->device_state->details;
    labels_add(begin_labels(writer), "driver", device_state_driver(writer->device_state));
    labels_add(&writer->labels, "firmware", details->firmware);
    put(writer, GAUGE("device_info", "Always 1."), format_integer(1));
    begin_labels(writer);
    if (device->origin == ORIGIN_KERNEL || device->up) {
        put(writer, GAUGE("device_up", "1 if it is configured up."), format_integer(device->up));
        put(writer, GAUGE("device_carrier", "1 if it is up and has a carrier."),
            format_integer(device->up && device->carrier));
        put(writer, COUNTER("device_carrier_losses_total", "Times that its carrier was lost."),
            format_integer(device->carrier_losses));
    }
    put_if_known(writer, GAUGE("device_mtu_bytes", "Its MTU."), device->mtu);
    put_if_known(writer,
                 GAUGE("device_speed_bytes_per_second", "Its link's speed, if that is real."),
                 details->speed_nominal ? 0 : details->speed_mbit * UINT64_C(125000));
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        write_traffic(writer, dir);
}

static void write_run(struct metric_writer *writer)
{
    const struct monitor *monitor = writer->from.monitor;
    labels_add(begin_labels(writer), "version", VERSION);
    put(writer, GAUGE("build_info", "Always 1."), format_integer(1));
    begin_labels(writer);
    if (monitor->wall >= 0)
        put(writer, GAUGE("report_timestamp_seconds", "When the sources were read."),
            shifted(false, (uint64_t)(monitor->wall / MILLISECOND), 3));
    put(writer, COUNTER("samples_taken_total", "Samples taken."),
        format_integer(monitor->sampling.taken));
    put(writer, COUNTER("samples_missed_total", "Samples that were due and not taken."),
        format_integer(monitor->sampling.missed));
    if (writer->report->missed)
        put(writer, COUNTER("reports_missed_total", "Reports that could not be written here."),
            format_integer(*writer->report->missed));
}

static void write_verdict(struct metric_writer *writer)
{
    struct verdict verdict = verdict_to_report(writer->report->losses, &writer->from);
    verdict_expose(writer->exposition, buffer_text(begin_labels(writer)), &verdict);
    tcp_expose(writer->exposition, buffer_text(begin_labels(writer)), &writer->from);
    const struct findings findings = verdict.findings;
    struct finding_index index = finding_index_of(&findings);
    for (size_t i = 0; i < findings.count; i++) {
        struct exported_device *exported =
            exporter_device(writer->report->exporter, findings.list[i].device_state->device->id);
        if (exported)
            loss_ledger_book(&exported->losses, &index, &findings.list[i]);
    }
    finding_index_free(&index);
    verdict_free(&verdict);
}

static int compare_labels(const void *a, const void *b)
{
    const struct labelled_device *left = a;
    const struct labelled_device *right = b;
    int order = strverscmp(left->labels, right->labels);
    return order ? order : (left->exported > right->exported) - (left->exported < right->exported);
}

/* In the order of their labels, which leaves the exposition little to sort. */
static struct labelled_device *label_devices(const struct report *report)
{
    const struct exporter *exporter = report->exporter;
    struct labelled_device *devices = xcalloc(exporter->count, sizeof *devices);
    struct buffer labels = {0};
    for (size_t i = 0; i < exporter->count; i++) {
        buffer_clear(&labels);
        add_first_labels(&labels, report,
                         monitor_device_state(report->from.monitor, exporter->devices[i].id));
        devices[i] = (struct labelled_device){&exporter->devices[i], xstrdup(buffer_text(&labels))};
    }
    buffer_free(&labels);
    qsort(devices, exporter->count, sizeof *devices, compare_labels);
    return devices;
}

static void gather_metrics(struct exposition *metrics, const struct report *report)
{
    struct metric_writer writer = {.report = report, .from = report->from, .exposition = metrics};
    writer.from.mark = 0;
    account_labels_fill(&writer.accounts);
    add_first_labels(&writer.labels, report, NULL);
    writer.first_labels_length = writer.labels.length;
    write_run(&writer);
    write_verdict(&writer);
    struct labelled_device *devices = label_devices(report);
    for (size_t i = 0; i < report->exporter->count; i++) {
        buffer_clear(&writer.labels);
        buffer_puts(&writer.labels, devices[i].labels);
        free(devices[i].labels);
        writer.first_labels_length = writer.labels.length;
        writer.exported = devices[i].exported;
        writer.device_state = monitor_device_state(writer.from.monitor, writer.exported->id);
        if (device_state_name(writer.device_state))
            write_device(&writer);
        for (size_t at = 0; at < writer.device_state->track_count; at++)
            write_track(&writer, &writer.device_state->tracks[at]);
        write_losses(&writer);
    }
    free(devices);
    loss_matches_free(&writer.learnt);
    buffer_free(&writer.labels);
}

static void write_prometheus(struct buffer *out, const struct report *report,
                             struct stream_state *state)
{
    struct exposition metrics = {0};
    gather_metrics(&metrics, report);
    buffer_puts(out, state->has_reports ? "\n" : "");
    exposition_finish(&metrics, out);
}

static int resume_prometheus(struct stream_state *state, const char *first_line,
                             struct error *error)
{
    (void)state;
    static const char opening[] = "# HELP nicstat_";
    /* A crash of the machine can leave a file of zero bytes. */
    bool ours = !first_line[0] || strncmp(first_line, opening, sizeof opening - 1) == 0;
    return ours ? 0 : FAIL(error, "it holds something other than our metrics");
}

const struct report_format prometheus_format = {
    .name = "prometheus",
    .extensions = {".prom"},
    .gather = gather_metrics,
    .resume = resume_prometheus,
    .write = write_prometheus,
};
