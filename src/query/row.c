#include "query/row.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "stats/rate.h"
#include "util/clock.h"
#include "util/format.h"

enum { SHORTEST_FRAME = 60, LONGEST_HEADER = 26, USUAL_MTU = 1500, ETHERNET_HEADER = 14 };

/* A source that answers later than this has its mean taken over its own time, not the report's. */
#define NOTICEABLE_DELAY 0.05

const char *const row_measure_names[MEASURE_COUNT] = {
    [MEASURE_VALUE] = "value",
    [MEASURE_DELTA] = "delta",
    [MEASURE_RATE] = "rate",
    [MEASURE_PEAK] = "peak",
};

const struct percentile row_percentiles[PERCENTILE_COUNT] = {
    {"p50", 50}, {"p99", 99}, {"p99.9", 99.9}};

static void take_mean_rate(const struct baseline_view *from, struct row *row)
{
    const struct source_track *track = row->track;
    struct stat_value *value = &row->value;
    double seconds = monitor_elapsed(from->monitor, from->mark);
    double own_seconds = clock_seconds(track->window.ended - track_mark(track, from->mark).read_at);
    if (!track->ended && fabs(own_seconds - seconds) > NOTICEABLE_DELAY)
        seconds = own_seconds;
    bool known = (value->flags & STAT_COUNTED) && seconds > 0;
    value->rate = known ? (double)value->count / seconds : NAN;
    /* However short the run, its mean rate was reached at some time. */
    if (known && !value->step_ms)
        stat_raise_peak(STAT_COUNTER, &value->peak, &value->flags,
                        (union stat_peak){.rate = value->rate});
}

struct row row_at(const struct baseline_view *from, const struct device_state *device_state,
                  const struct source_track *track, size_t index)
{
    struct row row = {device_state, track, track_decl(track, index), index,
                      track_since(track, from->mark, index)};
    if (from->mean_rates && stat_accumulates(row.decl->kind))
        take_mean_rate(from, &row);
    return row;
}

static struct row row_in_track(const struct baseline_view *from,
                               const struct device_state *device_state,
                               const struct source_track *track, const char *name)
{
    int index = track && track->block->set ? stat_layout_find_name(track->block->set->layout, name)
                                           : STAT_NONE;
    if (index == STAT_NONE)
        return (struct row){.device_state = device_state, .value = stat_absent()};
    return row_at(from, device_state, track, (size_t)index);
}

struct row row_named(const struct baseline_view *from, const struct device_state *device_state,
                     const char *source, const char *name)
{
    return row_in_track(from, device_state, device_state_track(device_state, source), name);
}

struct row row_in_role(const struct baseline_view *from, const struct device_state *device_state,
                       enum source_role role, const char *name)
{
    return row_in_track(from, device_state, device_state_role_track(device_state, role), name);
}

struct row row_beside(const struct baseline_view *from, const struct row *row, const char *name)
{
    for (size_t i = 0; row->track && row->decl->instance && i < track_stat_count(row->track); i++) {
        const struct stat_decl *decl = track_decl(row->track, i);
        if (decl->instance && strcmp(decl->name, name) == 0 &&
            strcmp(decl->instance, row->decl->instance) == 0)
            return row_at(from, row->device_state, row->track, i);
    }
    return (struct row){.device_state = row->device_state, .value = stat_absent()};
}

static uint64_t key_at(const struct device_state *device_state, const struct source_track *track,
                       size_t index)
{
    const struct frame_entry entry = {track->block, .device_id = device_state->device->id};
    return hash_number(track_decl(track, index)->id, entry_key(&entry)) | 1;
}

uint64_t row_key(const struct row *row)
{
    return key_at(row->device_state, row->track, row->index);
}

/* track_stat_count() if there is none. */
static size_t index_of_key(const struct device_state *device_state,
                           const struct source_track *track, uint64_t key)
{
    size_t index = 0;
    while (index < track_stat_count(track) && key_at(device_state, track, index) != key)
        index++;
    return index;
}

