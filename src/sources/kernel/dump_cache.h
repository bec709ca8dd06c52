/* What netlink said of many devices in one round, sorted for each device to find its own part. */
#ifndef SOURCES_KERNEL_DUMP_CACHE_H
#define SOURCES_KERNEL_DUMP_CACHE_H

#include "sources/api/listing.h"

enum { REPLY_KIND_SIZE = 16 };

/* One object of a device, such as a queue or a qdisc. */
struct reply_row {
    int ifindex;
    uint32_t arrival; /* keeps equal rows in order while they are sorted */
    uint64_t key;
    char kind[REPLY_KIND_SIZE];
    struct numbers numbers;
};

struct reply_rows {
    const struct reply_row *list;
    size_t count;
};

/* All zeros is an empty one. */
struct dump_cache {
    struct reply_row *rows;
    size_t count, capacity;
    struct read_window window;
    int error;

    bool asks_all; /* this time, ask even the devices that had nothing */
    int64_t discover_at;
    uint64_t devices_hash;
    size_t devices_served;
};

/* Adds rows, and returns 0 or -errno. */
typedef int dump_cache_filler(void *source, const struct device_list *devices);

/*
 * Fills it anew. While no watched device has a row, the kernel is left alone until the
 * caller `has_changes`, a link changes, or RECHECK_PERIOD has passed.
 */
void dump_cache_refresh(struct dump_cache *cache, const struct device_list *devices,
                        bool has_changes, dump_cache_filler *fill, void *source);
void dump_cache_free(struct dump_cache *cache);

/* The row lasts until the next is added. */
struct reply_row *dump_cache_add(struct dump_cache *cache, int ifindex, uint64_t key);
/*
 * Rows of one device and key become one, in which later numbers win: a dump may repeat itself, and
 * two may be joined.
 */
void dump_cache_sort(struct dump_cache *cache);

/* A device's rows, in order of key: all of them, or those with keys from `first` to `last`. */
struct reply_rows dump_cache_of(const struct dump_cache *cache, int ifindex);
struct reply_rows dump_cache_between(const struct dump_cache *cache, int ifindex, uint64_t first,
                                     uint64_t last);

#endif
