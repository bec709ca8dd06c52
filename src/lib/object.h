/*
 * The live objects. The tree's lock guards what the file describes, and an object's lock its marks
 * and hi-wmarks. Adding a shard or a span takes both, the tree's first, so reading needs only the
 * object's. Values and a shard's own fields have no lock.
 */
#ifndef LIB_OBJECT_H
#define LIB_OBJECT_H

#include <pthread.h>

#include "lib/schema.h"
#include "lib/value_arena.h"
#include "stats/baseline.h"

struct object_tree {
    pthread_mutex_t lock;
    int cancel_state; /* of the thread that holds the lock, from before it did */
    struct value_arena arena;
    struct nicstat_object *root;
    uint64_t last_serial;
};

struct property {
    struct property *next;
    char *key, *value;
};

/* One shard's part of a span. */
struct timer {
    struct timer *next_of_span;
    struct timed_span *span;
    uint64_t *values;
    /* For the shard's thread alone. */
    struct timer *parent, *children, *sibling;
    uint64_t begun;
};

struct timed_span {
    struct timed_span *next; /* each is followed by those inside it */
    struct timer *timers;
    const char *name; /* the end of its path */
    char path[];
};

/* Also serves as an object's shared set. It is allocated on lines of its own. */
struct nicstat_shard {
    struct nicstat_shard_head_ head;
    struct nicstat_object *object;
    struct nicstat_shard *next;
    struct shard_owner *owner;
    char suffix[sizeof "@4294967295"];
    /* For its thread alone. */
    struct timer top, *running;
    unsigned untimed; /* spans that are open inside one that failed to begin, with it */
    bool is_full;
    uint64_t *spare; /* what is left of the line that its last timer is on */
    size_t spare_count;
};

struct object_mark {
    struct stat_baseline *baseline;
    uint64_t *peaks; /* of each hi-wmark since */
};

/* An object's records, kept so that a change to another need not encode or write them again. */
struct description {
    char *bytes; /* NULL until it is needed */
    size_t size, offset;
    bool is_written; /* at that offset among the file's records */
};

struct nicstat_object {
    struct object_tree *tree;
    /* `next` runs through the tree from the root, each followed by those below it. */
    struct nicstat_object *parent, *next;
    struct description description;
    uint64_t serial;
    char path[FORMAT_LONGEST_PATH + 1];
    const char *name; /* the end of its path */
    char *category;
    struct property *properties;

    pthread_mutex_t lock;
    struct nicstat_schema *schema;
    struct nicstat_shard *shards;
    bool is_shared;
    struct timed_span *spans;
    struct stat_layout *with_spans; /* NULL until it is needed */

    size_t hiwmark_count;
    int32_t *hiwmark_ids;
    uint64_t *hiwmarks; /* in the arena: the peaks of NICSTAT_TOTAL */
    struct object_mark marks[NICSTAT_LAST_MARK + 1];

    struct ixy_device *device;
    void (*read_stats)(struct ixy_device *, struct device_stats *);
};

/* A thread cancelled in a write to the file would keep the lock. */
static inline void tree_lock(struct object_tree *tree)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_mutex_lock(&tree->lock);
    tree->cancel_state = state;
}

static inline void tree_unlock(struct object_tree *tree)
{
    int state = tree->cancel_state;
    pthread_mutex_unlock(&tree->lock);
    pthread_setcancelstate(state, &state);
}

static inline void object_lock(struct nicstat_object *object)
{
    pthread_mutex_lock(&object->lock);
}

static inline void object_unlock(struct nicstat_object *object)
{
    pthread_mutex_unlock(&object->lock);
}

/* Gives a value its name for plain readers. */
void object_name_value(const struct nicstat_object *object, const uint64_t *value, const char *stat,
                       const char *suffix);

#endif
