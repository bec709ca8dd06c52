#include "analysis/loss/gaps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"

void gap_add(struct gaps *gaps, enum gap_kind kind, const struct device_state *owner,
             uint64_t packets, const char *format, ...)
{
    struct gap *gap = gaps->count > MAX_GAPS ? &gaps->list[MAX_GAPS]
                                             : APPEND(gaps->list, gaps->count, gaps->capacity);
    if (gaps->count > MAX_GAPS) {
        gap->kind = GAP_MORE;
        snprintf(gap->message, sizeof gap->message, "%zu more are not listed.", ++gaps->left_out);
        return;
    }
    *gap = (struct gap){kind, owner && device_state_name(owner) ? owner : NULL, packets, "",
                        owner ? device_state_netns(owner) : NULL};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(gap->message, sizeof gap->message, format, arguments);
    va_end(arguments);
}

void gap_add_unsettled(struct gaps *gaps, const struct device_state *owner, uint64_t packets)
{
    gap_add(gaps, GAP_UNSETTLED, owner, packets,
            "%" PRIu64 " more %s in one counter than in another, which was read at a different "
            "moment. They may be a further loss.",
            packets, packets == 1 ? "is" : "are");
}

const char *gap_owner(const struct gap *gap)
{
    return gap->device ? device_state_name(gap->device) : gap->netns;
}

void gaps_free(struct gaps *gaps)
{
    free(gaps->list);
    *gaps = (struct gaps){0};
}

const char *gap_kind_name(enum gap_kind kind)
{
    static const char *const names[GAP_KIND_COUNT] = {
        [GAP_UNEXPLAINED] = "unexplained",
        [GAP_BRIDGE] = "bridge",
        [GAP_NEIGHBOUR] = "neighbour",
        [GAP_FRAGMENTS] = "fragments_waiting",
        [GAP_CARRIER] = "carrier_lost",
        [GAP_TCP_STALLED] = "tcp_stalled",
        [GAP_WARNING] = "warning",
        [GAP_TCP_REORDERED] = "tcp_reordered",
        [GAP_COUNTER_SHORT] = "counter_short",
        [GAP_QDISC_REPLACED] = "qdisc_replaced",
        [GAP_LINK_REMOVED] = "link_removed",
        [GAP_SOURCE_STALE] = "source_stale",
        [GAP_SOURCE_FAILED] = "source_failed",
        [GAP_EVENTS_MISSED] = "events_missed",
        [GAP_TEXT_SKIPPED] = "text_skipped",
        [GAP_UNSETTLED] = "unsettled",
        [GAP_NOTHING_WATCHED] = "nothing_watched",
        [GAP_NAMESPACES_UNREAD] = "namespaces_unread",
        [GAP_MORE] = "more",
    };
    return names[kind];
}
