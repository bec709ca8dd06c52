#include "sampler/burst_watch.h"

#include <math.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "stats/surge.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_DROP_COUNTERS = 6, MAX_QUEUED_BURSTS = 4096 };

struct tally {
    uint64_t packets, bytes, drops[MAX_DROP_COUNTERS];
};

/* One direction of the device, or of a queue. */
struct lane {
    enum stat_dir dir;
    int32_t queue;
    int32_t packets, bytes, drops[MAX_DROP_COUNTERS];
    size_t drop_count;

    struct surge surge;
    struct tally latest, at_start, at_end;
    int64_t begun;
};

struct burst_watch {
    int64_t time;      /* of the latest sample that the lanes were given */
    int64_t rested_at; /* of the latest one, if they were spared it */
    bool is_quiet;     /* no lane has a run, and nothing has moved since */
    bool drops_add_up;
    uint32_t device_id;
    char device[DEVICE_NAME_SIZE];
    double threshold;
    struct lane *lanes;
    size_t count, capacity;
};

static bool counts_whole_packets(const struct stat_decl *decl)
{
    return decl->kind == STAT_COUNTER && decl->unit == STAT_UNIT_PACKETS &&
           decl->cpu == STAT_NONE && decl->priority == STAT_NONE && decl->shard_of == STAT_NONE;
}

static struct lane *lane_of(const struct burst_watch *watch, const struct stat_decl *decl)
{
    for (size_t i = watch->count; i-- > 0;)
        if (watch->lanes[i].dir == decl->dir && watch->lanes[i].queue == decl->queue)
            return &watch->lanes[i];
    return NULL;
}

static void add_lanes(struct burst_watch *watch, const struct stat_layout *layout,
                      enum stat_coverage coverage, bool with_device)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct stat_decl *decl = &layout->stats[i];
        if (counts_whole_packets(decl) && decl->coverage == coverage && !decl->trouble &&
            (with_device || decl->queue != STAT_NONE) && !lane_of(watch, decl))
            *APPEND(watch->lanes, watch->count, watch->capacity) = (struct lane){
                .dir = decl->dir, .queue = decl->queue, .packets = (int32_t)i, .bytes = STAT_NONE};
    }
}

static void join_lane(struct burst_watch *watch, const struct source *source,
                      const struct stat_decl *decl, int32_t index)
{
    bool is_drop = counts_whole_packets(decl) && decl->trouble == STAT_DROP &&
                   (!source->device_drops || text_matches(source->device_drops, decl->name));
    bool is_bytes = decl->packets != STAT_NONE && decl->shard_of == STAT_NONE;
    struct lane *lane = is_drop || is_bytes ? lane_of(watch, decl) : NULL;
    if (lane && is_bytes && decl->packets == lane->packets && lane->bytes == STAT_NONE)
        lane->bytes = index;
    if (lane && is_drop && lane->drop_count < MAX_DROP_COUNTERS)
        lane->drops[lane->drop_count++] = index;
}

static struct tally tally_of(const struct lane *lane, const struct stat_meter *meter)
{
    struct tally tally = {.packets = stat_meter_count(meter, (size_t)lane->packets)};
    if (lane->bytes != STAT_NONE)
        tally.bytes = stat_meter_count(meter, (size_t)lane->bytes);
    for (size_t i = 0; i < lane->drop_count; i++)
        tally.drops[i] = stat_meter_count(meter, (size_t)lane->drops[i]);
    return tally;
}

struct burst_watch *burst_watch_new(const struct source *source, const struct device *device,
                                    const struct stat_layout *layout,
                                    const struct stat_meter *meter, int64_t time)
{
    struct burst_watch *watch = xcalloc(1, sizeof *watch);
    *watch = (struct burst_watch){
        .time = time, .drops_add_up = source->device_drops != NULL, .device_id = device->id};
    text_copy(watch->device, sizeof watch->device, device->name);
    /* Of a kernel's sources, one tells of the whole device, and the others would only repeat it. */
    add_lanes(watch, layout, STAT_COVERS_ALL, source->discover || source->device_drops);
    add_lanes(watch, layout, STAT_COVERS_XDP_PATH, false);
    for (size_t i = 0; i < layout->count; i++)
        join_lane(watch, source, &layout->stats[i], (int32_t)i);
    for (size_t i = 0; i < watch->count; i++)
        watch->lanes[i].latest = tally_of(&watch->lanes[i], meter);
    return watch;
}

void burst_watch_free(struct burst_watch *watch)
{
    if (watch)
        free(watch->lanes);
    free(watch);
}

/* Counters of which nothing more is known may contain one another, so the largest is all that is
 * sure. */
