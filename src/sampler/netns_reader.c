#include "sampler/netns_reader.h"

#include <linux/rtnetlink.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/hash.h"
#include "sources/kernel/polled_file.h"
#include "sources/links/link_list.h"
#include "util/alloc.h"
#include "util/text.h"

/* How often the costlier sources are read in a namespace where no packet moves. */
#define IDLE_PERIOD (10 * SECOND)

struct netns_reader *netns_reader_new(struct netns_common *common, int descriptor, int pid,
                                      bool is_new)
{
    struct netns_reader *netns = xcalloc(1, sizeof *netns);
    netns->self.id = netns->self.netns_id = ++common->last_id;
    netns->self.up = descriptor >= 0;
    netns->self.starts_at_zero = is_new;
    netns->descriptor = descriptor;
    if (descriptor >= 0 || pid)
        netns->proc = descriptor >= 0 ? format_short("/proc") : format_short("/proc/%d", pid);
    netns->links = device_list_new(0);
    netns->sources = xcalloc(common->source_count, sizeof *netns->sources);
    netns->table = link_table_new(common->targets);
    link_table_join(netns->table, &common->last_id, is_new);
    netns->needs_listing = true;
    return netns;
}

/* Says of the events from `first` on that they are this namespace's. */
static void claim_events(const struct netns_reader *netns, struct event_list *events, size_t first)
{
    for (size_t i = first <= events->count ? first : 0; i < events->count; i++)
        if (!events->events[i].netns[0])
            text_copy(events->events[i].netns, sizeof events->events[i].netns, netns->self.name);
}

static void apply_message(struct nlmsghdr *message, void *table)
{
    link_list_apply_message(table, message);
}

static int list_anew(struct netns_reader *netns)
{
    /* Subscribing comes first, so that no change after the listing is missed. */
    int result = netlink_open(&netns->notifications, NETLINK_ROUTE);
    if (result == 0)
        result = netlink_subscribe(&netns->notifications, RTNLGRP_LINK);
    if (result == 0)
        result = netlink_open(&netns->requests, NETLINK_ROUTE);
    if (result)
        return result;
    struct ifinfomsg header = {.ifi_family = AF_UNSPEC};
    const struct netlink_request request = {RTM_GETLINK, NLM_F_DUMP, &header, sizeof header};
    link_table_begin_listing(netns->table);
    result = netlink_ask(&netns->requests, &request, apply_message, netns->table);
    link_table_end_listing(netns->table, result == 0);
    return result;
}

/* False if it is read from outside. */
static bool enter(const struct netns_reader *netns)
{
    return netns->descriptor >= 0 && setns(netns->descriptor, CLONE_NEWNET) == 0;
}

static void follow_links(struct netns_reader *netns, struct netns_common *common)
{
    bool has_lost = netns->notifications.socket &&
                    netlink_drain(&netns->notifications, apply_message, netns->table);
    int result = netns->needs_listing || has_lost ? list_anew(netns) : 0;
    netns->needs_listing = result != 0;

    pthread_mutex_lock(&common->lock);
    size_t first = common->events.count;
    if (has_lost)
        event_add(&common->events, EVENT_OVERFLOW, NULL,
                  "link changes came too fast and some were lost; listing the links again")
            ->is_gap = true;
    if (netns->is_published)
        link_table_forget_removed(netns->table);
    netns->is_published = false;
    struct device_list *links = link_table_snapshot(netns->table, &common->events);
    claim_events(netns, &common->events, first);
    /* Without its links, it has not been read whole. */
    bool is_whole = result == 0 || links->count;
    netns->far_is_stale |= links != netns->links;
    common->version += links != netns->links || netns->self.up != is_whole;
    netns->self.up = is_whole;
    device_list_unref(netns->links);
    netns->links = links;
    pthread_mutex_unlock(&common->lock);
}

void netns_reader_list_links(struct netns_reader *netns, struct netns_common *common)
{
    if (common->watches_links && enter(netns))
        follow_links(netns, common);
}

/* A virtual link has nothing for the other sources, and each would cost every namespace a socket.
 */
