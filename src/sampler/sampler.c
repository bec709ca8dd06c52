#include "sampler/sampler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sampler/assembly.h"
#include "sampler/schedule.h"
#include "sources/link_watch.h"
#include "sources/polled_file.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/thread.h"

enum { MAX_WAITING_MARKS = 16, MAX_WAITING_FRAMES = 32, LINGER_SAMPLES = 10 };

/* How long a frame waits for a source before calling it stale. */
#define PATIENCE (250 * MILLISECOND)
#define THOROUGH_PATIENCE (5 * SECOND)

/* A burst that ends with a command is known to have ended only after some quiet samples. */
#define LONGEST_LINGER (20 * MILLISECOND)

struct sampler_worker {
    struct worker *worker;
    bool is_fast; /* --sample applies to it */
    bool awaited;
};

struct sampler {
    /* For the sampler's thread. */
    struct link_watch *links;
    struct device_list *no_links;
    struct sampler_worker *workers;
    size_t worker_count, worker_capacity;
    struct assembly assembly; /* with a last part for the profile */
    struct profile *profile;
    struct feed *own_cost;
    struct feed_reader own_cost_reader;
    struct event_list events;
    struct sampling sampling;
    struct schedule counted; /* the ticks as they were at the frame before */
    uint64_t last_wanted_tick;
    uint32_t speed_mbit;
    bool thorough, started;

    pthread_t thread;
    bool has_thread;
    int doorbell;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct schedule ticks;     /* which only the sampler's thread counts */
    int64_t sample, finish_at; /* 0 for none */
    double burst_threshold;
    char marks[MAX_WAITING_MARKS][MARK_NAME_SIZE];
    size_t mark_count;
    bool stopping;
    struct frame *oldest, *newest, *spare;
    size_t waiting;
};

/* Returns how long to wait for them. */
static int64_t ask_sources(struct sampler *sampler, struct frame *frame,
                           struct nicstat_shard *timer)
{
    bool is_last = frame->cause == FRAME_FINAL ||
                   (sampler->last_wanted_tick && sampler->ticks.taken == sampler->last_wanted_tick);
    bool thorough = sampler->thorough && (!sampler->started || is_last);
    int64_t patience = thorough ? THOROUGH_PATIENCE : PATIENCE;
    span_begin(timer, "devices");
    frame->devices =
        sampler->links
            ? link_watch_devices(sampler->links, clock_monotonic() + patience, &sampler->events)
            : device_list_ref(sampler->no_links);
    span_end(timer);
    frame->time = clock_monotonic();
    frame->wall = clock_wall();
    polled_files_begin_round();

    struct round round = {.devices = frame->devices,
                          .interval = frame->interval,
                          .cut = frame->cause != FRAME_TICK,
                          .is_last = is_last,
                          .stated_speed_mbit = sampler->speed_mbit};
    /* One that is already late is not waited for again, or it would delay every frame. */
    for (size_t i = 0; i < sampler->worker_count; i++) {
        round.finds_bursts = sampler->workers[i].is_fast;
        sampler->workers[i].awaited =
            worker_request(sampler->workers[i].worker, &round) || thorough;
    }
    sampler->started = true;
    return patience;
}

/* Those that go on sampling come first, so that their part is of the same moment as the rest. */
static void gather_sources(struct sampler *sampler, struct frame *frame, int64_t deadline,
                           bool is_wanted)
{
    for (int are_fast = 1; are_fast >= 0; are_fast--) {
        for (size_t i = 0; i < sampler->worker_count; i++) {
            const struct sampler_worker *one = &sampler->workers[i];
            if (one->is_fast == are_fast && one->awaited)
                worker_wait(one->worker, deadline);
        }
        for (size_t i = 0; is_wanted && i < sampler->worker_count; i++)
            if (sampler->workers[i].is_fast == are_fast)
                worker_publish(sampler->workers[i].worker, frame,
                               &sampler->assembly.parts[i].harvest);
    }
}

static void read_own_cost(struct sampler *sampler, const struct round *round,
                          struct event_list *events)
{
    feed_read(sampler->own_cost, &sampler->own_cost_reader, NULL);
    feed_absorb(sampler->own_cost, &sampler->own_cost_reader, round,
                (struct feed_news){events, NULL});
}

