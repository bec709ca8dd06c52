#include "sources/links/link_watch.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sources/kernel/netlink.h"
#include "sources/links/link_list.h"
#include "sources/links/link_peers.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/thread.h"

enum { LISTING_TRIES = 3 };

#define STOP_TIMEOUT (200 * MILLISECOND)

/* Looking for peers goes through every process, so it gets a small share of the time. */
enum { REST_PER_PEER_SEARCH = 200 };

struct link_watch {
    struct source_paths paths;
    struct netlink requests, notifications; /* closed if netlink is denied us */
    bool needs_listing;
    int64_t peers_due;
    int wakeup_fd;
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest; never held across a call that can block */
    pthread_cond_t caught_up;
    struct link_table *table;
    struct event_list events;
    uint64_t asked, answered;
    bool is_waiting; /* for a notification, with nothing else left to do */
    bool stopping, stopped;
};

static void apply_message(struct nlmsghdr *message, void *context)
{
    struct link_watch *watch = context;
    pthread_mutex_lock(&watch->lock);
    link_list_apply_message(watch->table, message);
    pthread_mutex_unlock(&watch->lock);
}

static int list_by_netlink(struct link_watch *watch)
{
    /* No IFLA_EXT_MASK: asking for VF details can hold the rtnl lock for hundreds of ms. */
    struct ifinfomsg header = {.ifi_family = AF_UNSPEC};
    const struct netlink_request request = {RTM_GETLINK, NLM_F_DUMP, &header, sizeof header};
    int result = -EINTR;
    for (int try = 0; try < LISTING_TRIES && result == -EINTR; try++) {
        pthread_mutex_lock(&watch->lock);
        link_table_begin_listing(watch->table);
        pthread_mutex_unlock(&watch->lock);
        result = netlink_ask(&watch->requests, &request, apply_message, watch);
        pthread_mutex_lock(&watch->lock);
        link_table_end_listing(watch->table, result == 0);
        pthread_mutex_unlock(&watch->lock);
    }
    watch->needs_listing = result != 0;
    return result == -EINTR ? 0 : result;
}

static int list_by_proc(struct link_watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    int result = link_list_from_proc(watch->table, watch->paths.proc);
    pthread_mutex_unlock(&watch->lock);
    return result;
}

static void find_peers(struct link_watch *watch)
{
    size_t count;
    pthread_mutex_lock(&watch->lock);
    struct far_peer *peers = link_table_take_far_peers(watch->table, &count);
    pthread_mutex_unlock(&watch->lock);
    if (count == 0)
        return;
    int64_t begun = clock_thread();
    link_peers_find(&watch->requests, peers, count);
    watch->peers_due = clock_monotonic() + REST_PER_PEER_SEARCH * (clock_thread() - begun);
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < count; i++)
        link_table_set_peer(watch->table, &peers[i]);
    pthread_mutex_unlock(&watch->lock);
    free(peers);
}

/* A listing waits until someone asks, so that a storm of changes does not cause a storm of dumps.
 */
static void catch_up(struct link_watch *watch, bool asked)
{
    if (!watch->notifications.socket) {
        (void)list_by_proc(watch);
        return;
    }
    if (netlink_drain(&watch->notifications, apply_message, watch) && !watch->needs_listing) {
        watch->needs_listing = true;
        pthread_mutex_lock(&watch->lock);
        event_add(&watch->events, EVENT_OVERFLOW, NULL,
                  "link changes came too fast and some were lost; listing the links again")
            ->is_gap = true;
        pthread_mutex_unlock(&watch->lock);
    }
    if (watch->needs_listing && asked)
        (void)list_by_netlink(watch);
    if (asked && clock_monotonic() >= watch->peers_due)
        find_peers(watch);
}

