/*
 * libnicstat: keep a program's stats, and publish them for `nicstat-tui shm:PATH`.
 *
 *     struct nicstat_schema *schema = nicstat_schema_new();
 *     int packets = nicstat_declare(schema, "rx.packets", NICSTAT_COUNTER, 0);
 *     struct nicstat_object *root = nicstat_open("/dev/shm/mydriver", 0);
 *     struct nicstat_object *port = nicstat_register(root, "port0", "port", schema);
 *
 *     struct nicstat_shard *mine = nicstat_thread_shard(port);     once in each thread
 *     nicstat_add(mine, packets, received);                        in the fast path
 *
 * A function that returns an int fails with -errno, and one that returns a pointer with NULL and
 * errno. Strings are copied. Any thread may use an object at any time until it is unregistered; a
 * schema or a snapshot is not locked. See nicstat(3).
 */
#ifndef NICSTAT_H
#define NICSTAT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct nicstat_schema;   /* an ordered list of declared stats */
struct nicstat_object;   /* a port, a worker or the like: one set of live stats, in a tree */
struct nicstat_shard;    /* one thread's part of an object's stats */
struct nicstat_shared;   /* an object's stats, for all threads at once */
struct nicstat_snapshot; /* a copy of an object's values at one moment */

/* Declaring */

/* No set of labels equals a kind, so swapping the two fails. The file holds the low byte. */
enum nicstat_kind {
    NICSTAT_COUNTER = 0x40000001,  /* add, never a negative amount */
    NICSTAT_GAUGE = 0x40000002,    /* add or set; a signed level, the sum of its shards */
    NICSTAT_MIN = 0x40000003,      /* observe; absent until then */
    NICSTAT_MAX = 0x40000004,      /* observe; absent until then */
    NICSTAT_HIWMARK = 0x40000005,  /* the highest sample of a gauge; see nicstat_sample() */
    NICSTAT_HISTOGRAM = 0x40000006 /* observe, with its first id */
};

/* Labels, at most one of each group. What is left unsaid, a viewer reads from the name. */
enum {
    NICSTAT_RX = 1 << 0,
    NICSTAT_TX = 1 << 1,

    NICSTAT_PACKETS = 1 << 2, /* on a histogram: it counts packets by their size in bytes */
    NICSTAT_BYTES = 1 << 3,
    NICSTAT_EVENTS = 1 << 4,

    NICSTAT_DROP = 1 << 5,
    NICSTAT_ERROR = 1 << 6,

    NICSTAT_ALL = 1 << 7,  /* it counts all the traffic, or drops, of its direction and queue */
    NICSTAT_SOME = 1 << 8, /* it does not */

    NICSTAT_WITH_FCS = 1 << 9, /* its bytes include each frame's check sequence */
    NICSTAT_WITHOUT_FCS = 1 << 10
};

struct nicstat_schema *nicstat_schema_new(void);
void nicstat_schema_free(struct nicstat_schema *schema);

/*
 * Each returns the new stat's id; ids count up from 0. A name is dotted, as in "rx.ring.full", and
 * holds none of / @ [ ]. A repeated one is -EEXIST. The first failure sticks to the schema and
 * fails nicstat_register(), so one check there covers every declaration.
 */
int nicstat_declare(struct nicstat_schema *schema, const char *name, enum nicstat_kind kind,
                    unsigned labels);
int nicstat_declare_hiwmark(struct nicstat_schema *schema, const char *name, int gauge);
/* Takes count + 1 ids: a bucket up to and including each rising bound, and one for the rest. */
int nicstat_declare_histogram(struct nicstat_schema *schema, const char *name, unsigned labels,
                              const uint64_t *bounds, size_t count);
/*
 * Adds the child's stats as PREFIX.NAME or, unless `queues` is 0, as PREFIX[QUEUE].NAME for each
 * queue. A stat's id is then: the result + queue * nicstat_schema_size(child) + its id in the
 * child.
 */
