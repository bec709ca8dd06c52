#include "output/exporter.h"

#include <stdlib.h>

#include "analysis/traffic.h"
#include "util/alloc.h"

struct exporter *exporter_new(struct exporter_config config)
{
    struct exporter *exporter = xcalloc(1, sizeof *exporter);
    exporter->config = config;
    return exporter;
}

static void layout_unref(struct exported_layout *layout)
{
    if (!layout || --layout->references)
        return;
    metric_names_free(layout->names, layout->stats->count);
    stat_layout_unref(layout->stats);
    free(layout);
}

static void clear_track(struct exported_track *track)
{
    layout_unref(track->layout);
    free(track->counts);
    free(track->members);
}

static void free_devices(struct exporter *exporter)
{
    for (size_t i = 0; i < exporter->count; i++) {
        for (size_t at = 0; at < exporter->devices[i].track_count; at++) {
            clear_track(&exporter->devices[i].tracks[at]);
            series_pool_free(exporter->devices[i].tracks[at].pool);
        }
        free(exporter->devices[i].tracks);
        loss_ledger_free(&exporter->devices[i].losses);
    }
    free(exporter->devices);
}

void exporter_free(struct exporter *exporter)
{
    if (!exporter)
        return;
    free_devices(exporter);
    for (size_t i = 0; i < RECENT_LAYOUTS; i++)
        layout_unref(exporter->recent[i]);
    free(exporter);
}

static int compare_id(const void *key, const void *element)
{
    uint32_t id = *(const uint32_t *)key;
    const struct exported_device *device = element;
    return (id > device->id) - (id < device->id);
}

struct exported_device *exporter_device(const struct exporter *exporter, uint32_t id)
{
    if (exporter->count == 0)
        return NULL;
    return bsearch(&id, exporter->devices, exporter->count, sizeof *exporter->devices, compare_id);
}

static bool has_same_devices(const struct exporter *exporter, const struct monitor *monitor)
{
    size_t at = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++)
        if (!monitor->device_states[i].removed &&
            (at == exporter->count ||
             exporter->devices[at++].id != monitor->device_states[i].device->id))
            return false;
    return at == exporter->count;
}

static void follow_devices(struct exporter *exporter, const struct monitor *monitor)
{
    struct exported_device *devices = xcalloc(monitor->device_state_count, sizeof *devices);
    size_t count = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        if (monitor->device_states[i].removed)
            continue;
        struct exported_device *device = &devices[count++];
        device->id = monitor->device_states[i].device->id;
        struct exported_device *old = exporter_device(exporter, device->id);
        if (old) {
            *device = *old;
            *old = (struct exported_device){.id = old->id};
        }
    }
    free_devices(exporter);
    exporter->devices = devices;
    exporter->count = count;
}

static void follow_peak(struct recent_peak *peak, int64_t time, const struct row *row)
{
    if (row->track)
        recent_peak_add(peak, time, stat_set_value(row->track->block->set, row->index));
}

/* Within one interval, the peaks of packets and of bytes are taken to be of the same sample. */
static void follow_wire_peak(struct recent_peak *peak, const struct baseline_view *from,
                             const struct traffic *traffic)
{
    const struct row *bytes = &traffic->bytes;
    const struct row *packets = &traffic->packets;
    if (!bytes->track || !packets->track)
        return;
    struct stat_value value = *stat_set_value(bytes->track->block->set, bytes->index);
    double framing = row_wire_rate(from, bytes).bits_per_second / 8 - bytes->value.rate;
    double packet_peak = stat_peak_rate(stat_set_value(packets->track->block->set, packets->index));
    if (framing > 0 && packets->value.rate > 0 && packet_peak > 0)
        value.peak.rate += framing / packets->value.rate * packet_peak;
    recent_peak_add(peak, from->monitor->time, &value);
}

