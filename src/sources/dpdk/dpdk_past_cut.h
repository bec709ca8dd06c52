/* Reaches the xstats that DPDK cuts off a long reply, by asking again for those that are not 0. */
#ifndef SOURCES_DPDK_DPDK_PAST_CUT_H
#define SOURCES_DPDK_DPDK_PAST_CUT_H

#include "sources/dpdk/dpdk_client.h"

/* All zeros is empty. */
struct dpdk_past_cut {
    struct json_object *names; /* each xstat seen so far, and whether it began at zero */
    bool missed_some;          /* in the latest reading */
};

/* Takes each reply to /ethdev/xstats. If it seems cut, adds to it what can be had. */
void dpdk_past_cut_add(struct dpdk_past_cut *past, struct dpdk_client *client, int32_t port,
                       struct dpdk_reply *xstats);
/* Whether it was zero, and so unlisted, in the reading before it was first seen. */
bool dpdk_past_cut_began_at_zero(const struct dpdk_past_cut *past, const char *name);
void dpdk_past_cut_forget(struct dpdk_past_cut *past);

#endif
