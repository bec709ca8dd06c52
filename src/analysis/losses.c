#include "analysis/losses.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/loss_tally.h"
#include "analysis/loss_warnings.h"
#include "analysis/stacking.h"
#include "stats/combine.h"
#include "util/alloc.h"

enum { DEEPEST_STACK = 8 }; /* as the kernel allows */

/* Whether `seen` is of packets that `echo`, a finding of another subject, may count again. */
typedef bool echo_test(const struct device_list *links, const struct finding *echo,
                       const struct finding *seen);

static struct device_tie tie_of(const struct device_list *links, const struct finding *finding)
{
    return stacking_tie(links, finding->subject->device.ifindex);
}

static bool is_at(const struct finding *finding, int ifindex)
{
    return ifindex && finding->subject->device.ifindex == ifindex;
}

static bool is_refusal(const struct finding *finding)
{
    return finding->subject->device.origin == ORIGIN_KERNEL &&
           (finding->cause == QDISC_FULL || finding->cause == TX_DRIVER);
}

/* A bond adds up its members' link counters, which know nothing of qdiscs. */
static bool repeats_member(const struct device_list *links, const struct finding *echo,
                           const struct finding *seen)
{
    return is_at(echo, tie_of(links, seen).master) && tie_of(links, echo).counts_members &&
           cause_of(echo)->dir == cause_of(seen)->dir &&
           (cause_of(echo)->intent == INTENDED) == (cause_of(seen)->intent == INTENDED) &&
           echo->cause != QDISC_FULL && seen->cause != QDISC_FULL;
}

static bool is_stacked_on(const struct device_list *links, const struct finding *upper,
                          const struct finding *lower)
{
    struct device_tie tie = tie_of(links, upper);
    for (int depth = 0; depth < DEEPEST_STACK && !is_at(lower, tie.lower); depth++)
        tie = stacking_tie(links, tie.lower);
    return is_at(lower, tie.lower);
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
    struct device_tie tie = tie_of(links, echo);
    if (!is_refusal(seen))
        return tie.peer && seen->cause == BACKLOG_FULL;
    if (device_is_tunnel(&echo->subject->device))
        return !device_is_tunnel(&seen->subject->device) && !is_stacked_on(links, seen, echo);
    return is_at(seen, tie.lower) || (tie.lower && tie_of(links, seen).master == tie.lower &&
                                      stacking_tie(links, tie.lower).counts_members);
}

/* Both ends of a veth count a frame that is too long; the receiver mixes it with harmless drops. */
static bool repeats_peer(const struct device_list *links, const struct finding *echo,
                         const struct finding *seen)
{
    return echo->cause == RX_DROPPED && seen->cause == TX_DRIVER &&
           is_at(seen, tie_of(links, echo).peer);
}

