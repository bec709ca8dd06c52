/* The filters on each link's ingress or clsact qdisc, and those of their actions that can drop. */
#ifndef SOURCES_RTNL_TC_FILTERS_H
#define SOURCES_RTNL_TC_FILTERS_H

#include "sources/kernel/netlink.h"
#include "sources/rtnl/qdisc_table.h"

enum { HOOK_INGRESS, HOOK_EGRESS, HOOK_COUNT };

struct tc_action {
    uint8_t hook, kind;
    uint16_t preference;
    uint32_t index; /* the kernel's number for it among the actions of its kind */
    char classifier[REPLY_KIND_SIZE];
    uint32_t drops, failures;  /* as the kernel last told them */
    uint32_t dropped_failures; /* the failures that were drops of the hook */
    uint32_t late_failures;    /* the rest of the latest, which may have come after it was read */
    uint64_t carried;
    int redirects_to; /* an ifindex, or 0 */
    bool is_dumped, is_short, may_be_remade;
};

struct link_filters {
    int ifindex;
    uint32_t counts[HOOK_COUNT];
    bool had_filter[HOOK_COUNT]; /* at some time since the last round */
    bool is_current, is_known, is_read, is_heard;
    struct tc_action *actions;
    size_t action_count, action_capacity;
};

/* All zeros is the start. */
struct tc_filters {
    struct netlink notifications;
    struct link_filters *links; /* in order of ifindex */
    size_t count, capacity;
};

/* Opens a socket, unless it is open, for those two messages of tc. Returns 0 or -errno. */
int tc_listen(struct netlink *notifications, uint16_t created, uint16_t deleted);

/* Must come before the first round. Returns 0 or -errno. */
int tc_filters_listen(struct tc_filters *filters);
/* Begins a round, in which each watched link that has or had such a qdisc is then read. */
void tc_filters_begin(struct tc_filters *filters);
/* `hooks` are the link's qdiscs under TC_H_INGRESS. */
void tc_filters_read(struct tc_filters *filters, struct netlink *requests, struct qdiscs hooks);
/* NULL unless it was read in this round. */
const struct link_filters *tc_filters_of(const struct tc_filters *filters, int ifindex);
/* `hook_drops` is the stat that holds the actions' drops, and `dir` is its direction. */
void tc_filters_list(const struct link_filters *link, struct source_call *call,
                     struct listing *listing, int32_t hook_drops, enum stat_dir dir);
void tc_filters_free(struct tc_filters *filters);

#endif