void exporter_follow(struct exporter *exporter, const struct monitor *monitor,
                     const struct frame *frame)
{
    if (!has_same_devices(exporter, monitor))
        follow_devices(exporter, monitor);
    const struct baseline_view from = {.monitor = monitor};
    for (size_t i = 0; i < exporter->count; i++) {
        struct exported_device *exported = &exporter->devices[i];
        for (enum stat_dir dir = STAT_RX;
             device_state_name(monitor_device_state(monitor, exported->id)) && dir <= STAT_TX;
             dir++) {
            struct traffic traffic =
                traffic_of(&from, monitor_device_state(monitor, exported->id), dir);
            follow_peak(&exported->traffic[dir - STAT_RX].packets, monitor->time, &traffic.packets);
            follow_peak(&exported->traffic[dir - STAT_RX].bytes, monitor->time, &traffic.bytes);
            follow_wire_peak(&exported->traffic[dir - STAT_RX].wire_bytes, &from, &traffic);
        }
    }
    for (const struct burst *burst = frame->bursts;
         burst && burst < frame->bursts + frame->burst_count; burst++) {
        struct exported_device *exported = exporter_device(exporter, burst->device_id);
        if (exported && burst->queue == STAT_NONE)
            exported->traffic[burst->dir - STAT_RX].bursts++;
    }
}

static struct exported_layout *find_layout(struct exporter *exporter, const char *source,
                                           struct stat_layout *stats)
{
    struct exported_layout **recent = exporter->recent;
    for (size_t i = 0; i < RECENT_LAYOUTS && recent[i]; i++)
        if (recent[i]->stats == stats && recent[i]->source == source)
            return recent[i];
    struct exported_layout **oldest = &recent[exporter->layouts_named++ % RECENT_LAYOUTS];
    layout_unref(*oldest);
    const struct exported_layout layout = {1, source, stat_layout_ref(stats),
                                           metric_names_new(source, stats)};
    return *oldest = xmemdup(&layout, sizeof layout);
}

static void follow_layout(struct exported_track *track, struct exported_layout *layout)
{
    struct exported_count *counts = xcalloc(layout->stats->count, sizeof *counts);
    struct pool_member *members =
        track->pool ? xcalloc(layout->stats->count, sizeof *members) : NULL;
    for (size_t i = 0; track->layout && i < layout->stats->count; i++) {
        int old = stat_layout_find(track->layout->stats, &layout->stats->stats[i]);
        if (old != STAT_NONE)
            counts[i] = track->counts[old];
        if (old != STAT_NONE && members)
            members[i] = track->members[old];
    }
    layout->references++;
    clear_track(track);
    track->layout = layout;
    track->counts = counts;
    track->members = members;
}

struct exported_track *exporter_track(struct exporter *exporter, struct exported_device *device,
                                      const struct source_track *track)
{
    const struct source_block *block = track->block;
    size_t at = 0;
    while (at < device->track_count && device->tracks[at].source_order != block->source_order)
        at++;
    if (at == device->track_count)
        APPEND(device->tracks, device->track_count, device->track_capacity)->source_order =
            block->source_order;
    struct exported_track *exported = &device->tracks[at];
    enum source_role role = track->traits->role;
    if (!exported->layout && (role == SOURCE_ROLE_QDISC || role == SOURCE_ROLE_PAGE_POOLS ||
                              role == SOURCE_ROLE_SOCKETS))
        exported->pool = xcalloc(1, sizeof *exported->pool);
    if (!exported->layout || exported->layout->stats != block->set->layout)
        follow_layout(exported, find_layout(exporter, block->source, block->set->layout));
    return exported;
}

/* Prometheus takes any fall for a reset to zero, so a wrap or a bad read would be a spike there. */
uint64_t exporter_count(const struct exporter *exporter, struct exported_track *track,
                        const struct row *row)
{
    struct exported_count *count = &track->counts[row->index];
    if (!count->is_known && !exporter->config.counts_growth && !row->decl->clear_on_read &&
        row->value.raw > row->value.count)
        count->offset = row->value.raw - row->value.count;
    count->is_known = true;
    return row->value.count + count->offset;
}
