#include "sampler/netns_worker.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sampler/netns_set.h"
#include "sources/kernel/polled_file.h"
#include "sources/stack/snmp_table.h"
#include "util/alloc.h"
#include "util/thread.h"

/* However long the interval, a namespace is let go this soon after its last process. */
#define LONGEST_SCAN_PERIOD (1500 * MILLISECOND)
/* Between marks, scans get at most this share of the time. */
enum { REST_PER_SCAN = 20 };

struct netns_worker {
    struct netns_set set;
    struct sampler_config config;
    pthread_t thread;
    int wakeup_fd;
    int64_t scanned_at, rests_until;

    /* Under the set's lock. */
    pthread_cond_t done;
    struct read_request round;
    struct error error;
    int64_t reading_time;
    bool is_ready, has_failed, is_wanted, is_reading, stopping, stopped;

    /* For the thread that publishes. */
    struct worker_result result;
    struct device_list *home, *joined;
    uint64_t joined_version;
};

static void scan(struct netns_worker *worker, const struct read_request *round)
{
    int64_t begun = clock_thread();
    netns_set_follow(&worker->set, round);
    int64_t rest = REST_PER_SCAN * (clock_thread() - begun);
    worker->scanned_at = clock_monotonic();
    worker->rests_until = worker->scanned_at + (rest < SECOND / 2 ? rest : SECOND / 2);
}

/* Returns whether a scan is due. Most runtimes mount a namespace, which is noticed at once. */
static bool wait_for_work(struct netns_worker *worker)
{
    struct netns_scan *found = &worker->set.scan;
    int64_t due =
        found->mounts_are_known ? worker->scanned_at + LONGEST_SCAN_PERIOD : worker->rests_until;
    int64_t left = due - clock_monotonic();
    if (left <= 0)
        return true;
    struct pollfd waits[] = {{.fd = worker->wakeup_fd, .events = POLLIN},
                             {.fd = found->mountinfo, .events = POLLPRI}};
    (void)poll(waits, COUNT_OF(waits), (int)(left / MILLISECOND) + 1);
    if (waits[0].revents)
        wakeup_fd_clear(worker->wakeup_fd);
    found->mounts_are_known &= !waits[1].revents;
    return false;
}

/* Called and returns with the lock held. */
static void take_turn(struct netns_worker *worker)
{
    struct read_request round = worker->round;
    bool is_asked = worker->is_reading = worker->is_wanted;
    worker->is_wanted = false;
    pthread_mutex_unlock(&worker->set.common.lock);
    int64_t begun = clock_monotonic();
    if (is_asked) {
        if (round.cut || round.is_last || begun >= worker->rests_until)
            scan(worker, &round);
        netns_set_read(&worker->set, &round, false);
    } else if (wait_for_work(worker)) {
        round.cut = round.is_last = false;
        scan(worker, &round);
        if (worker->set.has_started)
            netns_set_read(&worker->set, &round, true);
    }
    pthread_mutex_lock(&worker->set.common.lock);
    if (is_asked) {
        worker->reading_time = clock_monotonic() - begun;
        worker->is_reading = false;
        pthread_cond_broadcast(&worker->done);
    }
}

static void *work(void *argument)
{
    struct netns_worker *worker = argument;
    pthread_mutex_t *lock = &worker->set.common.lock;
    netlink_share_buffer(true);
    bool has_failed = netns_set_start(&worker->set, &worker->config, &worker->error) != 0;
    worker->scanned_at = clock_monotonic();
    pthread_mutex_lock(lock);
    worker->has_failed = has_failed;
    worker->is_ready = true;
    pthread_cond_broadcast(&worker->done);
    /* Its first findings are read without a race, as it rests until it is asked. */
    while (!worker->stopping && !worker->is_wanted)
        pthread_cond_wait(&worker->done, lock);
    while (!worker->stopping)
        take_turn(worker);
    worker->stopped = true;
    pthread_cond_broadcast(&worker->done);
    pthread_mutex_unlock(lock);
    netlink_share_buffer(false);
    polled_files_end_visits();
    snmp_table_end_visits();
    return NULL;
}

static void destroy(struct netns_worker *worker)
{
    netns_set_free(&worker->set);
    if (worker->wakeup_fd >= 0)
        close(worker->wakeup_fd);
    pthread_cond_destroy(&worker->done);
    device_list_unref(worker->home);
    device_list_unref(worker->joined);
    free(worker->result.entries);
    free(worker);
}

struct netns_worker *netns_worker_start(const struct sampler_config *config,
                                        struct netns_start *found, struct error *error)
{
    struct netns_worker *worker = xcalloc(1, sizeof *worker);
    worker->config = *config;
    netns_set_init(&worker->set, config);
    clock_condition_init(&worker->done);
    worker->wakeup_fd = wakeup_fd_open(error);
    if (worker->wakeup_fd < 0 || thread_start(&worker->thread, "namespaces", work, worker, error)) {
        destroy(worker);
        return NULL;
    }
    pthread_mutex_lock(&worker->set.common.lock);
    while (!worker->is_ready)
        pthread_cond_wait(&worker->done, &worker->set.common.lock);
    *found = (struct netns_start){.wants_home = worker->set.wants_home};
    for (size_t i = 0; i < worker->set.readers.count; i++)
        found->has_links |= worker->set.readers.list[i]->links->count > 0;
    pthread_mutex_unlock(&worker->set.common.lock);
    if (!worker->has_failed)
        return worker;
    *error = worker->error;
    netns_worker_stop(worker, clock_monotonic() + SECOND);
    return NULL;
}

