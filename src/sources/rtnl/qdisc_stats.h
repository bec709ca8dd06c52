/* Turns a device's qdiscs into stats. */
#ifndef SOURCES_RTNL_QDISC_STATS_H
#define SOURCES_RTNL_QDISC_STATS_H

#include "sources/rtnl/qdisc_reader.h"

/* Room that is kept from one device to the next. All zeros is empty. */
struct qdisc_walk {
    struct visit *visits;
    bool *visited;
    size_t capacity;
};

void qdisc_walk_free(struct qdisc_walk *walk);
/* Parents come before their children. What hangs from no root, even in a cycle, comes last. */
void qdisc_list_tree(struct qdisc_walk *walk, const struct qdisc_reader *reader,
                     struct source_call *call, struct listing *listing, struct qdiscs all);
/* A default qdisc is never announced, so only its link tells of one that no dump saw. */
void qdisc_list_unseen_root(const struct qdisc_reader *reader, struct source_call *call,
                            struct listing *listing, struct qdiscs seen);

#endif