static void count_drops(const struct burst_watch *watch, const struct lane *lane,
                        const struct stat_meter *meter, struct burst *burst)
{
    for (size_t i = 0; i < lane->drop_count; i++) {
        size_t index = (size_t)lane->drops[i];
        uint64_t drops = lane->at_end.drops[i] - lane->at_start.drops[i];
        if (isnan(stat_meter_sample_rate(meter, index)))
            continue;
        burst->flags |= BURST_HAS_DROPS;
        if (stat_meter_delay(meter, index) > 0 || (!watch->drops_add_up && drops && burst->drops))
            burst->flags |= BURST_DROPS_MAY_LAG;
        if (watch->drops_add_up)
            burst->drops += drops;
        else if (drops > burst->drops)
            burst->drops = drops;
    }
}

static void report(const struct burst_watch *watch, const struct lane *lane,
                   const struct stat_meter *meter, struct burst_queue *ended)
{
    if (ended->count == MAX_QUEUED_BURSTS) {
        ended->left_out++;
        return;
    }
    const struct surge_run *run = &lane->surge.run;
    struct burst *burst = APPEND(ended->list, ended->count, ended->capacity);
    *burst = (struct burst){
        .device_id = watch->device_id,
        .dir = lane->dir,
        .queue = lane->queue,
        .time = lane->begun,
        .wall = clock_wall() - (clock_monotonic() - lane->begun),
        .duration = llround(run->seconds * 1e9),
        .packets = run->packets,
        .bytes = lane->at_end.bytes - lane->at_start.bytes,
        .peak = run->peak,
    };
    text_copy(burst->device, sizeof burst->device, watch->device);
    if (lane->bytes != STAT_NONE && !isnan(stat_meter_sample_rate(meter, (size_t)lane->bytes)))
        burst->flags |= BURST_HAS_BYTES;
    count_drops(watch, lane, meter, burst);
}

static void take_lane(const struct burst_watch *watch, struct lane *lane,
                      const struct stat_meter *meter, int64_t time, struct burst_queue *ended)
{
    const struct tally before = lane->latest;
    lane->latest = tally_of(lane, meter);
    struct surge_sample sample = {
        .packets = lane->latest.packets - before.packets,
        .seconds = clock_seconds(time - watch->time),
        .sure_rate = stat_meter_sample_rate(meter, (size_t)lane->packets),
        .delay = stat_meter_delay(meter, (size_t)lane->packets),
        .threshold = watch->threshold,
    };
    /* The counter was reset, or is out of view. */
    if (isnan(sample.sure_rate)) {
        lane->surge = (struct surge){.level = lane->surge.level};
        return;
    }
    for (size_t i = 0; i < lane->drop_count; i++)
        sample.has_drops |= lane->latest.drops[i] != before.drops[i];
    unsigned change = surge_take(&lane->surge, &sample);
    if (change & SURGE_BEGINS) {
        lane->at_start = before;
        lane->begun = watch->time;
    }
    /* Its last packets' bytes and drops may be counted a moment after them. */
    if ((change & SURGE_EXTENDS) || lane->latest.packets == lane->at_end.packets)
        lane->at_end = lane->latest;
    if (change & SURGE_IS_BURST)
        report(watch, lane, meter, ended);
}

static void catch_up(struct burst_watch *watch, double threshold)
{
    for (size_t i = 0; i < watch->count; i++) {
        struct surge *surge = &watch->lanes[i].surge;
        if (watch->rested_at > watch->time)
            surge_take(surge, &(struct surge_sample){
                                  .seconds = clock_seconds(watch->rested_at - watch->time)});
        if (threshold != watch->threshold)
            surge->is_running = false;
    }
    if (watch->rested_at > watch->time)
        watch->time = watch->rested_at;
    watch->threshold = threshold;
}

HOT void burst_watch_take(struct burst_watch *watch, const struct stat_meter *meter, int64_t time,
                          double threshold, struct burst_queue *ended)
{
    watch->is_quiet &= stat_meter_is_resting(meter);
    if (!stat_meter_has_sample(meter))
        return;
    if (watch->is_quiet) {
        watch->rested_at = time;
        return;
    }
    catch_up(watch, threshold);
    watch->is_quiet = stat_meter_is_resting(meter);
    for (struct lane *lane = watch->lanes; lane < watch->lanes + watch->count; lane++) {
        take_lane(watch, lane, meter, time, ended);
        watch->is_quiet &= !lane->surge.is_running;
    }
    watch->time = time;
}

void burst_watch_finish(struct burst_watch *watch, const struct stat_meter *meter,
                        struct burst_queue *ended)
{
    for (struct lane *lane = watch->lanes; lane < watch->lanes + watch->count; lane++) {
        const struct surge_sample last = {.delay = stat_meter_delay(meter, (size_t)lane->packets),
                                          .threshold = watch->threshold};
        if (surge_finish(&lane->surge, &last))
            report(watch, lane, meter, ended);
    }
}