static void gather_own_cost(struct sampler *sampler, struct frame *frame)
{
    struct harvest *harvest = &sampler->assembly.parts[sampler->worker_count].harvest;
    harvest->count = 0;
    if (!profile_is_on(sampler->profile))
        return;
    struct event_list no_news = {0};
    bool is_first = !sampler->own_cost->block;
    const struct round round = {.interval = frame->interval,
                                .cut = is_first || frame->cause != FRAME_TICK};
    /* After a reading without any, every span counts from zero. */
    if (is_first)
        read_own_cost(sampler, &round, &no_news);
    profile_source.prepare(sampler->profile, NULL);
    read_own_cost(sampler, &round, &no_news);
    *APPEND(harvest->entries, harvest->count, harvest->capacity) =
        feed_publish(sampler->own_cost, NULL, "", &no_news);
    event_list_free(&no_news);
}

static void share_speeds(struct sampler *sampler, const struct frame *frame)
{
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct block *block = frame->entries[i].block;
        if (!block->details)
            continue;
        const struct device *device = device_list_find(frame->devices, block->device_id);
        uint32_t speed = block->details->speed_nominal ? 0 : block->details->speed_mbit;
        if (device && device->origin == ORIGIN_KERNEL && device->real_speed_mbit != speed)
            link_watch_set_speed(sampler->links, device, speed);
    }
}

/* Each source has a schedule of its own, and the one that kept to it worst speaks for all. */
static void count_samples(struct sampler *sampler, struct frame *frame)
{
    struct sampling worst = {.taken = sampler->ticks.taken - sampler->counted.taken,
                             .missed = sampler->ticks.missed - sampler->counted.missed};
    bool is_fast = false;
    int64_t period = 0;
    for (size_t i = 0; i < sampler->worker_count; i++) {
        const struct sampling *its = &sampler->assembly.parts[i].harvest.sampling;
        if (its->period && (!period || its->period < period))
            period = its->period;
        if ((its->period || its->taken) && (!is_fast || its->missed > worst.missed)) {
            worst = *its;
            is_fast = true;
        }
    }
    sampler->counted.taken = frame->ticks_taken = sampler->ticks.taken;
    sampler->counted.missed = sampler->ticks.missed;
    frame->sampling.period = period;
    frame->sampling.taken = sampler->sampling.taken += worst.taken;
    frame->sampling.missed = sampler->sampling.missed += worst.missed;
}

static void fill_frame(struct sampler *sampler, struct frame *frame, bool is_wanted)
{
    struct nicstat_shard *timer = profile_timer(sampler->profile, PROFILE_WHOLE);
    span_begin(timer, TICK_SPAN);
    int64_t patience = ask_sources(sampler, frame, timer);
    if (is_wanted)
        event_list_take(&frame->events, &sampler->events);
    gather_sources(sampler, frame, frame->time + patience, is_wanted);
    span_end(timer);
    if (!is_wanted)
        return;
    gather_own_cost(sampler, frame);
    assembly_finish(&sampler->assembly, frame);
    share_speeds(sampler, frame);
    count_samples(sampler, frame);
}

static int64_t next_deadline(const struct sampler *sampler)
{
    return sampler->finish_at ? sampler->finish_at : sampler->ticks.next;
}

/* Waits for the next reason to read, and returns a frame that says what it is; NULL to stop. */
static struct frame *begin_frame(struct sampler *sampler)
{
    while (!sampler->stopping && !sampler->mark_count && clock_monotonic() < next_deadline(sampler))
        clock_wait_until(&sampler->changed, &sampler->lock, next_deadline(sampler));
    if (sampler->stopping)
        return NULL;

    struct frame *frame = sampler->spare ? sampler->spare : xcalloc(1, sizeof *frame);
    sampler->spare = frame->next;
    frame->next = NULL;
    frame->interval = sampler->ticks.period;
    frame->sampling.burst_threshold = sampler->burst_threshold;
    if (sampler->mark_count) {
        frame->cause = FRAME_MARK;
        memcpy(frame->mark, sampler->marks[0], sizeof frame->mark);
        memmove(sampler->marks, sampler->marks + 1, --sampler->mark_count * sizeof frame->mark);
    } else if (sampler->finish_at) {
        frame->cause = FRAME_FINAL;
    } else {
        frame->cause = FRAME_TICK;
        schedule_take(&sampler->ticks, clock_monotonic(), sampler->ticks.period / 2);
    }
    return frame;
}