int nicstat_nest(struct nicstat_schema *schema, const char *prefix,
                 const struct nicstat_schema *child, unsigned queues);
int nicstat_schema_size(const struct nicstat_schema *schema);

/* Objects */

/*
 * Returns the root of a tree, which has no name or stats. The tree is published at `path`, best
 * under /dev/shm, unless that is NULL. `slots` is room for values, one for each stat of each shard:
 * at most 65,535, or 0 for 4,095. Fails with EBUSY if a live writer has the file, EEXIST if it is
 * neither empty nor this library's, and ELOOP if it is a symbolic link.
 */
struct nicstat_object *nicstat_open(const char *path, unsigned slots);
/*
 * Frees the whole tree, and does nothing unless given its root. The file stays, with the last
 * values. A tree belongs to the process that opened it: a forked child may only close it, which
 * leaves the parent's file as it is.
 */
void nicstat_close(struct nicstat_object *root);

/* The schema is copied. It and the category may be NULL. The name holds no / or @. */
struct nicstat_object *nicstat_register(struct nicstat_object *parent, const char *name,
                                        const char *category, const struct nicstat_schema *schema);
/* Frees the object, all below it, and their shards. No thread may still be using them. */
void nicstat_unregister(struct nicstat_object *object);
/* A value of NULL removes the property. */
int nicstat_set_property(struct nicstat_object *object, const char *key, const char *value);

/*
 * Updating. An object has either shards or one shared set: whichever is asked for first, after
 * which the other fails with EBUSY. Asking takes a lock, so keep the result. Updates take no lock
 * and make no system call; the id must be of the object's schema, and of a kind that suits.
 */

/* For the calling thread alone. When that exits its counts stay, and a later thread carries on. */
struct nicstat_shard *nicstat_thread_shard(struct nicstat_object *object);
static inline void nicstat_add(struct nicstat_shard *shard, int id, int64_t amount);
static inline void nicstat_set(struct nicstat_shard *shard, int id, int64_t level);
void nicstat_observe(struct nicstat_shard *shard, int id, int64_t value);

/* The same, by relaxed atomic operations. */
struct nicstat_shared *nicstat_shared_stats(struct nicstat_object *object);
void nicstat_shared_add(struct nicstat_shared *shared, int id, int64_t amount);
void nicstat_shared_set(struct nicstat_shared *shared, int id, int64_t level);
void nicstat_shared_observe(struct nicstat_shared *shared, int id, int64_t value);

/* Raises each hi-wmark to its gauge, summed over shards. Takes a lock. Reading samples too. */
void nicstat_sample(struct nicstat_object *object);

/*
 * Timed spans need no declaration, and nest within a shard: "rx" begun inside "poll" is the stats
 * span.count[poll/rx], span.ns[poll/rx] and span.max_ns[poll/rx]. The first use of a path takes a
 * lock and may fail. Every begin needs its end, even so.
 */

/* Off at first, when begin and end cost a branch. The shard's thread switches it, between spans. */
void nicstat_time_spans(struct nicstat_shard *shard, int on);
static inline int nicstat_begin(struct nicstat_shard *shard, const char *name);
static inline void nicstat_end(struct nicstat_shard *shard);

/* Reading. Nothing here changes a count that a viewer sees. */

enum { NICSTAT_TOTAL = 0, NICSTAT_LAST_MARK = 15 };

/*
 * From now, this mark (1 to NICSTAT_LAST_MARK) counts from zero and has hi-wmarks of its own. It
 * does not restart a min, a max or span.max_ns.
 */
int nicstat_mark(struct nicstat_object *object, int mark);
/* Moves NICSTAT_TOTAL and every mark to now, and forgets each min and max. Gauges stay. */
int nicstat_reset(struct nicstat_object *object);
/* `since` is a mark or NICSTAT_TOTAL. */
struct nicstat_snapshot *nicstat_read(struct nicstat_object *object, int since);

