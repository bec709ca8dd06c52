/* The `pagepool` source: each page pool of a device, and their totals, from the netdev family. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "sources/kernel/dump_cache.h"
#include "sources/kernel/genl_family.h"
#include "util/alloc.h"
#include "util/format.h"

/* From linux/netdev.h, which older headers lack. */
enum { POOL_GET = 5, POOL_STATS_GET = 9 };
enum { POOL_ID = 1, POOL_IFINDEX, INFLIGHT = 4, INFLIGHT_MEM };
enum { STATS_INFO = 1, FIRST_COUNTER = 8 };

#define EVENTS STAT_NO_DIR, STAT_UNIT_EVENTS

/* By attribute type: the gauges of one reply and the counters of the other do not collide. */
static const struct field fields[] = {
    [INFLIGHT] =
        {"inflight", .kind = STAT_GAUGE,
         .meaning =
             "Pages that the pool holds or has lent: in rings, in sockets or in its caches."},
    {"inflight_mem", STAT_NO_DIR, STAT_UNIT_BYTES, .kind = STAT_GAUGE,
     .meaning = "The memory of the pages in inflight."},
    [FIRST_COUNTER] = {"alloc_fast", EVENTS,
                       .meaning =
                           "Allocations served from the pool's cache, which is the cheap way."},
    {"alloc_slow", EVENTS, .meaning = "Allocations that had to get single pages from the system."},
    {"alloc_slow_high_order", EVENTS,
     .meaning = "Allocations that had to get a larger block from the system."},
    {"alloc_empty", EVENTS,
     .meaning = "Times that no recycled page was waiting, so that the system had to be asked."},
    {"alloc_refill", EVENTS,
     .meaning = "Times that the cache was refilled from the ring of recycled pages."},
    {"alloc_waive", EVENTS,
     .meaning = "Recycled pages given back to the system for being on the wrong NUMA node."},
    {"recycle_cached", EVENTS, .meaning = "Pages that went straight back into the cache."},
    {"recycle_cache_full", EVENTS,
     .meaning = "Pages that found the cache full, and went on to the ring."},
    {"recycle_ring", EVENTS, .meaning = "Pages that went back into the ring."},
    {"recycle_ring_full", EVENTS,
     .meaning = "Pages given back to the system because the ring was full. No packet is lost."},
    {"recycle_released_refcnt", EVENTS,
     .meaning = "Pages that could not be recycled because something else still held them."},
};

struct pagepool_source {
    struct genl_family family;
    struct netlink notifications;
    struct dump_cache replies;
    bool lacks_counters;
};

/* Of the previous reading. */
struct pagepool_state {
    size_t pool_count;
    uint64_t newest_id;
};

static void *pagepool_open(const struct source_paths *paths)
{
    (void)paths;
    struct pagepool_source *source = xcalloc(1, sizeof *source);
    source->family.name = "netdev";
    return source;
}

static void pagepool_close(void *shared)
{
    struct pagepool_source *source = shared;
    genl_family_close(&source->family);
    netlink_close(&source->notifications);
    dump_cache_free(&source->replies);
    free(source);
}

/* A pool that has outlived its device names none, and so is listed under none. */
static void take_numbers(struct dump_cache *replies, struct attr identity, struct attr reply,
                         size_t first, size_t last)
{
    struct numbers pool = {0};
    struct numbers numbers = {0};
    attr_numbers(identity, &pool);
    attr_numbers(reply, &numbers);
    struct reply_row *row =
        dump_cache_add(replies, (int)pool.values[POOL_IFINDEX], pool.values[POOL_ID]);
    for (size_t at = first; at <= last; at++)
        if (numbers_has(&numbers, at))
            numbers_set(&row->numbers, at, numbers.values[at]);
}

static void take_gauges(struct attr reply, void *context)
{
    take_numbers(context, reply, reply, INFLIGHT, INFLIGHT_MEM);
}

