#include "sampler/burst_watch.h"

#include <math.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "stats/burst_detector.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_DROP_COUNTERS = 6, MAX_QUEUED_BURSTS = 4096 };

struct burst_tally {
    uint64_t packets, bytes, drops[MAX_DROP_COUNTERS];
};

/* One direction of the device, or of a queue. */
struct watched_rate {
    enum stat_dir dir;
    int32_t queue;
    int32_t packets, bytes, drops[MAX_DROP_COUNTERS];
    size_t drop_count;

    struct burst_detector detector;
    struct burst_tally latest, at_start, at_end;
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
    struct watched_rate *watched_rates;
    size_t count, capacity;
};

static bool counts_whole_packets(const struct stat_decl *decl)
{
    return decl->kind == STAT_COUNTER && decl->unit == STAT_UNIT_PACKETS &&
           decl->cpu == STAT_NONE && decl->priority == STAT_NONE && decl->shard_of == STAT_NONE;
}

static struct watched_rate *watched_of(const struct burst_watch *watch,
                                       const struct stat_decl *decl)
{
    for (size_t i = watch->count; i-- > 0;)
        if (watch->watched_rates[i].dir == decl->dir &&
            watch->watched_rates[i].queue == decl->queue)
            return &watch->watched_rates[i];
    return NULL;
}

static void add_watched_rates(struct burst_watch *watch, const struct stat_layout *layout,
                              enum stat_coverage coverage, bool with_device)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct stat_decl *decl = &layout->stats[i];
        if (counts_whole_packets(decl) && decl->coverage == coverage && !decl->trouble &&
            (with_device || decl->queue != STAT_NONE) && !watched_of(watch, decl))
            *APPEND(watch->watched_rates, watch->count, watch->capacity) = (struct watched_rate){
                .dir = decl->dir, .queue = decl->queue, .packets = (int32_t)i, .bytes = STAT_NONE};
    }
}

static void join_watched(struct burst_watch *watch, const struct source *source,
                         const struct stat_decl *decl, int32_t index)
{
    bool is_drop = counts_whole_packets(decl) && decl->trouble == STAT_DROP &&
                   (!source->device_drops || text_matches(source->device_drops, decl->name));
    bool is_bytes = decl->packets != STAT_NONE && decl->shard_of == STAT_NONE;
    struct watched_rate *watched = is_drop || is_bytes ? watched_of(watch, decl) : NULL;
    if (watched && is_bytes && decl->packets == watched->packets && watched->bytes == STAT_NONE)
        watched->bytes = index;
    if (watched && is_drop && watched->drop_count < MAX_DROP_COUNTERS)
        watched->drops[watched->drop_count++] = index;
}

static struct burst_tally tally_of(const struct watched_rate *watched,
                                   const struct stat_meter *meter)
{
    struct burst_tally tally = {.packets = stat_meter_count(meter, (size_t)watched->packets)};
    if (watched->bytes != STAT_NONE)
        tally.bytes = stat_meter_count(meter, (size_t)watched->bytes);
    for (size_t i = 0; i < watched->drop_count; i++)
        tally.drops[i] = stat_meter_count(meter, (size_t)watched->drops[i]);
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
    add_watched_rates(watch, layout, STAT_COVERS_ALL, source->discover || source->device_drops);
    add_watched_rates(watch, layout, STAT_COVERS_XDP_PATH, false);
    for (size_t i = 0; i < layout->count; i++)
        join_watched(watch, source, &layout->stats[i], (int32_t)i);
    for (size_t i = 0; i < watch->count; i++)
        watch->watched_rates[i].latest = tally_of(&watch->watched_rates[i], meter);
    return watch;
}

void burst_watch_free(struct burst_watch *watch)
{
    if (watch)
        free(watch->watched_rates);
    free(watch);
}

/* Counters of which nothing more is known may contain one another, so the largest is all that is
 * sure. */