static bool suits(const struct source *source, const struct device *device)
{
    enum source_role role = source_role_of(source->name);
    if (role == SOURCE_ROLE_LINK || role == SOURCE_ROLE_QDISC)
        return true;
    if (role == SOURCE_ROLE_DRIVER || source->is_needed)
        return strcmp(device->kind, "loopback") != 0;
    /* Interrupts and hardware are found through /sys, which shows another namespace's devices. */
    return role != SOURCE_ROLE_INTERRUPTS && !source->is_needed &&
           !device_counts_in_software(device);
}

static void add_collectors(struct netns_reader *netns, struct netns_source *own,
                           const struct source *source, uint32_t order)
{
    struct collector **end = &own->collectors;
    while (*end)
        end = &(*end)->next;
    if (source->scope == SCOPE_NAMESPACE && !own->collectors) {
        *end = collector_new(source, order, NULL);
        (*end)->device_id = netns->self.id;
        (*end)->starts_at_zero = netns->self.starts_at_zero && !source->has_host_counters;
    }
    for (size_t i = 0; source->scope == SCOPE_DEVICE && i < netns->links->count; i++) {
        const struct device *device = &netns->links->devices[i];
        if (device->id <= own->last_device_id)
            continue;
        own->last_device_id = device->id;
        if ((device->is_removed && !source->reads_removed) || !suits(source, device))
            continue;
        *end = collector_new(source, order, device);
        end = &(*end)->next;
    }
}

/* False if the collector's link has gone. `*device` is NULL for the namespace itself. */
static bool find_device(const struct netns_reader *netns, const struct collector *collector,
                        const struct device **device)
{
    *device = device_list_find(netns->links, collector->device_id);
    return *device ? !(*device)->is_removed || collector->source->reads_removed
                   : collector->device_id == netns->self.id;
}

static bool is_sign(const struct source *source)
{
    enum source_role role = source_role_of(source->name);
    return role == SOURCE_ROLE_LINK || role == SOURCE_ROLE_QDISC || role == SOURCE_ROLE_PROTOCOLS;
}

/* A packet that any of the stack's sources counts also moves a link, a qdisc or snmp. */
static bool may_rest(const struct netns_reader *netns, const struct netns_source *own,
                     const struct source *source, const struct read_request *round)
{
    int64_t period = source->least_period;
    if (source->scope == SCOPE_NAMESPACE && !is_sign(source) && netns->has_read_stack &&
        netns->signs == netns->last_signs && !netns->links->unwatched && period < IDLE_PERIOD)
        period = IDLE_PERIOD;
    return period > round->interval && own->shared && !round->cut && !round->is_last &&
           clock_monotonic() + round->interval / 2 < own->read_at + period;
}

static void note_signs(struct netns_reader *netns, const struct collector *collector,
                       const struct collector_reader *reader)
{
    if (reader->status != SOURCE_OK || !is_sign(collector->source))
        return;
    for (size_t i = 0; i < collector->layout->count; i++)
        netns->signs = hash_number(netns->signs, reader->readings[i].value);
    netns->has_read_stack |= collector->source->scope == SCOPE_NAMESPACE;
}

/* Called and returns with the lock held. */
static bool has_become_needed(struct netns_reader *netns, struct netns_common *common, size_t at,
                              const struct source_paths *paths, const struct read_request *round)
{
    struct netns_source *own = &netns->sources[at];
    int64_t now = clock_monotonic();
    if (own->read_at && now < own->read_at + IDLE_PERIOD && !round->cut && !round->is_last)
        return false;
    const struct source *source = common->sources[at];
    own->read_at = now;
    pthread_mutex_unlock(&common->lock);
    bool is_needed = source->is_needed(paths, netns->links);
    pthread_mutex_lock(&common->lock);
    return is_needed;
}

