/* Reports as JSON, one object a line. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/spans.h"
#include "output/json_writer.h"
#include "output/report.h"
#include "output/tcp_report.h"
#include "output/tree_fields.h"
#include "output/verdict_parts.h"
#include "util/clock.h"

enum { REPORT_VERSION = 1 };

static const struct short_text null = {""};

static void put_seconds(struct buffer *out, const char *key, double nanoseconds)
{
    json_number(out, key, isnan(nanoseconds) ? null : format_short("%.9f", nanoseconds / 1e9));
}

static void put_time(struct buffer *out, int64_t wall)
{
    json_text(out, "time", wall == NO_WALL_TIME ? NULL : format_utc(wall).text);
}

static void put_text_or_null(struct buffer *out, const char *key, const char *text)
{
    json_text(out, key, text[0] ? text : NULL);
}

static void put_if_text(struct buffer *out, const char *key, const char *text)
{
    if (text && text[0])
        json_text(out, key, text);
}

static void put_if_label(struct buffer *out, const char *key, int32_t label)
{
    if (label != STAT_NONE)
        json_integer(out, key, (uint64_t)label);
}

static void put_if_known(struct buffer *out, const char *key, uint32_t number)
{
    if (number)
        json_integer(out, key, number);
}

static void put_declaration(struct buffer *out, const struct stat_decl *decl)
{
    json_text(out, "name", decl->name);
    json_text(out, "kind", stat_kind_name(decl->kind));
    json_text(out, "unit", stat_unit_name(decl->unit));
    put_if_text(out, "dir", stat_dir_name(decl->dir));
    put_if_label(out, "queue", decl->queue);
    put_if_label(out, "cpu", decl->cpu);
    put_if_label(out, "priority", decl->priority);
    put_if_text(out, "instance", decl->instance);
    if (decl->bucket.present) {
        json_open(out, "bucket", '[');
        json_integer(out, NULL, decl->bucket.low);
        json_integer_or_null(out, NULL, decl->bucket.high != UINT64_MAX, decl->bucket.high);
        json_close(out, ']');
    }
    put_if_text(out, "trouble", stat_trouble_name(decl->trouble));
}

static void put_percentiles(struct buffer *out, const struct baseline_view *from,
                            const struct row *row)
{
    static const char *const keys[PERCENTILE_COUNT] = {"p50", "p99", "p999"};
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        json_decimal(out, keys[i], row_percentile(from, row, i));
    json_integer(out, "samples", row_rates(from, row).total);
}

static void put_stat(struct buffer *out, const struct report *report, const struct row *row)
{
    json_open_device(out, row->device_state);
    json_text(out, "source", row->track->block->source);
    put_declaration(out, row->decl);
    for (enum row_measure measure = 0; measure < MEASURE_COUNT; measure++)
        json_number(out, row_measure_names[measure], report_figure(row, measure));
    json_if_true(out, "lower_bound", row_is_lower_bound(row));
    if (row->value.step_ms)
        json_decimal(out, "refresh", row->value.step_ms / 1e3);
    json_if_true(out, "ambiguous", row->value.flags & STAT_AMBIGUOUS);
    if (report->from.monitor->sampling.period && row->value.count)
        put_percentiles(out, &report->from, row);
    if (report->with_wire && row->decl->unit == STAT_UNIT_BYTES) {
        struct wire_figure wire = row_wire_rate(&report->from, row);
        json_decimal(out, "wire_rate", wire.bits_per_second);
        json_if_true(out, "wire_estimate", wire.estimate);
    }
    if (report->with_meanings) {
        struct buffer meaning = {0};
        row_append_meaning(&meaning, row);
        json_text(out, "meaning", buffer_text(&meaning));
        buffer_free(&meaning);
    }
    json_close(out, '}');
}

static bool has_property_from(const struct device_state *device_state, size_t at,
                              const char *wanted)
{
    const char *key;
    const char *value;
    while (device_state_next_property(device_state, &at, &key, &value))
        if (strcmp(key, wanted) == 0)
            return true;
    return false;
}

static void put_properties(struct buffer *out, const struct device_state *device_state)
{
    json_open(out, "properties", '{');
    const char *key;
    const char *value;
    /* Of a key that repeats, the last stands. */
    for (size_t at = 0; device_state_next_property(device_state, &at, &key, &value);)
        if (!has_property_from(device_state, at, key))
            json_text(out, key, value);
    json_close(out, '}');
}

