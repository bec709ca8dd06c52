#include "sampler/sampler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sampler/worker.h"
#include "sources/link_watch.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/thread.h"

enum { MAX_WAITING_MARKS = 16, MAX_WAITING_FRAMES = 32 };

/* How long a frame waits for a source before calling it stale. */
#define PATIENCE (250 * MILLISECOND)
#define THOROUGH_PATIENCE (5 * SECOND)

struct sampler_worker {
    struct worker *worker;
    bool awaited;
};

struct sampler {
    /* For the sampler's thread. */
    struct link_watch *links;
    struct sampler_worker *workers;
    size_t worker_count, worker_capacity;
    struct event_list events;
    uint64_t taken, missed, last_wanted_tick;
    bool thorough, started;

    pthread_t thread;
    bool has_thread;
    int doorbell;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    int64_t interval, last_tick, next_tick;
    char marks[MAX_WAITING_MARKS][MARK_NAME_SIZE];
    size_t mark_count;
    bool finishing, stopping;
    struct frame *oldest, *newest;
    size_t waiting;
};

static int compare_blocks(const void *a, const void *b)
{
    uint64_t left = block_key(((const struct frame_entry *)a)->block);
    uint64_t right = block_key(((const struct frame_entry *)b)->block);
    return (left > right) - (left < right);
}

static void read_sources(struct sampler *sampler, struct frame *frame)
{
    bool is_last = frame->cause == FRAME_FINAL ||
                   (sampler->last_wanted_tick && sampler->taken == sampler->last_wanted_tick);
    bool thorough = sampler->thorough && (!sampler->started || is_last);
    int64_t patience = thorough ? THOROUGH_PATIENCE : PATIENCE;
    frame->devices =
        sampler->links
            ? link_watch_devices(sampler->links, clock_monotonic() + patience, &sampler->events)
            : device_list_new(0);
    frame->time = clock_monotonic();
    frame->wall = clock_wall();

    const struct round round = {
        .devices = frame->devices, .interval = frame->interval, .cut = frame->cause != FRAME_TICK};
    /* One that is already late is not waited for again, or it would delay every frame. */
    for (size_t i = 0; i < sampler->worker_count; i++)
        sampler->workers[i].awaited =
            worker_request(sampler->workers[i].worker, &round) || thorough;
    for (size_t i = 0; i < sampler->worker_count; i++)
        if (sampler->workers[i].awaited)
            worker_wait(sampler->workers[i].worker, frame->time + patience);
    sampler->started = true;
}

static void share_speeds(struct sampler *sampler, const struct frame *frame)
{
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct device_details *details = frame->entries[i].block->details;
        if (!details)
            continue;
        const struct device *device =
            device_list_find(frame->devices, frame->entries[i].block->device_id);
        uint32_t speed = details->speed_nominal ? 0 : details->speed_mbit;
        if (device && device->origin == ORIGIN_KERNEL && device->real_speed_mbit != speed)
            link_watch_set_speed(sampler->links, device, speed);
    }
}

static void close_frame(struct sampler *sampler, struct frame *frame)
{
    event_list_take(&frame->events, &sampler->events);
    for (size_t i = 0; i < sampler->worker_count; i++)
        worker_publish(sampler->workers[i].worker, frame);
    if (frame->entry_count > 1)
        qsort(frame->entries, frame->entry_count, sizeof *frame->entries, compare_blocks);
    share_speeds(sampler, frame);
    event_list_sort(&frame->events);
    frame->ticks_taken = sampler->taken;
    frame->sampling = (struct sampling){.taken = sampler->taken, .missed = sampler->missed};
}

/* Ticks keep to an absolute schedule. Those overslept are counted, never made up. */
static void schedule_after_tick(struct sampler *sampler, int64_t now)
{
    int64_t skipped = (now - sampler->next_tick + sampler->interval / 2) / sampler->interval;
    sampler->taken++;
    sampler->missed += (uint64_t)skipped;
    sampler->last_tick = sampler->next_tick + skipped * sampler->interval;
}

/* Waits for the next reason to read, and returns a frame that says what it is; NULL to stop. */
static struct frame *begin_frame(struct sampler *sampler)
{
    while (!sampler->stopping && !sampler->mark_count && !sampler->finishing &&
           clock_monotonic() < sampler->next_tick)
        clock_wait_until(&sampler->changed, &sampler->lock, sampler->next_tick);
    if (sampler->stopping)
        return NULL;

    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->interval = sampler->interval;
    if (sampler->mark_count) {
        frame->cause = FRAME_MARK;
        memcpy(frame->mark, sampler->marks[0], sizeof frame->mark);
        memmove(sampler->marks, sampler->marks + 1, --sampler->mark_count * sizeof frame->mark);
    } else if (sampler->finishing) {
        frame->cause = FRAME_FINAL;
    } else {
        frame->cause = FRAME_TICK;
        schedule_after_tick(sampler, clock_monotonic());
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
        read_sources(sampler, frame);
        if (wanted)
            close_frame(sampler, frame);
        pthread_mutex_lock(&sampler->lock);

        /* First readings take longer, as they learn the names; a full interval must follow them. */
        if (frame->cause == FRAME_MARK)
            sampler->last_tick = first ? clock_monotonic() : frame->time;
        sampler->next_tick = sampler->last_tick + sampler->interval;
        finished = frame->cause == FRAME_FINAL;
        if (wanted)
            enqueue(sampler, frame);
        else
            frame_free(frame);
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static int keep_worker(struct sampler *sampler, struct worker *worker)
{
    if (worker)
        APPEND(sampler->workers, sampler->worker_count, sampler->worker_capacity)->worker = worker;
    return worker ? 0 : -1;
}

static int start_threads(struct sampler *sampler, const struct sampler_config *config,
                         struct error *error)
{
    const struct source_paths *paths = &config->paths;
    if (config->watches_links &&
        !(sampler->links = link_watch_start(paths, config->targets, config->globs_may_wait, error)))
        return -1;
    for (const struct source *const *source = config->sources; *source; source++)
        if (!(*source)->attach && (config->watches_links || (*source)->scope != SCOPE_DEVICE) &&
            keep_worker(sampler,
                        worker_start(*source, (uint32_t)sampler->worker_count, paths, error)))
            return -1;
    for (uint32_t i = 0; i < config->userspace_target_count; i++)
        if (keep_worker(sampler, worker_start_on(&config->userspace_targets[i], i,
                                                 (uint32_t)sampler->worker_count, paths, error)))
            return -1;
    sampler->has_thread =
        thread_start(&sampler->thread, "sampler", keep_sampling, sampler, error) == 0;
    return sampler->has_thread ? 0 : -1;
}

struct sampler *sampler_start(const struct sampler_config *config, struct error *error)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->interval = config->interval;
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
    for (size_t i = 0; i < sampler->worker_count; i++)
        worker_stop(sampler->workers[i].worker, deadline);
    link_watch_stop(sampler->links);
    while (sampler->oldest)
        frame_free(sampler_next_frame(sampler));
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
    sampler->finishing = true;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_set_interval(struct sampler *sampler, int64_t interval)
{
    pthread_mutex_lock(&sampler->lock);
    int64_t now = clock_monotonic();
    sampler->interval = interval;
    /* Ticks of a schedule that did not exist yet were not missed. */
    if (sampler->last_tick + interval < now)
        sampler->last_tick = now - interval;
    sampler->next_tick = sampler->last_tick + interval;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}