struct nicstat_snapshot *nicstat_copy(const struct nicstat_snapshot *snapshot);
/* Of snapshots with the same schema. A sum adds gauges and hi-wmarks. */
struct nicstat_snapshot *nicstat_sum(struct nicstat_snapshot *const *parts, size_t count);
/* An aggregate takes the mean of gauges and the highest of hi-wmarks. */
struct nicstat_snapshot *nicstat_aggregate(struct nicstat_snapshot *const *parts, size_t count);
void nicstat_snapshot_free(struct nicstat_snapshot *snapshot);

/* Lists by id, then the spans, then NULL. A bucket is NAME[2-3] or NAME[4+]. `kind` may be NULL. */
const char *nicstat_name(const struct nicstat_snapshot *snapshot, int id, enum nicstat_kind *kind);
/* -ENOENT for an unknown name, -ENODATA while it is absent. Cast a count to uint64_t. */
int nicstat_get(const struct nicstat_snapshot *snapshot, const char *name, int64_t *value);

enum nicstat_format { NICSTAT_TEXT = 1, NICSTAT_JSON = 2 };

int nicstat_print(const struct nicstat_snapshot *snapshot, enum nicstat_format format, FILE *out);

/*
 * An ixy-style device, whose read_stats() adds what its clear-on-read registers hold to
 *     struct device_stats { struct ixy_device *device; size_t rx_pkts, tx_pkts, rx_bytes, tx_bytes;
 * }
 */
struct ixy_device;
struct device_stats;

/* An object with rx.packets, tx.packets, rx.bytes and tx.bytes. What was pending is discarded. */
struct nicstat_object *
nicstat_ixy_register(struct nicstat_object *parent, const char *name, struct ixy_device *device,
                     void (*read_stats)(struct ixy_device *, struct device_stats *));
/* Calls read_stats() and adds to the totals. Nothing else may call it. */
int nicstat_ixy_poll(struct nicstat_object *object);

/* The rest is how the inline functions work. Do not use it. */

struct nicstat_shard_head_ {
    uint64_t *values;
    int timing;
};

int nicstat_begin_(struct nicstat_shard *shard, const char *name);
void nicstat_end_(struct nicstat_shard *shard);

#ifdef __cplusplus
#define NICSTAT_HEAD_(shard) reinterpret_cast<nicstat_shard_head_ *>(shard)
#define NICSTAT_BITS_(number) static_cast<uint64_t>(number)
#else
#define NICSTAT_HEAD_(shard) ((struct nicstat_shard_head_ *)(void *)(shard))
#define NICSTAT_BITS_(number) ((uint64_t)(number))
#endif

static inline void nicstat_add(struct nicstat_shard *shard, int id, int64_t amount)
{
    uint64_t *value = NICSTAT_HEAD_(shard)->values + id;
    __atomic_store_n(value, __atomic_load_n(value, __ATOMIC_RELAXED) + NICSTAT_BITS_(amount),
                     __ATOMIC_RELAXED);
}

static inline void nicstat_set(struct nicstat_shard *shard, int id, int64_t level)
{
    __atomic_store_n(NICSTAT_HEAD_(shard)->values + id, NICSTAT_BITS_(level), __ATOMIC_RELAXED);
}

static inline int nicstat_begin(struct nicstat_shard *shard, const char *name)
{
    return __builtin_expect(NICSTAT_HEAD_(shard)->timing, 0) ? nicstat_begin_(shard, name) : 0;
}

static inline void nicstat_end(struct nicstat_shard *shard)
{
    if (__builtin_expect(NICSTAT_HEAD_(shard)->timing, 0))
        nicstat_end_(shard);
}

#undef NICSTAT_HEAD_
#undef NICSTAT_BITS_

#ifdef __cplusplus
}
#endif

#endif