static void *follow_links(void *argument)
{
    struct link_watch *watch = argument;
    struct pollfd waits[] = {{.fd = watch->wakeup_fd, .events = POLLIN},
                             {.fd = netlink_descriptor(&watch->notifications), .events = POLLIN}};
    pthread_mutex_lock(&watch->lock);
    while (!watch->stopping) {
        uint64_t asked = watch->asked;
        bool is_question = asked != watch->answered;
        pthread_mutex_unlock(&watch->lock);
        catch_up(watch, is_question);

        pthread_mutex_lock(&watch->lock);
        watch->answered = asked;
        watch->is_waiting = watch->notifications.socket && !watch->needs_listing;
        pthread_cond_signal(&watch->caught_up);
        pthread_mutex_unlock(&watch->lock);

        if (poll(waits, COUNT_OF(waits), -1) > 0 && waits[0].revents)
            wakeup_fd_clear(watch->wakeup_fd);
        pthread_mutex_lock(&watch->lock);
        watch->is_waiting = false;
    }
    watch->stopped = true;
    pthread_cond_signal(&watch->caught_up);
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

static void destroy(struct link_watch *watch)
{
    netlink_close(&watch->requests);
    netlink_close(&watch->notifications);
    if (watch->wakeup_fd >= 0)
        close(watch->wakeup_fd);
    link_table_free(watch->table);
    event_list_free(&watch->events);
    pthread_cond_destroy(&watch->caught_up);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

static int list_first(struct link_watch *watch, struct error *error)
{
    /* Subscribing comes first, so that no change after the listing is missed. */
    int result = netlink_open(&watch->notifications, NETLINK_ROUTE);
    if (result == 0)
        result = netlink_subscribe(&watch->notifications, RTNLGRP_LINK);
    if (result == 0)
        result = netlink_open(&watch->requests, NETLINK_ROUTE);
    if (result == 0)
        result = list_by_netlink(watch);
    if (result == 0)
        return 0;
    netlink_close(&watch->notifications);
    if (list_by_proc(watch))
        return FAIL(error, "cannot list interfaces by netlink (%s), nor from /proc/net/dev",
                    strerror(-result));
    return 0;
}

struct link_watch *link_watch_start(const struct source_paths *paths, struct targets targets,
                                    bool globs_may_wait, struct error *error)
{
    struct link_watch *watch = xcalloc(1, sizeof *watch);
    watch->paths = *paths;
    watch->table = link_table_new(targets);
    pthread_mutex_init(&watch->lock, NULL);
    clock_condition_init(&watch->caught_up);
    watch->wakeup_fd = wakeup_fd_open(error);
    if (watch->wakeup_fd < 0 || list_first(watch, error) ||
        link_table_check_targets(watch->table, globs_may_wait, error) ||
        thread_start(&watch->thread, "link-events", follow_links, watch, error)) {
        destroy(watch);
        return NULL;
    }
    return watch;
}

void link_watch_stop(struct link_watch *watch)
{
    if (!watch)
        return;
    int64_t deadline = clock_monotonic() + STOP_TIMEOUT;
    pthread_mutex_lock(&watch->lock);
    watch->stopping = true;
    wakeup_fd_signal(watch->wakeup_fd);
    while (!watch->stopped && clock_wait_until(&watch->caught_up, &watch->lock, deadline))
        continue;
    bool stopped = watch->stopped;
    pthread_mutex_unlock(&watch->lock);
    /* A thread stuck in the kernel keeps its memory; the process is about to end. */
    if (!stopped) {
        pthread_detach(watch->thread);
        return;
    }
    pthread_join(watch->thread, NULL);
    destroy(watch);
}

/* The thread takes the lock before it takes a notification, so none is on its way to the table. */
static bool is_up_to_date(const struct link_watch *watch)
{
    struct pollfd queue = {.fd = netlink_descriptor(&watch->notifications), .events = POLLIN};
    return watch->is_waiting && !link_table_has_peers_to_find(watch->table) &&
           poll(&queue, 1, 0) == 0;
}

struct device_list *link_watch_devices(struct link_watch *watch, int64_t deadline,
                                       struct event_list *events)
{
    pthread_mutex_lock(&watch->lock);
    /* If it has not answered the previous question, it is stuck, and waiting again is useless. */
    bool stuck = watch->answered != watch->asked;
    if (!is_up_to_date(watch)) {
        watch->asked++;
        wakeup_fd_signal(watch->wakeup_fd);
    }
    while (!stuck && watch->answered != watch->asked &&
           clock_wait_until(&watch->caught_up, &watch->lock, deadline))
        continue;
    event_list_take(events, &watch->events);
    struct device_list *devices = link_table_snapshot(watch->table, events);
    pthread_mutex_unlock(&watch->lock);
    return devices;
}

void link_watch_forget_removed(struct link_watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    link_table_forget_removed(watch->table);
    pthread_mutex_unlock(&watch->lock);
}

void link_watch_set_speed(struct link_watch *watch, const struct device *device, uint32_t mbit)
{
    pthread_mutex_lock(&watch->lock);
    link_table_set_speed(watch->table, device, mbit);
    pthread_mutex_unlock(&watch->lock);
}
