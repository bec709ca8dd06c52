/* A gap is evidence that the count of lost packets is short. */
#ifndef ANALYSIS_LOSS_GAPS_H
#define ANALYSIS_LOSS_GAPS_H

#include "base/compiler.h"
#include "monitor/device_state.h"

enum gap_kind {
    GAP_UNEXPLAINED,
    GAP_BRIDGE,
    GAP_NEIGHBOUR,
    GAP_FRAGMENTS,
    GAP_CARRIER,
    GAP_TCP_STALLED,
    GAP_WARNING,
    GAP_TCP_REORDERED,
    GAP_COUNTER_SHORT,
    GAP_QDISC_REPLACED,
    GAP_LINK_REMOVED,
    GAP_SOURCE_STALE,
    GAP_SOURCE_FAILED,
    GAP_EVENTS_MISSED,
    GAP_TEXT_SKIPPED,
    GAP_UNSETTLED,
    GAP_NOTHING_WATCHED,
    GAP_NAMESPACES_UNREAD,
    GAP_MORE,
    GAP_KIND_COUNT,
};

enum { MAX_GAPS = 32 };

struct gap {
    enum gap_kind kind;
    const struct device_state *device; /* NULL for the namespace */
    uint64_t packets;                  /* 0 if its size is not known */
    char message[320];
    const char *netns; /* NULL for the program's own */
};

/* Past MAX_GAPS, one last gap of unknown size stands for the rest. All zeros is empty. */
struct gaps {
    struct gap *list;
    size_t count, capacity;
    size_t left_out;
};

/* `owner` is a device or a namespace, or NULL for the whole run. */
void gap_add(struct gaps *gaps, enum gap_kind kind, const struct device_state *owner,
             uint64_t packets, const char *format, ...) PRINTF_LIKE(5);
void gap_add_unsettled(struct gaps *gaps, const struct device_state *owner, uint64_t packets);
/* "eth0", "blue/eth0" or "blue"; NULL for the program's namespace. */
const char *gap_owner(const struct gap *gap);
void gaps_free(struct gaps *gaps);
/* The fixed word of reports. */
const char *gap_kind_name(enum gap_kind kind);

#endif
