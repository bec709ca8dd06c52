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
static bool fill_once(struct dump_cache *cache, const struct device_list *devices,
                      dump_cache_filler *fill, void *source)
{
    size_t served_before = cache->devices_served;
    cache->count = cache->devices_served = 0;
    cache->window.begun = clock_monotonic();
    cache->error = fill(source, devices);
    cache->window.ended = clock_monotonic();
    dump_cache_sort(cache);
    for (size_t i = 0; i < devices->count; i++)
        cache->devices_served += dump_cache_of(cache, devices->devices[i].ifindex).count > 0;
    /* A dump can pass over a device without saying so, when another is deleted meanwhile. */
    return cache->error != -EINTR && cache->devices_served >= served_before;
}

void dump_cache_refresh(struct dump_cache *cache, const struct device_list *devices,
                        bool has_changes, dump_cache_filler *fill, void *source)
{
    int64_t now = clock_monotonic();
    uint64_t devices_hash = hash_devices(devices);
    bool failed = cache->error && cache->error != -EOPNOTSUPP;
    cache->asks_all =
        has_changes || failed || devices_hash != cache->devices_hash || now >= cache->discover_at;
    cache->devices_hash = devices_hash;
    cache->window = (struct read_window){now, now};
    if (devices->count == 0 || (!cache->asks_all && cache->devices_served == 0))
        return;
    if (cache->asks_all)
        cache->discover_at = now + RECHECK_PERIOD;
    if (!fill_once(cache, devices, fill, source))
        (void)fill_once(cache, devices, fill, source);
    /* What it did bring is true, and the rest is absent until the next round. */
    if (cache->error == -EINTR) {
        cache->error = 0;
        cache->discover_at = now;
    }
}

void dump_cache_free(struct dump_cache *cache)
{
    free(cache->rows);
    *cache = (struct dump_cache){0};
}

struct reply_row *dump_cache_add(struct dump_cache *cache, int ifindex, uint64_t key)
{
    struct reply_row *row = APPEND(cache->rows, cache->count, cache->capacity);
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
    const struct reply_row *left = a;
    const struct reply_row *right = b;
    int order = compare_to(left, right->ifindex, right->key);
    return order ? order : (left->arrival > right->arrival) - (left->arrival < right->arrival);
}

void dump_cache_sort(struct dump_cache *cache)
{
    if (cache->count < 2)
        return;
    bool is_sorted = true;
    for (size_t i = 0; i < cache->count; i++) {
        cache->rows[i].arrival = (uint32_t)i;
        is_sorted &= i == 0 || compare_rows(&cache->rows[i - 1], &cache->rows[i]) < 0;
    }
    /* qsort() may allocate. */
    if (!is_sorted)
        qsort(cache->rows, cache->count, sizeof *cache->rows, compare_rows);
    struct reply_row *kept = cache->rows;
    for (const struct reply_row *row = kept + 1; row < cache->rows + cache->count; row++) {
        if (compare_to(kept, row->ifindex, row->key) != 0) {
            if (++kept != row)
                *kept = *row;
            continue;
        }
        for (size_t at = 0; at < MAX_FIELDS; at++)
            if (numbers_has(&row->numbers, at))
                numbers_set(&kept->numbers, at, row->numbers.values[at]);
    }
    cache->count = (size_t)(kept - cache->rows) + 1;
}

struct reply_rows dump_cache_of(const struct dump_cache *cache, int ifindex)
{
    return dump_cache_between(cache, ifindex, 0, UINT64_MAX);
}

struct reply_rows dump_cache_between(const struct dump_cache *cache, int ifindex, uint64_t first,
                                     uint64_t last)
{
    size_t low = 0;
    for (size_t high = cache->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_to(&cache->rows[middle], ifindex, first) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < cache->count && compare_to(&cache->rows[end], ifindex, last) <= 0)
        end++;
    return (struct reply_rows){end > low ? cache->rows + low : NULL, end - low};
}