static void put_userspace_facts(struct buffer *out, const struct monitor *monitor,
                                const struct device_state *device_state)
{
    const struct device_state *parent =
        monitor_device_state(monitor, device_state->device->parent_id);
    put_if_text(out, "category", device_state->device->kind);
    put_if_text(out, "parent", parent ? parent->label : NULL);
    put_properties(out, device_state);
}

static void put_peer(struct buffer *out, const struct report *report, const struct device *link)
{
    if (!link->peer_netns[0] && !link->peer_name[0])
        return;
    json_open(out, "peer", '{');
    put_text_or_null(out, "netns", link->peer_netns[0] ? link->peer_netns : report->namespace_name);
    put_text_or_null(out, "device", link->peer_name);
    json_close(out, '}');
}

static void put_namespaces(struct buffer *out, const struct monitor *monitor)
{
    json_open(out, "namespaces", '[');
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *netns = &monitor->device_states[i];
        if (!device_is_namespace(netns->device))
            continue;
        json_open(out, NULL, '{');
        json_text(out, "netns", netns->netns);
        put_text_or_null(out, "container", netns->device->container);
        put_text_or_null(out, "runtime", netns->device->runtime);
        json_text(out, "state", netns->removed ? "gone" : "present");
        json_if_true(out, "not_entered", !netns->device->up);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_device(struct buffer *out, const struct report *report,
                       const struct device_state *device_state)
{
    const struct device_details *details = device_state->details;
    json_open_device(out, device_state);
    json_text(out, "state",
              device_state->removed ? "removed" : device_status_name(device_state->device));
    put_if_known(out, "mtu", device_state->device->mtu);
    put_peer(out, report, device_state->device);
    put_if_text(out, "driver", details->driver);
    put_if_text(out, "firmware", details->firmware);
    if (details->speed_mbit) {
        json_integer(out, "speed", details->speed_mbit * UINT64_C(1000000));
        json_if_true(out, "speed_nominal", details->speed_nominal);
    }
    put_if_known(out, "rx_ring", details->rx_ring);
    put_if_known(out, "tx_ring", details->tx_ring);
    put_if_known(out, "rx_queues", details->rx_queues);
    put_if_known(out, "tx_queues", details->tx_queues);
    if (device_state->device->origin == ORIGIN_USERSPACE)
        put_userspace_facts(out, report->from.monitor, device_state);
    else if (device_state->track_count && device_state->tracks[0].block->remarks->properties.length)
        put_properties(out, device_state);
    json_close(out, '}');
}

static void put_sources(struct buffer *out, const struct device_state *device_state)
{
    for (size_t i = 0; !device_state->removed && i < device_state->track_count; i++) {
        const struct source_block *block = device_state->tracks[i].block;
        json_open_device(out, device_state);
        json_text(out, "source", block->source);
        json_text(out, "scope", source_scope_name(block->scope));
        json_text(out, "state", source_state_name(block->state));
        put_text_or_null(out, "message", block->remarks->message);
        json_close(out, '}');
    }
}

static void put_tree(struct buffer *out, const struct tree *tree)
{
    json_open(out, "tree", '[');
    for (size_t row = 0; row < tree->row_count; row++) {
        const struct tree_node *node = tree_row(tree, row);
        json_open(out, NULL, '{');
        for (size_t i = 0; tree_field_name(i); i++) {
            struct tree_field field = tree_field(tree, node, i);
            if (field.is_flag)
                json_if_true(out, tree_field_name(i), field.figure.text[0]);
            else if (field.text)
                json_text(out, tree_field_name(i), field.text);
            else
                json_number(out, tree_field_name(i), field.figure);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_events(struct buffer *out, const struct event_list *events)
{
    json_open(out, "events", '[');
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];
        json_open(out, NULL, '{');
        put_time(out, event->wall);
        put_text_or_null(out, "device", event->device);
        put_if_text(out, "netns", event->netns);
        json_text(out, "type", event_type_name(event->type));
        json_text(out, "message", event->message);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_burst(struct buffer *out, const struct burst *burst)
{
    json_open(out, NULL, '{');
    json_text(out, "device", burst->device);
    json_text(out, "dir", stat_dir_name(burst->dir));
    put_if_label(out, "queue", burst->queue);
    put_time(out, burst->wall);
    put_seconds(out, "duration", (double)burst->duration);
    json_integer(out, "packets", burst->packets);
    json_integer_or_null(out, "bytes", burst->flags & BURST_HAS_BYTES, burst->bytes);
    json_decimal(out, "peak", burst->peak);
    json_integer_or_null(out, "drops", burst->flags & BURST_HAS_DROPS, burst->drops);
    json_if_true(out, "drops_lower_bound", burst->flags & BURST_DROPS_MAY_LAG);
    json_close(out, '}');
}

static void put_bursts(struct buffer *out, struct report_bursts bursts)
{
    json_open(out, "bursts", '[');
    for (size_t i = 0; i < bursts.count; i++)
        put_burst(out, &bursts.list[i].burst);
    json_close(out, ']');
    json_if_true(out, "bursts_left_out", !bursts.is_whole);
}

static void put_sampling(struct buffer *out, const struct sampling *sampling)
{
    json_open(out, "sampling", '{');
    json_integer(out, "taken", sampling->taken);
    json_integer(out, "missed", sampling->missed);
    if (sampling->period)
        put_seconds(out, "period", (double)sampling->period);
    json_close(out, '}');
}

static void put_span(struct buffer *out, const struct timed_span *span)
{
    json_open(out, NULL, '{');
    json_text(out, "span", span->path);
    json_integer(out, "count", span->count.value.count);
    put_seconds(out, "mean", span_mean(span));
    put_seconds(out, "max", (double)row_measure(&span->longest, MEASURE_VALUE));
    json_close(out, '}');
}

static void put_profile(struct buffer *out, const struct baseline_view *from)
{
    const struct own_cost cost = own_cost_of(from);
    struct timed_spans spans = spans_of(from, &from->monitor->own_cost);
    json_open(out, "profile", '{');
    json_decimal(out, "cpu", cost.core_share);
    json_number(out, "max_rss", format_short("%.0f", fmax(cost.most_bytes, 0)));
    json_open(out, "spans", '[');
    for (size_t i = 0; i < spans.count; i++)
        put_span(out, &spans.list[i]);
    json_close(out, ']');
    json_close(out, '}');
    free(spans.list);
}

static void write_json(struct buffer *out, const struct report *report, struct stream_state *state)
{
    const struct monitor *monitor = report->from.monitor;
    double elapsed = monitor_elapsed(monitor, report->from.mark);
    buffer_puts(out, "{");
    json_integer(out, "version", REPORT_VERSION);
    put_time(out, monitor->wall);
    json_text(out, "baseline", monitor->marks[report->from.mark].name);
    json_number(out, "elapsed", isnan(elapsed) ? null : format_short("%.9f", elapsed));
    put_text_or_null(out, "netns", report->namespace_name);

    json_open(out, "stats", '[');
    for (size_t i = 0; i < report->rows->count; i++)
        put_stat(out, report, &report->rows->list[i]);
    json_close(out, ']');
    json_open(out, "devices", '[');
    for (size_t i = 0; i < monitor->device_state_count; i++)
        if (device_state_name(&monitor->device_states[i]) &&
            row_query_covers(report->query, &monitor->device_states[i]))
            put_device(out, report, &monitor->device_states[i]);
    json_close(out, ']');
    if (monitor->has_namespaces)
        put_namespaces(out, monitor);
    if (report->tree)
        put_tree(out, report->tree);
    json_open(out, "sources", '[');
    for (size_t i = 0; i < monitor->device_state_count; i++)
        put_sources(out, &monitor->device_states[i]);
    json_close(out, ']');
    put_events(out, report->events);
    struct verdict verdict = verdict_to_report(report->losses, &report->from);
    verdict_write_json(out, &report->from, &verdict);
    verdict_free(&verdict);
    tcp_write_json(out, &report->from);
    if (report->journal)
        journal_write_json(out, report);
    put_bursts(out, report_take_bursts(report, state));
    if (monitor_is_profiled(monitor))
        put_profile(out, &report->from);
    put_sampling(out, &monitor->sampling);
    buffer_puts(out, "}\n");
}

static int resume_json(struct stream_state *state, const char *first_line, struct error *error)
{
    (void)state;
    static const char opening[] = "{\"version\":";
    /* The line may be a report that was cut short anywhere. */
    size_t length = strnlen(first_line, sizeof opening - 1);
    bool ours = length > 1 && strncmp(first_line, opening, length) == 0;
    return ours ? 0 : FAIL(error, "its first line is not one of our JSON reports");
}

const struct report_format json_format = {
    .name = "json",
    .extensions = {".jsonl", ".json"},
    .holds_events = true,
    .resume = resume_json,
    .write = write_json,
};