static void take_counters(struct attr reply, void *context)
{
    take_numbers(context, attr_find(reply, STATS_INFO), reply, FIRST_COUNTER, COUNT_OF(fields) - 1);
}

static int fill(void *shared, const struct device_list *devices)
{
    (void)devices;
    struct pagepool_source *source = shared;
    struct dump_cache *replies = &source->replies;
    int result =
        genl_family_ask(&source->family, POOL_GET, FAMILY_DUMP, NULL, take_gauges, replies);
    if (result || replies->count == 0 || source->lacks_counters)
        return result;
    result =
        genl_family_ask(&source->family, POOL_STATS_GET, FAMILY_DUMP, NULL, take_counters, replies);
    source->lacks_counters = result == -EOPNOTSUPP;
    return source->lacks_counters ? 0 : result;
}

static void note_change(struct nlmsghdr *message, void *context)
{
    (void)message;
    *(bool *)context = true;
}

/* Listening begins once the kernel has shown a pool. Until then, any round may bring one. */
static bool has_changes(struct pagepool_source *source)
{
    struct netlink *notifications = &source->notifications;
    bool changes = false;
    if (notifications->socket)
        return netlink_drain(notifications, note_change, &changes) < 0 || changes;
    if (source->replies.error)
        return false;
    if (source->family.id && netlink_open(notifications, NETLINK_GENERIC) == 0 &&
        netlink_subscribe_generic(notifications, source->family.name, "page-pool") < 0)
        netlink_close(notifications);
    return true;
}

static void pagepool_prepare(void *shared, const struct device_list *devices)
{
    struct pagepool_source *source = shared;
    dump_cache_refresh(&source->replies, devices, has_changes(source), fill, source);
}

static void list_field(struct listing *listing, size_t at, struct reply_rows pools)
{
    struct stat_decl total = field_declare(fields, at, NULL);
    int32_t total_index = STAT_NONE;
    for (const struct reply_row *pool = pools.list; pool < pools.list + pools.count; pool++) {
        if (!numbers_has(&pool->numbers, at))
            continue;
        if (total_index == STAT_NONE)
            total_index = listing_add(listing, &total, 0);
        const struct short_text id = format_short("%" PRIu64, pool->key);
        struct stat_decl shard = total;
        shard.instance = id.text;
        shard.shard_of = total_index;
        shard.created_on_use = true;
        listing_add(listing, &shard, pool->numbers.values[at]);
    }
}

/* What a pool counted last goes with it. Ids rise, so a new pool cannot hide that one has left. */
static bool lost_a_pool(struct pagepool_state *state, struct reply_rows pools)
{
    size_t kept = 0;
    while (kept < pools.count && pools.list[kept].key <= state->newest_id)
        kept++;
    bool lost = kept < state->pool_count;
    *state =
        (struct pagepool_state){pools.count, pools.count ? pools.list[pools.count - 1].key : 0};
    return lost;
}

static enum source_status pagepool_list(struct source_call *call, struct listing *listing)
{
    const struct pagepool_source *source = call->shared;
    if (source->replies.error)
        return genl_family_failure(call, &source->family, source->replies.error,
                                   "page pool reports");
    call->window = source->replies.window;
    struct reply_rows pools = dump_cache_of(&source->replies, call->device->ifindex);
    call->restarted |= lost_a_pool(call->state, pools);
    if (pools.count == 0)
        return source_call_say(call, SOURCE_OK, "the driver reports no page pools");
    for (size_t at = 0; at < COUNT_OF(fields); at++)
        list_field(listing, at, pools);
    if (source->lacks_counters)
        source_call_say(call, SOURCE_OK, "no counters: the kernel lacks CONFIG_PAGE_POOL_STATS");
    return SOURCE_OK;
}

const struct source pagepool_source = {
    .name = "pagepool",
    .summary = "allocation and recycling in each page pool",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .counted_by_host = true,
    .state_size = sizeof(struct pagepool_state),
    .open = pagepool_open,
    .close = pagepool_close,
    .prepare = pagepool_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = pagepool_list,
};