/* Called and returns with the lock held. */
static void read_source(struct netns_reader *netns, struct netns_common *common, size_t at,
                        const struct read_request *round)
{
    const struct source *source = common->sources[at];
    struct netns_source *own = &netns->sources[at];
    struct collector_reader *reader = &common->readers[at];
    const struct source_paths paths = {netns->proc.text, SYSTEM_PATHS.sys};
    if (source->is_needed && !own->shared && !has_become_needed(netns, common, at, &paths, round))
        return;
    uint32_t last_device_id = own->last_device_id;
    add_collectors(netns, own, source, (uint32_t)at);
    bool rests = last_device_id == own->last_device_id && may_rest(netns, own, source, round);
    for (struct collector *collector = own->collectors; rests && collector;
         collector = collector->next)
        collector_hold(collector);
    if (rests || !own->collectors)
        return;
    pthread_mutex_unlock(&common->lock);
    own->read_at = clock_monotonic();
    if (!own->shared) {
        struct error told_by_its_readings;
        own->shared = source->open(&paths);
        if (source->attach)
            (void)source->attach(own->shared, NULL, &told_by_its_readings);
    }
    if (source->prepare)
        source->prepare(own->shared, netns->links);
    reader->shared = own->shared;
    reader->call.is_for_mark = round->cut || round->is_last;
    pthread_mutex_lock(&common->lock);
    for (struct collector **link = &own->collectors; *link;) {
        struct collector *collector = *link;
        const struct device *device;
        if (!find_device(netns, collector, &device)) {
            *link = collector->next;
            collector_free(collector);
            continue;
        }
        link = &collector->next;
        if (collector->has_ended)
            continue;
        pthread_mutex_unlock(&common->lock);
        collector_read(collector, reader, device);
        note_signs(netns, collector, reader);
        pthread_mutex_lock(&common->lock);
        size_t first = common->events.count;
        collector_absorb(collector, reader, round,
                         (struct collector_changes){&common->events, NULL});
        claim_events(netns, &common->events, first);
    }
}

static bool is_readable(const struct source *source, bool is_inside)
{
    if (!source || source->scope == SCOPE_HOST || source->needs_target || source->discover)
        return false;
    return is_inside || source_role_of(source->name) == SOURCE_ROLE_PROTOCOLS;
}

void netns_reader_read(struct netns_reader *netns, struct netns_common *common,
                       const struct read_request *round)
{
    bool is_inside = enter(netns);
    /* The thread is still in some other namespace, whose counts must not pass for this one's. */
    if (!netns->proc.text[0] || is_inside != (netns->descriptor >= 0))
        return;
    if (is_inside && common->watches_links)
        follow_links(netns, common);
    polled_files_begin_visit();
    netns->last_signs = netns->signs;
    netns->signs = 0;
    netns->has_read_stack = false;
    pthread_mutex_lock(&common->lock);
    for (size_t at = 0; at < common->source_count; at++)
        if (is_readable(common->sources[at], is_inside))
            read_source(netns, common, at, round);
    pthread_mutex_unlock(&common->lock);
}

void netns_reader_close(struct netns_reader *netns, const struct netns_common *common)
{
    for (size_t at = 0; at < common->source_count; at++) {
        if (netns->sources[at].shared)
            common->sources[at]->close(netns->sources[at].shared);
        netns->sources[at].shared = NULL;
    }
    netlink_close(&netns->requests);
    netlink_close(&netns->notifications);
    if (netns->descriptor >= 0)
        close(netns->descriptor);
    netns->descriptor = -1;
}

void netns_reader_free(struct netns_reader *netns, const struct netns_common *common)
{
    netns_reader_close(netns, common);
    for (size_t at = 0; at < common->source_count; at++) {
        for (struct collector *next, *one = netns->sources[at].collectors; one; one = next) {
            next = one->next;
            collector_free(one);
        }
    }
    link_table_free(netns->table);
    device_list_unref(netns->links);
    free(netns->sources);
    free(netns->far);
    free(netns);
}

/* It was read once more after its last process had left, so nothing is missing from these. */
static struct frame_entry publish_last(struct collector *collector, const struct device *device,
                                       struct event_list *events)
{
    if (!collector->answered)
        collector_hold(collector);
    struct frame_entry entry = collector_publish_own(collector, device, "", events);
    struct stat_set *set = entry.block->set;
    for (size_t i = 0; set && !block_is_failing(entry.block) && i < set->layout->count; i++)
        stat_set_edit(set, i)->flags |= STAT_FINAL;
    return entry;
}

void netns_reader_publish(struct netns_reader *netns, struct netns_common *common,
                          struct worker_result *result)
{
    size_t first = common->events.count;
    for (size_t at = 0; at < common->source_count; at++) {
        for (struct collector *one = netns->sources[at].collectors; one; one = one->next) {
            const struct device *device;
            if (find_device(netns, one, &device))
                *APPEND(result->entries, result->count, result->capacity) =
                    netns->self.is_removed && !one->has_ended
                        ? publish_last(one, device, &common->events)
                        : collector_publish(one, device, "", &common->events);
        }
    }
    claim_events(netns, &common->events, first);
    netns->is_published = true;
}
