#include "sources/kernel/dump_cache.h"

#include <errno.h>
#include <stdlib.h>

#include "sources/api/layout_hash.h"
#include "util/alloc.h"

static uint64_t hash_devices(const struct device_list *devices)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->devices[i];
        hash = layout_hash_add_number(hash, (uint64_t)device->id << 32 | device->revision);
    }
    return hash;
}

/* False if rows may be missing. */
static bool fill_once(struct dump_cache *replies, const struct device_list *devices,
                      dump_cache_filler *fill, void *source)
{
    size_t served_before = replies->devices_served;
    replies->count = replies->devices_served = 0;
    replies->window.begun = clock_monotonic();
    replies->error = fill(source, devices);
    replies->window.ended = clock_monotonic();
    dump_cache_sort(replies);
    for (size_t i = 0; i < devices->count; i++)
        replies->devices_served += dump_cache_of(replies, devices->devices[i].ifindex).count > 0;
    /* A dump can pass over a device without saying so, when another is deleted meanwhile. */
    return replies->error != -EINTR && replies->devices_served >= served_before;
}

void dump_cache_refresh(struct dump_cache *replies, const struct device_list *devices, bool changes,
                        dump_cache_filler *fill, void *source)
{
    int64_t now = clock_monotonic();
    uint64_t devices_hash = hash_devices(devices);
    bool failed = replies->error && replies->error != -EOPNOTSUPP;
    replies->asks_all =
        changes || failed || devices_hash != replies->devices_hash || now >= replies->discover_at;
    replies->devices_hash = devices_hash;
    replies->window = (struct read_window){0};
    if (devices->count == 0 || (!replies->asks_all && replies->devices_served == 0))
        return;
    if (replies->asks_all)
        replies->discover_at = now + RECHECK_PERIOD;
    if (!fill_once(replies, devices, fill, source))
        (void)fill_once(replies, devices, fill, source);
    /* What it did bring is true, and the rest is absent until the next round. */
    if (replies->error == -EINTR) {
        replies->error = 0;
        replies->discover_at = now;
    }
}

void dump_cache_free(struct dump_cache *replies)
{
    free(replies->rows);
    free(replies->room.data);
    *replies = (struct dump_cache){0};
}

struct reply_row *dump_cache_add(struct dump_cache *replies, int ifindex, uint64_t key)
{
    struct reply_row *row = APPEND(replies->rows, replies->count, replies->capacity);
    row->ifindex = ifindex;
    row->key = key;
    return row;
}

static int compare_to(const struct reply_row *row, int ifindex, uint64_t key)
{
    if (row->ifindex != ifindex)
        return row->ifindex < ifindex ? -1 : 1;
    return (row->key > key) - (row->key < key);
}

static int compare_rows(const void *a, const void *b)
{
    const struct reply_row *right = b;
    return compare_to(a, right->ifindex, right->key);
}

void dump_cache_sort(struct dump_cache *replies)
{
    if (replies->count < 2)
        return;
    merge_sort(replies->rows, replies->count, sizeof *replies->rows, compare_rows, &replies->room);
    struct reply_row *kept = replies->rows;
    for (const struct reply_row *row = kept + 1; row < replies->rows + replies->count; row++) {
        if (compare_rows(kept, row) != 0) {
            if (++kept != row)
                *kept = *row;
            continue;
        }
        for (size_t at = 0; at < MAX_FIELDS; at++)
            if (numbers_has(&row->numbers, at))
                numbers_set(&kept->numbers, at, row->numbers.values[at]);
    }
    replies->count = (size_t)(kept - replies->rows) + 1;
}

struct reply_rows dump_cache_of(const struct dump_cache *replies, int ifindex)
{
    return dump_cache_between(replies, ifindex, 0, UINT64_MAX);
}

struct reply_rows dump_cache_between(const struct dump_cache *replies, int ifindex, uint64_t first,
                                     uint64_t last)
{
    size_t low = 0;
    for (size_t high = replies->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_to(&replies->rows[middle], ifindex, first) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < replies->count && compare_to(&replies->rows[end], ifindex, last) <= 0)
        end++;
    return (struct reply_rows){end > low ? replies->rows + low : NULL, end - low};
}