static void enqueue(struct sampler *sampler, struct frame *frame)
{
    *(sampler->newest ? &sampler->newest->next : &sampler->oldest) = frame;
    sampler->newest = frame;
    sampler->waiting++;
    doorbell_ring(sampler->doorbell);
}

static void *keep_sampling(void *argument)
{
    struct sampler *sampler = argument;
    pthread_mutex_lock(&sampler->lock);
    bool finished = false;
    for (struct frame *frame; !finished && (frame = begin_frame(sampler));) {
        bool first = !sampler->started;
        /* If frames are not being taken, readings go on and gather in one longer frame. */
        bool wanted = frame->cause != FRAME_TICK || sampler->waiting < MAX_WAITING_FRAMES;
        pthread_mutex_unlock(&sampler->lock);
        fill_frame(sampler, frame, wanted);
        pthread_mutex_lock(&sampler->lock);

        /* First readings take longer, as they learn the names; a full interval must follow them. */
        if (frame->cause == FRAME_MARK)
            sampler->ticks.next = (first ? clock_monotonic() : frame->time) + sampler->ticks.period;
        finished = frame->cause == FRAME_FINAL;
        if (wanted)
            enqueue(sampler, frame);
        else
            frame_free(frame);
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static bool is_sampled_fast(const struct sampler_config *config, const struct source *source)
{
    for (const struct source *const *fast = config->fast_sources; fast && *fast; fast++)
        if (*fast == source)
            return true;
    return source->is_cheap;
}

static int start_worker(struct sampler *sampler, const struct sampler_config *config,
                        struct worker_config own, struct error *error)
{
    own.order = (uint32_t)sampler->worker_count;
    own.paths = config->paths;
    own.profile = sampler->profile;
    struct worker *worker = worker_start(&own, error);
    if (worker)
        *APPEND(sampler->workers, sampler->worker_count, sampler->worker_capacity) =
            (struct sampler_worker){worker, .is_fast = is_sampled_fast(config, own.source)};
    return worker ? 0 : -1;
}

static void warn_if_none_is_fast(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->worker_count; i++)
        if (sampler->workers[i].is_fast)
            return;
    event_add(&sampler->events, EVENT_SOURCE, NULL,
              "none of these sources is sampled fast or watched for bursts; see --sample-sources");
}

static int start_threads(struct sampler *sampler, const struct sampler_config *config,
                         struct error *error)
{
    if (config->watches_links &&
        !(sampler->links =
              link_watch_start(&config->paths, config->targets, config->globs_may_wait, error)))
        return -1;
    for (const struct source *const *source = config->sources; *source; source++)
        if (!(*source)->attach && (config->watches_links || (*source)->scope != SCOPE_DEVICE) &&
            start_worker(sampler, config, (struct worker_config){.source = *source}, error))
            return -1;
    for (uint32_t i = 0; i < config->userspace_target_count; i++) {
        const struct target *target = &config->userspace_targets[i];
        const struct worker_config own = {target->source, .target = target, .roster_number = i};
        if (start_worker(sampler, config, own, error))
            return -1;
    }
    sampler->assembly.count = sampler->worker_count + 1;
    sampler->assembly.parts = xcalloc(sampler->assembly.count, sizeof *sampler->assembly.parts);
    sampler->own_cost = feed_new(&profile_source, (uint32_t)sampler->worker_count, NULL);
    sampler->own_cost_reader.shared = sampler->profile;
    sampler_set_sampling(sampler, config->sample, config->burst_threshold);
    if (config->sample || config->burst_threshold > 0)
        warn_if_none_is_fast(sampler);
    sampler->has_thread =
        thread_start(&sampler->thread, "sampler", keep_sampling, sampler, error) == 0;
    return sampler->has_thread ? 0 : -1;
}

struct sampler *sampler_start(const struct sampler_config *config, struct error *error)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->ticks.period = config->interval;
    sampler->speed_mbit = config->speed_mbit;
    sampler->no_links = device_list_new(0);
    sampler->profile = profile_new();
    profile_switch(sampler->profile, config->profiles);
    sampler->thorough = config->thorough;
    sampler->last_wanted_tick = config->ticks;
    pthread_mutex_init(&sampler->lock, NULL);
    clock_condition_init(&sampler->changed);
    sampler_mark(sampler, START_MARK);
    sampler->doorbell = doorbell_open(error);
    if (sampler->doorbell >= 0 && start_threads(sampler, config, error) == 0)
        return sampler;
    sampler_stop(sampler);
    return NULL;
}