struct row row_with_key(const struct baseline_view *from, uint64_t key)
{
    for (size_t i = 0; i < from->monitor->device_state_count; i++) {
        const struct device_state *device_state = &from->monitor->device_states[i];
        for (size_t at = 0; at < device_state->track_count; at++) {
            const struct source_track *track = &device_state->tracks[at];
            size_t index = index_of_key(device_state, track, key);
            if (index == track_stat_count(track))
                continue;
            struct row row = row_at(from, device_state, track, index);
            if (track_lists(track, &row.value))
                return row;
        }
    }
    return (struct row){.value = stat_absent()};
}

long double row_measure(const struct row *row, enum row_measure measure)
{
    static const uint16_t needs[] = {
        [MEASURE_VALUE] = STAT_PRESENT,
        [MEASURE_DELTA] = STAT_COUNTED,
        [MEASURE_RATE] = STAT_COUNTED | STAT_PRESENT,
        [MEASURE_PEAK] = STAT_HAS_PEAK,
    };
    const struct stat_value *value = &row->value;
    if (!(value->flags & needs[measure]))
        return NAN;
    bool accumulates = stat_accumulates(row->decl->kind);
    switch (measure) {
    case MEASURE_VALUE:
        return accumulates ? (long double)value->raw : (long double)(int64_t)value->raw;
    case MEASURE_DELTA:
        return (long double)value->count;
    case MEASURE_RATE:
        return value->rate;
    default:
        return accumulates ? (long double)value->peak.rate : (long double)value->peak.level;
    }
}

struct histogram row_rates(const struct baseline_view *from, const struct row *row)
{
    return row->track ? track_rates(row->track, from->mark, row->index) : (struct histogram){0};
}

double row_percentile(const struct baseline_view *from, const struct row *row, size_t which)
{
    const struct histogram rates = row_rates(from, row);
    return rate_percentile(&rates, row_percentiles[which].percent, stat_peak_rate(&row->value));
}

bool row_is_idle(const struct row *row)
{
    return !(row->value.flags & STAT_CHANGED);
}

bool row_is_lower_bound(const struct row *row)
{
    return (row->value.flags & STAT_COUNTED) && (row->value.flags & STAT_LOWER_BOUND);
}

/* Short frames are padded on the wire, and long ones were merged by an offload. */
static bool is_one_frame(const struct device *device, double bytes)
{
    return bytes >= SHORTEST_FRAME - 0.5 &&
           bytes <= (device->mtu ? device->mtu : USUAL_MTU) + LONGEST_HEADER;
}

static enum stat_fcs fcs_of(const struct row *row)
{
    static const enum stat_fcs of_link[] = {
        [LINK_FCS_EXCLUDED] = STAT_FCS_EXCLUDED,
        [LINK_FCS_INCLUDED] = STAT_FCS_INCLUDED,
        [LINK_FCS_UNKNOWN] = STAT_FCS_UNKNOWN,
    };
    bool is_link = row->track->traits->role == SOURCE_ROLE_LINK;
    return is_link ? of_link[row->device_state->details->link_fcs] : row->decl->fcs;
}

/* Some links, and any ingress hook, count a received packet once its header has been taken off. */
static bool omits_header(const struct row *row)
{
    const struct device *device = row->device_state->device;
    enum source_role role = row->track->traits->role;
    return row->decl->dir == STAT_RX && device->ethernet &&
           (role == SOURCE_ROLE_QDISC ||
            (role == SOURCE_ROLE_LINK && device_omits_rx_header(device)));
}

