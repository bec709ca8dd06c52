/* A frame is all that was measured in one interval. Everything shown is derived from frames. */
#ifndef FRAME_FRAME_H
#define FRAME_FRAME_H

#include "frame/burst.h"
#include "frame/device.h"
#include "frame/event.h"
#include "frame/items.h"
#include "frame/remarks.h"
#include "frame/source_role.h"
#include "stats/meter.h"

enum { MARK_NAME_SIZE = 32 };

enum source_scope { SCOPE_DEVICE, SCOPE_NAMESPACE, SCOPE_HOST };
enum source_state { STATE_OK, STATE_UNSUPPORTED, STATE_STALE, STATE_FAILED };

/* The device id of what belongs to the namespace or the host; it sorts last. */
#define NO_DEVICE UINT32_MAX

/*
 * What one source gave for one device. Immutable and shared. One that tells of no change may be in
 * many frames in a row, so a consumer that has seen it can skip it. One without stats may serve
 * many devices.
 */
struct source_block {
    atomic_uint references;
    uint32_t source_order;
    const char *source; /* static */
    enum source_scope scope;
    enum source_state state;
    struct source_remarks *remarks;
    struct stat_set *set;    /* owned; NULL until there has been a reading */
    struct item_list *items; /* owned, or NULL: what they grew by since the block before */
};

/* A block's place in one frame. */
struct frame_entry {
    struct source_block *block;
    struct read_window window; /* of the latest reading */
    /* Samples in which nothing moved, beyond the set's own: one more zero for each known rate. */
    uint32_t idle_samples;
    uint32_t device_id;
};

/* Of the fast samples, or of the ticks while there are none. The counts are since the start. */
struct sampling {
    int64_t period; /* 0 while there are no fast samples */
    uint64_t taken, missed;
    double burst_threshold; /* packets a second; 0 to judge by the recent level */
};

/* Two stats that OWN_COST_SOURCE has beside its spans. */
#define OWN_CPU_STAT "cpu_ns"
#define OWN_MEMORY_STAT "max_rss"

/* The mark that the first frame carries. */
#define START_MARK "start"

enum frame_cause {
    FRAME_TICK,
    FRAME_MARK, /* the first frame is one too */
    FRAME_FINAL,
};

struct frame {
    enum frame_cause cause;
    char mark[MARK_NAME_SIZE];
    int64_t time, wall; /* when the readings were asked for */
    int64_t interval;
    bool is_untimed;      /* `time` and `interval` are stand-ins that only keep frames in order */
    uint64_t ticks_taken; /* since the start */
    struct sampling sampling;
    struct device_list *devices;
    struct frame_entry *entries; /* in order of entry_key() */
    size_t entry_count, entry_capacity;
    struct burst *bursts; /* those that ended in this interval */
    size_t burst_count, burst_capacity;
    struct event_list events;
    struct frame *next; /* for the queue that holds it */
};

static inline uint64_t entry_key(const struct frame_entry *entry)
{
    return (uint64_t)entry->device_id << 32 | entry->block->source_order;
}

/* Of two frames: they are of one device and source, and nothing changed. */
static inline bool entry_repeats(const struct frame_entry *entry, const struct frame_entry *earlier)
{
    return entry->block == earlier->block && entry->device_id == earlier->device_id;
}

/* Not working now, but it may at any time. */
static inline bool block_is_failing(const struct source_block *block)
{
    return block->state == STATE_STALE || block->state == STATE_FAILED;
}

/* With remarks of its own, to be filled in. */
struct source_block *block_new(void);
struct source_block *block_new_with_remarks(struct source_remarks *remarks);
struct source_block *block_ref(struct source_block *block);
void block_unref(struct source_block *block);
/* Takes over the reference to the entry's block. */
void frame_add(struct frame *frame, struct frame_entry entry);
/* Makes it as new, but keeps its memory. */
void frame_clear(struct frame *frame);
void frame_free(struct frame *frame);

const char *source_scope_name(enum source_scope scope);
const char *source_state_name(enum source_state state);

#endif
