/* A layout is the ordered declaration of a stat set. Once shared it never changes. */
#ifndef STATS_LAYOUT_H
#define STATS_LAYOUT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stats/histogram.h"

/* A label that does not apply, or no stat. */
enum { STAT_NONE = -1 };

enum stat_kind {
    STAT_COUNTER,
    STAT_GAUGE,
    STAT_HIWMARK,
    STAT_MIN,
    STAT_MAX,
    STAT_HISTOGRAM, /* one bucket: a histogram is a run of these under one name */
};

enum stat_unit { STAT_UNIT_COUNT, STAT_UNIT_PACKETS, STAT_UNIT_BYTES, STAT_UNIT_EVENTS };
enum stat_dir { STAT_NO_DIR, STAT_RX, STAT_TX };
enum stat_trouble { STAT_NO_TROUBLE, STAT_DROP, STAT_ERROR };

/* How much of the traffic (or of the drops) of its device or queue a counter covers. */
enum stat_coverage {
    STAT_COVERS_SOME,
    STAT_COVERS_XDP_PATH,
    STAT_COVERS_ONE_CAST, /* unicast, multicast or broadcast: the three add up to all */
    STAT_COVERS_ALL,
};

/* Whether a byte counter includes the frame check sequence. */
enum stat_fcs { STAT_FCS_UNKNOWN, STAT_FCS_EXCLUDED, STAT_FCS_INCLUDED };

/* What a driver is known to do about refreshing a counter, short of a period in milliseconds. */
enum { STAT_REFRESH_UNKNOWN = 0, STAT_REFRESH_LIVE = -1, STAT_REFRESH_NOW_AND_THEN = -2 };

/* A counter that may be more seconds behind than this cannot show a burst. */
#define STAT_LONGEST_BURST_DELAY 0.1

/* What a stat holds that stands for counters which have gone. See remainder.h. */
enum stat_remainder {
    STAT_NO_REMAINDER,
    STAT_SUM_OF_INSTANCES,
    STAT_SUM_OF_QUEUES,
    STAT_LARGEST_OF_NAMES
};

struct stat_bucket {
    bool present;
    uint64_t low, high; /* inclusive; a high of UINT64_MAX is open-ended */
};

struct stat_decl {
    /* The identity, which totals and baselines follow from one layout to the next. */
    const char *name;
    const char *instance; /* or NULL */
    enum stat_dir dir;
    int32_t queue, cpu, priority;
    struct stat_bucket bucket;
    enum stat_remainder remainder;
    uint32_t generation; /* tells it from an earlier one of its identity that the meter let go */
    uint64_t id;         /* a hash of the identity, set by the layout */

    enum stat_kind kind;
    enum stat_unit unit;
    enum stat_trouble trouble;
    enum stat_coverage coverage;
    enum stat_fcs fcs;
    uint8_t width;     /* in bits; below 64 the counter may wrap */
    bool sign_extends; /* a level that is signed within its width */
    bool zero_is_no_value;
    bool clear_on_read;
    int16_t refresh_ms;  /* for the meter: a period, or one of STAT_REFRESH_* */
    bool created_on_use; /* listed only once it has counted, so a newcomer began at zero */
    bool is_total;       /* made from its shards, not read; set by the layout */
    bool repeats_total;  /* the only shard so far: counted, but no row of its own */
    int32_t shard_of;    /* the earlier stat that totals this one */
    int32_t watches;     /* a hi-wmark's earlier gauge, or the counter whose rate it follows */
    int32_t packets;     /* for a byte counter, the counter of the same packets */
    int32_t part_of;     /* a counter of this layout that counts all that this one does */
    uint64_t no_value;   /* unless 0, what the device answers when it has no such figure */
    const char *meaning; /* static text, or NULL */
};

struct stat_layout {
    atomic_uint references;
    size_t count, capacity;
    struct stat_decl *stats;
    int32_t *slots; /* two hash tables of 2 * capacity indices into stats: by identity, by name */
};

/* A 64-bit stat with no labels. */
struct stat_decl stat_declare(const char *name, enum stat_kind kind, enum stat_unit unit);

/* Counters and histogram buckets accumulate; the other kinds hold a signed level. */
static inline bool stat_accumulates(enum stat_kind kind)
{
    return kind == STAT_COUNTER || kind == STAT_HISTOGRAM;
}

struct stat_layout *stat_layout_new(void);
struct stat_layout *stat_layout_ref(struct stat_layout *layout);
void stat_layout_unref(struct stat_layout *layout);

/*
 * These copy the names, and return the index of the first stat added, or -EEXIST for a repeated
 * identity, -EINVAL or -ENOMEM.
 */
int stat_layout_add(struct stat_layout *layout, const struct stat_decl *decl);
/* A repeat is renamed NAME#2, NAME#3 and so on. */
int stat_layout_add_numbered(struct stat_layout *layout, const struct stat_decl *decl);
/* Adds each stat of the child as PREFIX.NAME. */
int stat_layout_nest(struct stat_layout *layout, const char *prefix,
                     const struct stat_layout *child);

/* The index of the stat with the identity and kind of `like`, or STAT_NONE. */
int stat_layout_find(const struct stat_layout *layout, const struct stat_decl *like);
/* The first stat of that name whatever its labels, or STAT_NONE. */
int stat_layout_find_name(const struct stat_layout *layout, const char *name);
bool stat_layout_equal(const struct stat_layout *a, const struct stat_layout *b);

/* The words that reports and filters use; NULL where there is no direction or no trouble. */
const char *stat_kind_name(enum stat_kind kind);
const char *stat_unit_name(enum stat_unit unit);
const char *stat_dir_name(enum stat_dir dir);
const char *stat_trouble_name(enum stat_trouble trouble);

#endif