struct wire_figure row_wire_rate(const struct baseline_view *from, const struct row *row)
{
    if (!row->decl || row->decl->packets == STAT_NONE)
        return (struct wire_figure){.bits_per_second = NAN};
    const struct device_state *device_state = row->device_state;
    double bytes = row->value.rate;
    double packets = row_at(from, device_state, row->track, (size_t)row->decl->packets).value.rate;
    if (omits_header(row))
        bytes += packets * ETHERNET_HEADER;
    /* clsact adds bytes with the header to bytes without it. */
    bool is_mixed = row->track->traits->role == SOURCE_ROLE_QDISC && row->decl->dir == STAT_NO_DIR;
    bool exact = !is_mixed && device_state->device->ethernet &&
                 device_state->details->single_frames && fcs_of(row) != STAT_FCS_UNKNOWN &&
                 is_one_frame(device_state->device, bytes / packets);
    double rate = wire_rate(bytes, packets, fcs_of(row));
    return (struct wire_figure){rate, rate > 0 && !exact};
}

static void append_number_label(struct buffer *out, const char *name, const char *label,
                                int32_t number)
{
    if (number != STAT_NONE && !strstr(name, format_short("%" PRId32, number).text))
        buffer_printf(out, "[%s=%" PRId32 "]", label, number);
}

/* A driver's buckets are plain counters, whose bounds were read from their names. */
static void append_bounds(struct buffer *out, const struct stat_decl *decl)
{
    const struct stat_bucket *bucket = &decl->bucket;
    if (decl->kind != STAT_HISTOGRAM || !bucket->present)
        return;
    buffer_printf(out, "[%" PRIu64, bucket->low);
    if (bucket->high == UINT64_MAX)
        buffer_puts(out, "+");
    else if (bucket->high != bucket->low)
        buffer_printf(out, "-%" PRIu64, bucket->high);
    buffer_puts(out, "]");
}

void row_append_label(struct buffer *out, const struct row *row)
{
    const struct stat_decl *decl = row->decl;
    buffer_puts(out, decl->name);
    append_bounds(out, decl);
    append_number_label(out, decl->name, "queue", decl->queue);
    append_number_label(out, "", "cpu", decl->cpu);
    append_number_label(out, decl->name, "priority", decl->priority);
    if (decl->instance)
        buffer_printf(out, "[%s]", decl->instance);
}

static const char *what_it_counts(const struct stat_decl *decl)
{
    if (!stat_accumulates(decl->kind))
        return "a level, not a count";
    if (decl->trouble)
        return decl->trouble == STAT_DROP ? "drops" : "errors";
    return decl->unit == STAT_UNIT_COUNT ? "a count" : stat_unit_name(decl->unit);
}

static void append_guess(struct buffer *out, const struct stat_decl *decl)
{
    buffer_printf(out, "Judging by its name: %s", what_it_counts(decl));
    if (decl->bucket.present && decl->bucket.high == UINT64_MAX)
        buffer_printf(out, " of %" PRIu64 " bytes or more", decl->bucket.low);
    else if (decl->bucket.present)
        buffer_printf(out, " of %" PRIu64 " to %" PRIu64 " bytes", decl->bucket.low,
                      decl->bucket.high);
    if (decl->dir)
        buffer_printf(out, ", %s side", decl->dir == STAT_RX ? "receive" : "transmit");
    if (decl->queue != STAT_NONE)
        buffer_printf(out, ", queue %" PRId32, decl->queue);
    if (decl->priority != STAT_NONE)
        buffer_printf(out, ", priority %" PRId32, decl->priority);
    buffer_puts(out, ".");
}

void row_append_meaning(struct buffer *out, const struct row *row)
{
    const struct stat_decl *decl = row->decl;
    if (decl->meaning)
        buffer_puts(out, decl->meaning);
    else
        append_guess(out, decl);
    if (decl->part_of != STAT_NONE && !decl->meaning)
        buffer_printf(out, " It is part of %s.",
                      track_decl(row->track, (size_t)decl->part_of)->name);
    if (row->value.flags & STAT_WITHHELD)
        buffer_puts(out, " The device says that it has no value for it.");
}