void sampler_stop(struct sampler *sampler)
{
    if (!sampler)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->stopping = true;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    if (sampler->has_thread)
        pthread_join(sampler->thread, NULL);

    int64_t deadline = clock_monotonic() + PATIENCE;
    bool all_stopped = true;
    for (size_t i = 0; i < sampler->worker_count; i++)
        all_stopped &= worker_stop(sampler->workers[i].worker, deadline);
    if (all_stopped)
        profile_free(sampler->profile);
    link_watch_stop(sampler->links);
    while (sampler->oldest)
        frame_free(sampler_next_frame(sampler));
    for (struct frame *frame; (frame = sampler->spare); frame_free(frame))
        sampler->spare = frame->next;
    assembly_free(&sampler->assembly);
    if (sampler->own_cost)
        feed_free(sampler->own_cost);
    feed_reader_free(&sampler->own_cost_reader);
    device_list_unref(sampler->no_links);
    if (sampler->doorbell >= 0)
        close(sampler->doorbell);
    event_list_free(&sampler->events);
    pthread_cond_destroy(&sampler->changed);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler->workers);
    free(sampler);
}

int sampler_descriptor(const struct sampler *sampler)
{
    return sampler->doorbell;
}

struct frame *sampler_next_frame(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    struct frame *frame = sampler->oldest;
    if (frame) {
        sampler->oldest = frame->next;
        sampler->waiting--;
    }
    if (frame && !sampler->oldest) {
        sampler->newest = NULL;
        doorbell_clear(sampler->doorbell);
    }
    pthread_mutex_unlock(&sampler->lock);
    return frame;
}

void sampler_give_back(struct sampler *sampler, struct frame *frame)
{
    frame_clear(frame);
    pthread_mutex_lock(&sampler->lock);
    frame->next = sampler->spare;
    sampler->spare = frame;
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_mark(struct sampler *sampler, const char *name)
{
    pthread_mutex_lock(&sampler->lock);
    /* A mark that has not been taken yet will do for a second of the same name. */
    size_t slot = 0;
    while (slot < sampler->mark_count && strcmp(sampler->marks[slot], name) != 0)
        slot++;
    if (slot == sampler->mark_count && slot < MAX_WAITING_MARKS)
        text_copy(sampler->marks[sampler->mark_count++], MARK_NAME_SIZE, name);
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_finish(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    int64_t linger = LINGER_SAMPLES * sampler->sample;
    if (!sampler->finish_at)
        sampler->finish_at =
            clock_monotonic() + (linger < LONGEST_LINGER ? linger : LONGEST_LINGER);
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_set_interval(struct sampler *sampler, int64_t interval)
{
    pthread_mutex_lock(&sampler->lock);
    int64_t now = clock_monotonic();
    int64_t next = sampler->ticks.next - sampler->ticks.period + interval;
    sampler->ticks.period = interval;
    /* Ticks of a schedule that did not exist yet were not missed. */
    sampler->ticks.next = next < now ? now : next;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_set_sampling(struct sampler *sampler, int64_t sample, double burst_threshold)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->sample = sample;
    sampler->burst_threshold = burst_threshold;
    pthread_mutex_unlock(&sampler->lock);
    for (size_t i = 0; i < sampler->worker_count; i++)
        if (sampler->workers[i].is_fast)
            worker_set_sampling(sampler->workers[i].worker, sample, burst_threshold);
}

struct profile *sampler_profile(const struct sampler *sampler)
{
    return sampler->profile;
}
