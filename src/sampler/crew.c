#include "sampler/crew.h"

#include <stdlib.h>

#include "sampler/assembly.h"
#include "sources/kernel/polled_file.h"
#include "sources/links/link_watch.h"
#include "util/alloc.h"

/* How long a frame waits for a source before calling it stale. */
#define PATIENCE (250 * MILLISECOND)
#define THOROUGH_PATIENCE (5 * SECOND)

struct member {
    struct worker *worker;
    bool is_fast; /* --sample applies to it */
    bool awaited;
};

struct crew {
    struct link_watch *links;
    struct device_list *no_links;
    struct member *workers;
    size_t worker_count, worker_capacity;
    struct assembly assembly; /* with a last part for the profile */
    struct profile *profile;
    struct feed *own_cost;
    struct feed_reader own_cost_reader;
    struct event_list events;
    struct sampling sampling;
    struct schedule ticks, counted; /* now, and at the frame before */
    uint64_t last_wanted_tick;
    uint32_t speed_mbit;
    bool thorough, started;
};

/* Returns how long to wait for them. */
static int64_t ask_sources(struct crew *crew, struct frame *frame, struct nicstat_shard *timer)
{
    bool is_last = frame->cause == FRAME_FINAL ||
                   (crew->last_wanted_tick && crew->ticks.taken == crew->last_wanted_tick);
    bool thorough = crew->thorough && (!crew->started || is_last);
    int64_t patience = thorough ? THOROUGH_PATIENCE : PATIENCE;
    span_begin(timer, "devices");
    frame->devices =
        crew->links ? link_watch_devices(crew->links, clock_monotonic() + patience, &crew->events)
                    : device_list_ref(crew->no_links);
    span_end(timer);
    frame->time = clock_monotonic();
    frame->wall = clock_wall();
    polled_files_begin_round();

    struct round round = {.devices = frame->devices,
                          .interval = frame->interval,
                          .cut = frame->cause != FRAME_TICK,
                          .is_last = is_last,
                          .stated_speed_mbit = crew->speed_mbit};
    /* One that is already late is not waited for again, or it would delay every frame. */
    for (size_t i = 0; i < crew->worker_count; i++) {
        round.finds_bursts = crew->workers[i].is_fast;
        crew->workers[i].awaited = worker_request(crew->workers[i].worker, &round) || thorough;
    }
    crew->started = true;
    return patience;
}

/* Those that go on sampling come first, so that their part is of the same moment as the rest. */
static void gather_sources(struct crew *crew, struct frame *frame, int64_t deadline, bool is_wanted)
{
    for (int are_fast = 1; are_fast >= 0; are_fast--) {
        for (size_t i = 0; i < crew->worker_count; i++) {
            const struct member *one = &crew->workers[i];
            if (one->is_fast == are_fast && one->awaited)
                worker_wait(one->worker, deadline);
        }
        for (size_t i = 0; is_wanted && i < crew->worker_count; i++)
            if (crew->workers[i].is_fast == are_fast)
                worker_publish(crew->workers[i].worker, frame, &crew->assembly.parts[i].harvest);
    }
}

static void read_own_cost(struct crew *crew, const struct round *round, struct event_list *events)
{
    feed_read(crew->own_cost, &crew->own_cost_reader, NULL);
    feed_absorb(crew->own_cost, &crew->own_cost_reader, round, (struct feed_news){events, NULL});
}

static void gather_own_cost(struct crew *crew, struct frame *frame)
{
    struct harvest *harvest = &crew->assembly.parts[crew->worker_count].harvest;
    harvest->count = 0;
    if (!profile_is_on(crew->profile))
        return;
    struct event_list no_news = {0};
    bool is_first = !crew->own_cost->block;
    const struct round round = {.interval = frame->interval,
                                .cut = is_first || frame->cause != FRAME_TICK};
    /* After a reading without any, every span counts from zero. */
    if (is_first)
        read_own_cost(crew, &round, &no_news);
    profile_source.prepare(crew->profile, NULL);
    read_own_cost(crew, &round, &no_news);
    *APPEND(harvest->entries, harvest->count, harvest->capacity) =
        feed_publish(crew->own_cost, NULL, "", &no_news);
    event_list_free(&no_news);
}

static void share_speeds(struct crew *crew, const struct frame *frame)
{
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct block *block = frame->entries[i].block;
        if (!block->details)
            continue;
        const struct device *device = device_list_find(frame->devices, block->device_id);
        uint32_t speed = block->details->speed_nominal ? 0 : block->details->speed_mbit;
        if (device && device->origin == ORIGIN_KERNEL && device->real_speed_mbit != speed)
            link_watch_set_speed(crew->links, device, speed);
    }
}