void netns_worker_stop(struct netns_worker *worker, int64_t deadline)
{
    if (!worker)
        return;
    pthread_mutex_t *lock = &worker->set.common.lock;
    pthread_mutex_lock(lock);
    worker->stopping = true;
    wakeup_fd_signal(worker->wakeup_fd);
    pthread_cond_broadcast(&worker->done);
    while (!worker->stopped && clock_wait_until(&worker->done, lock, deadline))
        continue;
    bool stopped = worker->stopped;
    pthread_mutex_unlock(lock);
    /* A thread stuck in the kernel keeps its memory; the process is about to end. */
    if (!stopped) {
        pthread_detach(worker->thread);
        return;
    }
    pthread_join(worker->thread, NULL);
    destroy(worker);
}

void netns_worker_add(struct netns_worker *worker, const struct source *source)
{
    struct netns_common *common = &worker->set.common;
    pthread_mutex_lock(&common->lock);
    common->sources[common->source_count - 1] = source;
    pthread_mutex_unlock(&common->lock);
}

int64_t netns_worker_request(struct netns_worker *worker, const struct read_request *round,
                             int64_t timeout)
{
    pthread_mutex_lock(&worker->set.common.lock);
    bool is_behind = worker->is_reading || worker->is_wanted;
    /* This round replaces one that never began, but a mark in that one still has to cut. */
    bool cut = round->cut || (worker->is_wanted && worker->round.cut);
    worker->round = *round;
    worker->round.devices = NULL;
    worker->round.cut = cut;
    worker->is_wanted = true;
    /* There may be hundreds, and what a mark does not wait for is in doubt. */
    int64_t wait =
        timeout + 2 * worker->reading_time +
        (int64_t)worker->set.readers.count * (cut || round->is_last ? 100 : 1) * MILLISECOND;
    pthread_cond_broadcast(&worker->done);
    pthread_mutex_unlock(&worker->set.common.lock);
    wakeup_fd_signal(worker->wakeup_fd);
    return is_behind && !round->cut && !round->is_last ? 0 : wait;
}

void netns_worker_wait(struct netns_worker *worker, int64_t deadline)
{
    pthread_mutex_lock(&worker->set.common.lock);
    while ((worker->is_reading || worker->is_wanted) &&
           clock_wait_until(&worker->done, &worker->set.common.lock, deadline))
        continue;
    pthread_mutex_unlock(&worker->set.common.lock);
}

static int compare_entries(const void *a, const void *b)
{
    uint64_t left = entry_key(a);
    uint64_t right = entry_key(b);
    return (left > right) - (left < right);
}

/* They go between the entries of home's devices and those of no device. */
static void insert_entries(struct frame *frame, const struct worker_result *result)
{
    size_t count = frame->entry_count;
    size_t at = count;
    if (result->count == 0)
        return;
    while (at > 0 && frame->entries[at - 1].device_id == NO_DEVICE)
        at--;
    qsort(result->entries, result->count, sizeof *result->entries, compare_entries);
    for (size_t i = 0; i < result->count; i++)
        frame_add(frame, result->entries[i]);
    memmove(frame->entries + at + result->count, frame->entries + at,
            (count - at) * sizeof *frame->entries);
    memcpy(frame->entries + at, result->entries, result->count * sizeof *frame->entries);
}

/*
 * A link outlasts the namespace at its other end for a moment, and keeps its name. One that never
 * had any is the only trace of a namespace that was missed.
 */
static void follow_peers(const struct netns_worker *worker, struct device_list *joined,
                         struct event_list *events)
{
    for (size_t i = 0; worker->joined && i < joined->count; i++) {
        struct device *link = &joined->devices[i];
        const struct device *before = device_list_find(worker->joined, link->id);
        if (!link->far_ifindex || !device_is_paired(link) || link->peer_netns[0])
            continue;
        if (before && before->peer_netns[0]) {
            memcpy(link->peer_netns, before->peer_netns, sizeof link->peer_netns);
            memcpy(link->peer_name, before->peer_name, sizeof link->peer_name);
        } else if (link->is_removed && !link->netns_id && worker->set.selection.is_all) {
            event_add(events, EVENT_OVERFLOW, link->name,
                      "the namespace at its other end may never have been read")
                ->is_gap = true;
        }
    }
}

void netns_worker_publish(struct netns_worker *worker, struct frame *frame)
{
    struct netns_set *set = &worker->set;
    pthread_mutex_lock(&set->common.lock);
    if (worker->home != frame->devices || worker->joined_version != set->common.version) {
        struct device_list *joined =
            netns_join(frame->devices, set->selection.home_name, &set->readers);
        follow_peers(worker, joined, &frame->events);
        device_list_unref(worker->joined);
        device_list_unref(worker->home);
        worker->joined = joined;
        worker->home = device_list_ref(frame->devices);
        worker->joined_version = set->common.version;
    }
    device_list_unref(frame->devices);
    frame->devices = device_list_ref(worker->joined);
    worker->result.count = 0;
    for (size_t i = 0; i < set->readers.count; i++) {
        struct netns_reader *netns = set->readers.list[i];
        if (netns->self.is_removed && netns->is_published)
            continue;
        netns_reader_publish(netns, &set->common, &worker->result);
        set->common.version += netns->self.is_removed;
    }
    if (worker->round.cut && (worker->is_reading || worker->is_wanted))
        event_add(&frame->events, EVENT_SOURCE, NULL, "some namespaces were not read in time")
            ->is_gap = true;
    event_list_take(&frame->events, &set->common.events);
    pthread_mutex_unlock(&set->common.lock);
    insert_entries(frame, &worker->result);
    event_list_sort(&frame->events);
}