static void count_drops(const struct burst_watch *watch, const struct watched_rate *watched,
                        const struct stat_meter *meter, struct burst *burst)
{
    for (size_t i = 0; i < watched->drop_count; i++) {
        size_t index = (size_t)watched->drops[i];
        uint64_t drops = watched->at_end.drops[i] - watched->at_start.drops[i];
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

static void report(const struct burst_watch *watch, const struct watched_rate *watched,
                   const struct stat_meter *meter, struct burst_queue *ended)
{
    if (ended->count == MAX_QUEUED_BURSTS) {
        ended->left_out++;
        return;
    }
    const struct burst_run *run = &watched->detector.run;
    struct burst *burst = APPEND(ended->list, ended->count, ended->capacity);
    *burst = (struct burst){
        .device_id = watch->device_id,
        .dir = watched->dir,
        .queue = watched->queue,
        .time = watched->begun,
        .wall = clock_wall() - (clock_monotonic() - watched->begun),
        .duration = llround(run->seconds * 1e9),
        .packets = run->packets,
        .bytes = watched->at_end.bytes - watched->at_start.bytes,
        .peak = run->peak,
    };
    text_copy(burst->device, sizeof burst->device, watch->device);
    if (watched->bytes != STAT_NONE &&
        !isnan(stat_meter_sample_rate(meter, (size_t)watched->bytes)))
        burst->flags |= BURST_HAS_BYTES;
    count_drops(watch, watched, meter, burst);
}

static void take_watched(const struct burst_watch *watch, struct watched_rate *watched,
                         const struct stat_meter *meter, int64_t time, struct burst_queue *ended)
{
    const struct burst_tally before = watched->latest;
    watched->latest = tally_of(watched, meter);
    struct burst_detector_sample sample = {
        .packets = watched->latest.packets - before.packets,
        .seconds = clock_seconds(time - watch->time),
        .sure_rate = stat_meter_sample_rate(meter, (size_t)watched->packets),
        .delay = stat_meter_delay(meter, (size_t)watched->packets),
        .threshold = watch->threshold,
    };
    /* The counter was reset, or is out of view. */
    if (isnan(sample.sure_rate)) {
        watched->detector = (struct burst_detector){.level = watched->detector.level};
        return;
    }
    for (size_t i = 0; i < watched->drop_count; i++)
        sample.has_drops |= watched->latest.drops[i] != before.drops[i];
    unsigned change = burst_detector_take(&watched->detector, &sample);
    if (change & RUN_BEGINS) {
        watched->at_start = before;
        watched->begun = watch->time;
    }
    /* Its last packets' bytes and drops may be counted a moment after them. */
    if ((change & RUN_EXTENDS) || watched->latest.packets == watched->at_end.packets)
        watched->at_end = watched->latest;
    if (change & RUN_IS_BURST)
        report(watch, watched, meter, ended);
}

static void catch_up(struct burst_watch *watch, double threshold)
{
    for (size_t i = 0; i < watch->count; i++) {
        struct burst_detector *detector = &watch->watched_rates[i].detector;
        if (watch->rested_at > watch->time)
            burst_detector_take(detector,
                                &(struct burst_detector_sample){
                                    .seconds = clock_seconds(watch->rested_at - watch->time)});
        if (threshold != watch->threshold)
            detector->is_running = false;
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
    for (struct watched_rate *watched = watch->watched_rates;
         watched < watch->watched_rates + watch->count; watched++) {
        take_watched(watch, watched, meter, time, ended);
        watch->is_quiet &= !watched->detector.is_running;
    }
    watch->time = time;
}

void burst_watch_finish(struct burst_watch *watch, const struct stat_meter *meter,
                        struct burst_queue *ended)
{
    for (struct watched_rate *watched = watch->watched_rates;
         watched < watch->watched_rates + watch->count; watched++) {
        const struct burst_detector_sample last = {
            .delay = stat_meter_delay(meter, (size_t)watched->packets),
            .threshold = watch->threshold};
        if (burst_detector_finish(&watched->detector, &last))
            report(watch, watched, meter, ended);
    }
}