/* Each source has a schedule of its own, and the one that kept to it worst speaks for all. */
static void count_samples(struct crew *crew, struct frame *frame)
{
    struct sampling worst = {.taken = crew->ticks.taken - crew->counted.taken,
                             .missed = crew->ticks.missed - crew->counted.missed};
    bool is_fast = false;
    int64_t period = 0;
    for (size_t i = 0; i < crew->worker_count; i++) {
        const struct sampling *its = &crew->assembly.parts[i].harvest.sampling;
        if (its->period && (!period || its->period < period))
            period = its->period;
        if ((its->period || its->taken) && (!is_fast || its->missed > worst.missed)) {
            worst = *its;
            is_fast = true;
        }
    }
    crew->counted = crew->ticks;
    frame->ticks_taken = crew->ticks.taken;
    frame->sampling.period = period;
    frame->sampling.taken = crew->sampling.taken += worst.taken;
    frame->sampling.missed = crew->sampling.missed += worst.missed;
}

void crew_fill(struct crew *crew, struct frame *frame, struct schedule ticks, bool is_wanted)
{
    crew->ticks = ticks;
    struct nicstat_shard *timer = profile_timer(crew->profile, PROFILE_WHOLE);
    span_begin(timer, TICK_SPAN);
    int64_t patience = ask_sources(crew, frame, timer);
    if (is_wanted)
        event_list_take(&frame->events, &crew->events);
    gather_sources(crew, frame, frame->time + patience, is_wanted);
    span_end(timer);
    if (!is_wanted)
        return;
    gather_own_cost(crew, frame);
    assembly_finish(&crew->assembly, frame);
    share_speeds(crew, frame);
    count_samples(crew, frame);
}

static bool is_sampled_fast(const struct sampler_config *config, const struct source *source)
{
    for (const struct source *const *fast = config->fast_sources; fast && *fast; fast++)
        if (*fast == source)
            return true;
    return source->is_cheap;
}

static int start_worker(struct crew *crew, const struct sampler_config *config,
                        struct worker_config own, struct error *error)
{
    own.order = (uint32_t)crew->worker_count;
    own.paths = config->paths;
    own.profile = crew->profile;
    struct worker *worker = worker_start(&own, error);
    if (worker)
        *APPEND(crew->workers, crew->worker_count, crew->worker_capacity) =
            (struct member){worker, .is_fast = is_sampled_fast(config, own.source)};
    return worker ? 0 : -1;
}

static void warn_if_none_is_fast(struct crew *crew)
{
    for (size_t i = 0; i < crew->worker_count; i++)
        if (crew->workers[i].is_fast)
            return;
    event_add(&crew->events, EVENT_SOURCE, NULL,
              "none of these sources is sampled fast or watched for bursts; see --sample-sources");
}

static int start_workers(struct crew *crew, const struct sampler_config *config,
                         struct error *error)
{
    if (config->watches_links && !(crew->links = link_watch_start(&config->paths, config->targets,
                                                                  config->globs_may_wait, error)))
        return -1;
    for (const struct source *const *source = config->sources; *source; source++)
        if (!(*source)->attach && (config->watches_links || (*source)->scope != SCOPE_DEVICE) &&
            start_worker(crew, config, (struct worker_config){.source = *source}, error))
            return -1;
    for (uint32_t i = 0; i < config->userspace_target_count; i++) {
        const struct target *target = &config->userspace_targets[i];
        const struct worker_config own = {target->source, .target = target, .roster_number = i};
        if (start_worker(crew, config, own, error))
            return -1;
    }
    crew->assembly.count = crew->worker_count + 1;
    crew->assembly.parts = xcalloc(crew->assembly.count, sizeof *crew->assembly.parts);
    crew->own_cost = feed_new(&profile_source, (uint32_t)crew->worker_count, NULL);
    crew->own_cost_reader.shared = crew->profile;
    crew_set_sampling(crew, config->sample, config->burst_threshold);
    if (config->sample || config->burst_threshold > 0)
        warn_if_none_is_fast(crew);
    return 0;
}

struct crew *crew_start(const struct sampler_config *config, struct error *error)
{
    struct crew *crew = xcalloc(1, sizeof *crew);
    crew->speed_mbit = config->speed_mbit;
    crew->no_links = device_list_new(0);
    crew->profile = profile_new();
    profile_switch(crew->profile, config->profiles);
    crew->thorough = config->thorough;
    crew->last_wanted_tick = config->ticks;
    if (start_workers(crew, config, error) == 0)
        return crew;
    crew_stop(crew);
    return NULL;
}

void crew_stop(struct crew *crew)
{
    if (!crew)
        return;
    int64_t deadline = clock_monotonic() + PATIENCE;
    bool all_stopped = true;
    for (size_t i = 0; i < crew->worker_count; i++)
        all_stopped &= worker_stop(crew->workers[i].worker, deadline);
    if (all_stopped)
        profile_free(crew->profile);
    link_watch_stop(crew->links);
    assembly_free(&crew->assembly);
    if (crew->own_cost)
        feed_free(crew->own_cost);
    feed_reader_free(&crew->own_cost_reader);
    device_list_unref(crew->no_links);
    event_list_free(&crew->events);
    free(crew->workers);
    free(crew);
}

void crew_set_sampling(struct crew *crew, int64_t sample, double burst_threshold)
{
    for (size_t i = 0; i < crew->worker_count; i++)
        if (crew->workers[i].is_fast)
            worker_set_sampling(crew->workers[i].worker, sample, burst_threshold);
}

struct profile *crew_profile(const struct crew *crew)
{
    return crew->profile;
}