static bool repeats_backlog(const struct device_list *links, const struct finding *echo,
                            const struct finding *seen)
{
    (void)links;
    return (echo->cause == RX_DROPPED || echo->cause == RX_DROPPED_OR_MISSED) &&
           echo->subject->device.origin == ORIGIN_KERNEL && seen->cause == BACKLOG_FULL;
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

/*
 * A packet that was seen can excuse only one echo of each kind. Nothing proves that it is the same
 * packet, so what is left of the echo is a lower bound.
 */
static void remove_echoes(struct findings *all, const struct device_list *links, echo_test *repeats)
{
    /* An echo may be echoed in turn, so it excuses with all that it had. */
    struct stat_value *unused = xcalloc(all->count, sizeof *unused);
    for (size_t i = 0; i < all->count; i++)
        unused[i] = all->list[i].amount;
    for (size_t at = 0; at < all->count; at++) {
        struct finding *echo = &all->list[at];
        for (size_t i = 0; echo->amount.count && i < all->count; i++) {
            struct finding *seen = &all->list[i];
            if (i == at || unused[i].count == 0 || !repeats(links, echo, seen))
                continue;
            uint64_t count = echo->amount.count;
            finding_subtract(echo, unused[i]);
            unused[i].count -= unused[i].count < count ? unused[i].count : count;
            echo->amount.flags |= STAT_LOWER_BOUND;
            for (size_t row = 0; row < echo->evidence_count; row++)
                finding_add_evidence(seen, &echo->evidence[row]);
        }
    }
    free(unused);
}

/* A qdisc that is deleted or replaced takes its last drops with it. */
static bool has_whole_qdiscs(const struct viewpoint *from, const struct subject *device)
{
    const struct track *qdiscs = subject_track(device, "qdisc");
    if (device->removed || !qdiscs || block_is_failing(qdiscs->block))
        return false;
    for (size_t i = 0; i < track_stat_count(qdiscs); i++) {
        struct row row = row_at(from, device, qdiscs, i);
        if (strcmp(row.decl->name, "drops") == 0 && row_is_lower_bound(&row))
            return false;
    }
    return true;
}

static bool is_kernel_link(const struct subject *subject)
{
    return subject_name(subject) && subject->device.origin == ORIGIN_KERNEL;
}

static bool reads_every_refusal(const struct viewpoint *from)
{
    const struct monitor *monitor = from->monitor;
    for (size_t i = 0; i < monitor->subject_count; i++) {
        const struct subject *device = &monitor->subjects[i];
        if (is_kernel_link(device) &&
            !(has_whole_qdiscs(from, device) && subject_track(device, "link")))
            return false;
    }
    return monitor->devices->unwatched == 0 && monitor->devices->tie_count > 0;
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a;
    const struct finding *right = b;
    if (cause_of(left)->intent != cause_of(right)->intent)
        return (int)cause_of(left)->intent - (int)cause_of(right)->intent;
    if (cause_of(left)->intent != ONLY_A_WARNING && left->amount.count != right->amount.count)
        return left->amount.count > right->amount.count ? -1 : 1;
    if (left->subject != right->subject)
        return left->subject < right->subject ? -1 : 1;
    return (int)left->cause - (int)right->cause;
}

/* A program's object answers for those below it. */
static bool concerns(const struct monitor *monitor, const struct subject *subject,
                     const struct subject *device)
{
    if (device && !subject_name(subject))
        return device->device.origin == ORIGIN_KERNEL;
    while (device && subject && subject != device)
        subject = monitor_subject(monitor, subject->device.parent_id);
    return subject != NULL;
}

void losses_narrow(struct findings *findings, const struct monitor *monitor,
                   const struct subject *device)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if ((finding->amount.count || finding->remark.text[0]) &&
            concerns(monitor, finding->subject, device))
            findings->list[kept++] = *finding;
    }
    findings->count = kept;
}

struct findings losses_find(const struct viewpoint *from, const struct subject *device)
{
    /* The sender's echoes go first, while all that they may repeat is still there. */
    static echo_test *const echoes[] = {repeats_member,  repeats_as_udp,  repeats_as_ip,
                                        repeats_refusal, repeats_backlog, repeats_peer};
    const struct monitor *monitor = from->monitor;
    struct findings all = {0};
    for (size_t i = 0; i < monitor->subject_count; i++)
        loss_tally(&all, from, &monitor->subjects[i]);
    for (size_t i = 0; i < COUNT_OF(echoes); i++)
        remove_echoes(&all, monitor->devices, echoes[i]);
    for (size_t i = 0; i < monitor->subject_count; i++)
        if (subject_is_live_device(&monitor->subjects[i]) &&
            concerns(monitor, &monitor->subjects[i], device))
            loss_add_warnings(&all, from, &monitor->subjects[i]);

    losses_narrow(&all, monitor, device);
    for (size_t i = 0; i < all.count; i++)
        if (all.list[i].cause == SEND_FULL && !reads_every_refusal(from))
            all.list[i].cause = SEND_UNPLACED;
    if (all.count > 1)
        qsort(all.list, all.count, sizeof *all.list, compare_findings);
    return all;
}

static bool is_all_read(const struct subject *subject, const struct subject *host)
{
    for (size_t at = 0; at < subject->track_count; at++)
        if (block_is_failing(subject->tracks[at].block))
            return false;
    return !is_kernel_link(subject) ||
           (subject_track(subject, "link") && host && subject_track(host, "snmp"));
}

bool losses_are_all_read(const struct monitor *monitor, const struct subject *device)
{
    const struct subject *host = monitor_subject(monitor, NO_DEVICE);
    for (size_t i = 0; i < monitor->subject_count; i++) {
        const struct subject *subject = &monitor->subjects[i];
        if (concerns(monitor, subject, device) &&
            (subject->removed ? subject == device : !is_all_read(subject, host)))
            return false;
    }
    return true;
}
