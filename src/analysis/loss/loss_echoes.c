#include "analysis/loss/loss_echoes.h"

#include <stdlib.h>

#include "analysis/loss/loss_rules.h"
#include "analysis/stacking.h"
#include "util/alloc.h"

enum { DEEPEST_STACK = 8 }; /* as the kernel allows */

/* Whether `seen` is of packets that `echo`, a finding of another device state, may count again. */
typedef bool echo_test(const struct device_list *links, const struct finding *echo,
                       const struct finding *seen);

static struct link_topology topology_of(const struct device_list *links,
                                        const struct finding *finding)
{
    return stacking_topology(links, finding->device_state->device.ifindex);
}

static bool is_at(const struct finding *finding, int ifindex)
{
    return ifindex && finding->device_state->device.ifindex == ifindex;
}

static bool is_refusal(const struct finding *finding)
{
    return finding->device_state->device.origin == ORIGIN_KERNEL &&
           (finding->cause == QDISC_FULL || finding->cause == TX_DRIVER);
}

/* A bond adds up its members' link counters, which know nothing of qdiscs. */
static bool repeats_member(const struct device_list *links, const struct finding *echo,
                           const struct finding *seen)
{
    return is_at(echo, topology_of(links, seen).master) &&
           topology_of(links, echo).counts_members && cause_of(echo)->dir == cause_of(seen)->dir &&
           (cause_of(echo)->intent == INTENDED) == (cause_of(seen)->intent == INTENDED) &&
           echo->cause != QDISC_FULL && seen->cause != QDISC_FULL;
}

static bool is_stacked_on(const struct device_list *links, const struct finding *upper,
                          const struct finding *lower)
{
    struct link_topology topology = topology_of(links, upper);
    for (int depth = 0; depth < DEEPEST_STACK && !is_at(lower, topology.lower); depth++)
        topology = stacking_topology(links, topology.lower);
    return is_at(lower, topology.lower);
}

/*
 * A VLAN or a tunnel counts what the link below refused, which a bond passes on from its members
 * without counting. A veth counts what a backlog could not take.
 */
static bool repeats_refusal(const struct device_list *links, const struct finding *echo,
                            const struct finding *seen)
{
    if (echo->cause != TX_DRIVER)
        return false;
    struct link_topology topology = topology_of(links, echo);
    if (!is_refusal(seen))
        return topology.peer && seen->cause == BACKLOG_FULL;
    if (device_is_tunnel(&echo->device_state->device))
        return !device_is_tunnel(&seen->device_state->device) && !is_stacked_on(links, seen, echo);
    return is_at(seen, topology.lower) ||
           (topology.lower && topology_of(links, seen).master == topology.lower &&
            stacking_topology(links, topology.lower).counts_members);
}

/* Both ends of a veth count a frame that is too long; the receiver mixes it with harmless drops. */
static bool repeats_peer(const struct device_list *links, const struct finding *echo,
                         const struct finding *seen)
{
    return echo->cause == RX_DROPPED && seen->cause == TX_DRIVER &&
           is_at(seen, topology_of(links, echo).peer);
}

static bool repeats_backlog(const struct device_list *links, const struct finding *echo,
                            const struct finding *seen)
{
    (void)links;
    return (echo->cause == RX_DROPPED || echo->cause == RX_DROPPED_OR_MISSED) &&
           echo->device_state->device.origin == ORIGIN_KERNEL && seen->cause == BACKLOG_FULL;
}

/* UDP takes a drop in a qdisc or a driver for its own. */
static bool repeats_as_udp(const struct device_list *links, const struct finding *echo,
                           const struct finding *seen)
{
    (void)links;
    return echo->cause == SEND_FULL && is_refusal(seen);
}

/* If it was of a fragment, so does IP. */
static bool repeats_as_ip(const struct device_list *links, const struct finding *echo,
                          const struct finding *seen)
{
    (void)links;
    return echo->cause == TOO_BIG && is_refusal(seen);
}

#define REFUSALS (HOLDS(QDISC_FULL) | HOLDS(TX_DRIVER))

/*
 * The sender's echoes go first, while all that they may repeat is still there. The causes only
 * spare the test most pairs, of which a thousand lossy links make a million.
 */
static const struct echo_kind {
    echo_test *repeats;
    uint64_t echo_causes, seen_causes;
    bool is_of_bond;
} echo_kinds[] = {
    {repeats_member, UINT64_MAX, UINT64_MAX, true},
    {repeats_as_udp, HOLDS(SEND_FULL), REFUSALS, false},
    {repeats_as_ip, HOLDS(TOO_BIG), REFUSALS, false},
    {repeats_refusal, HOLDS(TX_DRIVER), REFUSALS | HOLDS(BACKLOG_FULL), false},
    {repeats_backlog, HOLDS(RX_DROPPED) | HOLDS(RX_DROPPED_OR_MISSED), HOLDS(BACKLOG_FULL), false},
    {repeats_peer, HOLDS(RX_DROPPED), HOLDS(TX_DRIVER), false},
};

struct excuse {
    struct finding *seen;
    struct stat_value unused;
};

/*
 * A packet that was seen can excuse only one echo of each kind. Nothing proves that it is the same
 * packet, so what is left of the echo is a lower bound.
 */
static void use_excuse(struct finding *echo, struct excuse *excuse)
{
    uint64_t count = echo->amount.count;
    finding_subtract(echo, excuse->unused);
    excuse->unused.count -= excuse->unused.count < count ? excuse->unused.count : count;
    echo->amount.flags |= STAT_LOWER_BOUND;
    for (size_t row = 0; row < echo->evidence_count; row++)
        finding_add_evidence(excuse->seen, &echo->evidence[row]);
}

static void remove_kind(struct findings *all, const struct device_list *links,
                        const struct echo_kind *kind, struct excuse *excuses)
{
    /* An echo may be echoed in turn, so it excuses with all that it had. */
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (kind->seen_causes & HOLDS(all->list[i].cause))
            excuses[count++] = (struct excuse){&all->list[i], all->list[i].amount};
    for (size_t at = 0; count && at < all->count; at++) {
        struct finding *echo = &all->list[at];
        if (!(kind->echo_causes & HOLDS(echo->cause)) ||
            (kind->is_of_bond && !topology_of(links, echo).counts_members))
            continue;
        for (size_t i = 0; echo->amount.count && i < count; i++)
            if (excuses[i].seen != echo && excuses[i].unused.count &&
                kind->repeats(links, echo, excuses[i].seen))
                use_excuse(echo, &excuses[i]);
    }
}

void loss_remove_echoes(struct findings *all, const struct device_list *links)
{
    struct excuse *excuses = xcalloc(all->count, sizeof *excuses);
    for (size_t i = 0; i < COUNT_OF(echo_kinds); i++)
        remove_kind(all, links, &echo_kinds[i], excuses);
    free(excuses);
}
