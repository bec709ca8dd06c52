#include "analysis/loss/losses.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/loss/loss_echoes.h"
#include "analysis/loss/loss_tally.h"
#include "analysis/loss/loss_warnings.h"
#include "query/changes.h"
#include "util/alloc.h"

enum subject_flag {
    HAS_MATCHES = 1 << 0,
    SIGNS_ARE_OLD = 1 << 1,
    HAS_SIGNS = 1 << 2,
    IS_UNREAD = 1 << 3, /* a source of it is failing, or it lacks `link` */
    NEEDS_SNMP = 1 << 4,
};

struct subject_memo {
    struct loss_matches matches;
    struct warning_signs *signs; /* NULL until it has any */
};

/* By subject. The flags lie apart, as most subjects need no closer look. */
struct loss_memo {
    struct changes changes;
    uint8_t *flags;
    struct subject_memo *subjects;
    size_t count;
};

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
    return monitor->devices->unwatched == 0 && monitor->devices->topology_count > 0;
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

struct loss_memo *loss_memo_new(void)
{
    return xcalloc(1, sizeof(struct loss_memo));
}

void loss_memo_forget(struct loss_memo *memo)
{
    changes_forget(&memo->changes);
}

void loss_memo_free(struct loss_memo *memo)
{
    if (!memo)
        return;
    loss_memo_forget(memo);
    for (size_t i = 0; i < memo->count; i++) {
        loss_matches_free(&memo->subjects[i].matches);
        free(memo->subjects[i].signs);
    }
    free(memo->subjects);
    free(memo->flags);
    free(memo);
}

static unsigned flags_of_sources(const struct subject *subject)
{
    if (subject->removed)
        return 0;
    unsigned flags = 0;
    for (size_t at = 0; at < subject->track_count; at++)
        flags |= block_is_failing(subject->tracks[at].block) ? IS_UNREAD : 0;
    if (is_kernel_link(subject))
        flags |= subject_track(subject, "link") ? NEEDS_SNMP : IS_UNREAD;
    return flags;
}

static void catch_up(struct loss_memo *memo, const struct viewpoint *from)
{
    const struct monitor *monitor = from->monitor;
    size_t count = monitor->subject_count;
    if (!changes_begin(&memo->changes, from) && count > memo->count) {
        memo->flags = must_have(realloc(memo->flags, count));
        memo->subjects = must_have(reallocarray(memo->subjects, count, sizeof *memo->subjects));
        memset(memo->subjects + memo->count, 0, (count - memo->count) * sizeof *memo->subjects);
        memo->count = count;
    }
    for (size_t i = 0; changes_next(&memo->changes, &i); i++) {
        const struct subject *subject = &monitor->subjects[i];
        struct loss_matches *matches = &memo->subjects[i].matches;
        loss_matches_find(matches, from, subject);
        memo->flags[i] = (uint8_t)(flags_of_sources(subject) | (matches->count ? HAS_MATCHES : 0) |
                                   (subject_is_live_device(subject) ? SIGNS_ARE_OLD : 0));
    }
}

static void add_warnings(struct findings *all, struct loss_memo *memo, const struct viewpoint *from,
                         size_t at)
{
    const struct subject *subject = &from->monitor->subjects[at];
    struct subject_memo *kept = &memo->subjects[at];
    struct warning_signs signs = {0};
    if ((memo->flags[at] & SIGNS_ARE_OLD) && warning_signs_find(&signs, from, subject)) {
        free(kept->signs);
        kept->signs = xmemdup(&signs, sizeof signs);
        memo->flags[at] |= HAS_SIGNS;
    }
    memo->flags[at] &= (uint8_t)~SIGNS_ARE_OLD;
    if (memo->flags[at] & HAS_SIGNS)
        loss_add_warnings(all, from, subject, kept->signs);
}

struct findings losses_recall(struct loss_memo *memo, const struct viewpoint *from,
                              const struct subject *device)
{
    const struct monitor *monitor = from->monitor;
    catch_up(memo, from);
    struct findings all = {0};
    for (size_t i = 0; i < monitor->subject_count; i++)
        if (memo->flags[i] & HAS_MATCHES)
            loss_tally(&all, from, &memo->subjects[i].matches);
    loss_remove_echoes(&all, monitor->devices);
    for (size_t i = 0; i < monitor->subject_count; i++)
        if ((memo->flags[i] & (SIGNS_ARE_OLD | HAS_SIGNS)) &&
            concerns(monitor, &monitor->subjects[i], device))
            add_warnings(&all, memo, from, i);

    losses_narrow(&all, monitor, device);
    for (size_t i = 0; i < all.count; i++)
        if (all.list[i].cause == SEND_FULL && !reads_every_refusal(from))
            all.list[i].cause = SEND_UNPLACED;
    if (all.count > 1)
        qsort(all.list, all.count, sizeof *all.list, compare_findings);
    return all;
}

struct findings losses_find(const struct viewpoint *from, const struct subject *device)
{
    struct loss_memo *memo = loss_memo_new();
    struct findings findings = losses_recall(memo, from, device);
    loss_memo_free(memo);
    return findings;
}

/* `flags` may be NULL. */
static bool are_all_read(const struct monitor *monitor, const struct subject *device,
                         const uint8_t *flags)
{
    const struct subject *host = monitor_subject(monitor, NO_DEVICE);
    unsigned faults = IS_UNREAD | (host && subject_track(host, "snmp") ? 0 : NEEDS_SNMP);
    for (size_t i = 0; i < monitor->subject_count; i++) {
        const struct subject *subject = &monitor->subjects[i];
        if (((flags ? flags[i] : flags_of_sources(subject)) & faults) &&
            concerns(monitor, subject, device))
            return false;
    }
    return !device || !device->removed;
}

bool losses_are_all_read(const struct monitor *monitor, const struct subject *device)
{
    return are_all_read(monitor, device, NULL);
}

bool losses_recall_all_read(struct loss_memo *memo, const struct viewpoint *from,
                            const struct subject *device)
{
    catch_up(memo, from);
    return are_all_read(from->monitor, device, memo->flags);
}
