#include "sampler/worker.h"

#include <stdlib.h>

#include "sources/roster.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/thread.h"

struct worker {
    const struct source *source;
    uint32_t order;
    struct source_paths paths;
    pthread_t thread;
    void *shared;
    struct roster *roster; /* if the source finds its own devices */

    pthread_mutex_t lock; /* for the rest; never held while the source is called */
    pthread_cond_t changed;
    /* In order of device id. worker_request() appends, and only the worker's thread removes those
     * that it may have reached. */
    struct feed *feeds;
    uint32_t last_device_id, last_reached_id;
    struct round wanted;       /* its devices are NULL when nothing is wanted */
    struct device_list *found; /* by its latest survey */
    struct event_list events;
    bool busy, stopping;
};

static void add_feeds(struct worker *worker, const struct device_list *devices)
{
    if (devices->count == 0 || devices->devices[devices->count - 1].id <= worker->last_device_id)
        return;
    struct feed **end = &worker->feeds;
    while (*end) {
        struct feed *feed = *end;
        /* Devices may come and go for as long as the source is stuck. */
        if (feed->device_id > worker->last_reached_id &&
            !device_list_find(devices, feed->device_id)) {
            *end = feed->next;
            feed_free(feed);
        } else {
            end = &feed->next;
        }
    }
    for (size_t i = 0; i < devices->count; i++) {
        if (devices->devices[i].id <= worker->last_device_id)
            continue;
        worker->last_device_id = devices->devices[i].id;
        *end = feed_new(worker->source, worker->last_device_id);
        end = &(*end)->next;
    }
}

/* Returns a reference to the devices. */
static struct device_list *survey(struct worker *worker)
{
    worker->source->survey(worker->shared, worker->roster);
    struct device_list *found = roster_end_survey(worker->roster);
    pthread_mutex_lock(&worker->lock);
    device_list_unref(worker->found);
    worker->found = device_list_ref(found);
    add_feeds(worker, found);
    worker->last_reached_id = worker->last_device_id;
    event_list_take(&worker->events, roster_events(worker->roster));
    pthread_mutex_unlock(&worker->lock);
    return found;
}

static void read_round(struct worker *worker, void *shared, const struct round *round)
{
    struct stat_layout *recent = NULL;
    if (worker->source->prepare)
        worker->source->prepare(shared, round->devices);

    pthread_mutex_lock(&worker->lock);
    for (struct feed **link = &worker->feeds; *link && !worker->stopping;) {
        struct feed *feed = *link;
        const struct device *device = device_list_find(round->devices, feed->device_id);
        if (!device && feed->device_id != NO_DEVICE) {
            if (feed->device_id > worker->last_reached_id)
                break; /* added for a later round */
            *link = feed->next;
            feed_free(feed);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        feed_read(feed, shared, device, &recent);
        pthread_mutex_lock(&worker->lock);
        feed_absorb(feed, round, &worker->events);
        link = &feed->next;
    }
    pthread_mutex_unlock(&worker->lock);
    stat_layout_unref(recent);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    if (!worker->roster)
        worker->shared = worker->source->open(&worker->paths);
    void *shared = worker->shared;
    pthread_mutex_lock(&worker->lock);
    while (!worker->stopping) {
        if (!worker->wanted.devices) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        struct round round = worker->wanted;
        worker->last_reached_id = worker->last_device_id;
        worker->wanted = (struct round){0};
        worker->busy = true;
        pthread_mutex_unlock(&worker->lock);

        if (worker->roster) {
            device_list_unref(round.devices);
            round.devices = survey(worker);
        }
        read_round(worker, shared, &round);
        device_list_unref(round.devices);

        pthread_mutex_lock(&worker->lock);
        worker->busy = false;
        pthread_cond_broadcast(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    worker->source->close(shared);
    return NULL;
}

static void destroy(struct worker *worker)
{
    while (worker->feeds) {
        struct feed *feed = worker->feeds;
        worker->feeds = feed->next;
        feed_free(feed);
    }
    device_list_unref(worker->wanted.devices);
    device_list_unref(worker->found);
    roster_free(worker->roster);
    event_list_free(&worker->events);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

static struct worker *worker_new(const struct source *source, uint32_t order,
                                 const struct source_paths *paths)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    worker->source = source;
    worker->order = order;
    worker->paths = *paths;
    pthread_mutex_init(&worker->lock, NULL);
    clock_condition_init(&worker->changed);
    return worker;
}

struct worker *worker_start(const struct source *source, uint32_t order,
                            const struct source_paths *paths, struct error *error)
{
    struct worker *worker = worker_new(source, order, paths);
    if (source->scope != SCOPE_DEVICE)
        worker->feeds = feed_new(source, NO_DEVICE);
    if (thread_start(&worker->thread, source->name, work, worker, error) == 0)
        return worker;
    destroy(worker);
    return NULL;
}

struct worker *worker_start_on(const struct target *target, uint32_t number, uint32_t order,
                               const struct source_paths *paths, struct error *error)
{
    const struct source *source = target->source;
    struct worker *worker = worker_new(source, order, paths);
    worker->roster = roster_new(number);
    worker->shared = source->open(&worker->paths);
    if (source->attach(worker->shared, target, error) == 0 &&
        thread_start(&worker->thread, source->name, work, worker, error) == 0)
        return worker;
    source->close(worker->shared);
    destroy(worker);
    return NULL;
}

void worker_stop(struct worker *worker, int64_t deadline)
{
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_cond_broadcast(&worker->changed);
    while (worker->busy && clock_wait_until(&worker->changed, &worker->lock, deadline))
        continue;
    bool stuck = worker->busy;
    pthread_mutex_unlock(&worker->lock);
    if (stuck) {
        pthread_detach(worker->thread);
        return;
    }
    pthread_join(worker->thread, NULL);
    destroy(worker);
}

bool worker_request(struct worker *worker, const struct round *round)
{
    pthread_mutex_lock(&worker->lock);
    bool idle = !worker->busy && !worker->wanted.devices;
    if (worker->source->scope == SCOPE_DEVICE && !worker->roster)
        add_feeds(worker, round->devices);
    /* This round replaces one that never began, but a mark in that one still has to cut. */
    bool cut = round->cut || worker->wanted.cut;
    device_list_unref(worker->wanted.devices);
    worker->wanted = (struct round){
        .devices = device_list_ref(round->devices), .interval = round->interval, .cut = cut};
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    return idle;
}

void worker_wait(struct worker *worker, int64_t deadline)
{
    pthread_mutex_lock(&worker->lock);
    while ((worker->busy || worker->wanted.devices) &&
           clock_wait_until(&worker->changed, &worker->lock, deadline))
        continue;
    pthread_mutex_unlock(&worker->lock);
}

void worker_publish(struct worker *worker, struct frame *frame)
{
    pthread_mutex_lock(&worker->lock);
    if (worker->found)
        frame->devices = device_list_extend(frame->devices, worker->found);
    for (struct feed *feed = worker->feeds; feed; feed = feed->next) {
        const struct device *device = device_list_find(frame->devices, feed->device_id);
        if (!device && feed->device_id != NO_DEVICE)
            continue;
        struct frame_entry entry = feed_publish(feed, device, &worker->events);
        entry.block->source_order = worker->order;
        frame_add(frame, entry);
    }
    event_list_take(&frame->events, &worker->events);
    pthread_mutex_unlock(&worker->lock);
}
