/* The qdiscs that there are, and those that ended since the last round, from dumps and changes. */
#ifndef SOURCES_RTNL_QDISC_TABLE_H
#define SOURCES_RTNL_QDISC_TABLE_H

#include <string.h>

#include "sources/kernel/dump_cache.h"
#include "sources/rtnl/qdisc_delay.h"

/* For a kind in an array of its own, and a literal: this compares a number or two. */
#define IS_KIND(kind, literal) (memcmp(kind, literal, sizeof(literal)) == 0)

enum {
    PACKETS,
    BYTES,
    DROPS,
    OVERLIMITS,
    REQUEUES,
    QLEN,
    BACKLOG,
    QLEN_LIMIT,
    BACKLOG_LIMIT,
    RATE_LIMIT,
    QDISC_FIELDS
};
enum { QDISC_COUNTERS = QLEN, ALL_QDISC_COUNTERS = (1 << QDISC_COUNTERS) - 1 };

enum qdisc_state {
    QDISC_LIVE,
    QDISC_DELETED, /* all that it is known to have counted is in `carried` */
    QDISC_MISSING, /* it is in no dump, and nothing told its last counts */
};

/* All the qdiscs of one kind, handle and place in this round: a live one and its predecessors. */
struct qdisc {
    int ifindex;
    uint32_t parent, handle;
    char kind[REPLY_KIND_SIZE];
    enum qdisc_state state;
    uint64_t values[QDISC_FIELDS];
    uint64_t carried[QDISC_COUNTERS]; /* the last counts of what was deleted */
    uint64_t purged;                  /* packets that were waiting in it when it was deleted */
    uint64_t new_drops;               /* since the last round */
    struct qdisc_delay delay;
    uint16_t present;        /* a bit for each field */
    uint8_t moved, short_of; /* the same, but for the limits */
    bool is_new;             /* it was announced in this round */
    bool was_deleted;        /* it or a predecessor was, in this round */
    bool changed_in_dump;    /* so the dump may tell of it or of its predecessor */
    bool awaits_link;        /* its link is newer than the list of links */
    uint32_t heard_in;       /* the serial of that list when it last changed */
};

struct qdiscs {
    struct qdisc *list;
    size_t count;
};

/* In order of ifindex, parent, handle and kind. All zeros is an empty one. */
struct qdisc_table {
    struct qdisc *entries;
    size_t count, capacity;
    uint32_t serial;
    bool is_dumping; /* the caller sets it for changes that it hears of once the dump has begun */
    bool is_reported;
};

/* Handles may all be 0, so the parent is part of a row's key. */
static inline uint64_t qdisc_key(uint32_t parent, uint32_t handle)
{
    return (uint64_t)parent << 32 | handle;
}

/* Its class N holds the qdisc of transmit queue N - 1. */
bool qdisc_is_multiqueue(const struct qdisc *qdisc);
/* It counts nothing itself, and shows the sums of its present children. */
bool qdisc_only_sums(const struct qdisc *qdisc);

/* A round is: begin, any changes, and then the dump, unless that failed. */
void qdisc_table_begin(struct qdisc_table *table, const struct device_list *devices);
void qdisc_table_create(struct qdisc_table *table, const struct reply_row *row, bool replaces);
void qdisc_table_delete(struct qdisc_table *table, const struct reply_row *row);
void qdisc_table_take_dump(struct qdisc_table *table, const struct dump_cache *dump,
                           const struct device_list *devices);
void qdisc_table_free(struct qdisc_table *table);

/* Those of a link whose parents are from `first` to `last`. They last until the next change. */
struct qdiscs qdisc_table_under(const struct qdisc_table *table, int ifindex, uint32_t first,
                                uint32_t last);
struct qdiscs qdisc_table_children(const struct qdisc_table *table, const struct qdisc *qdisc);

#endif
