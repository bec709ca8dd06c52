#include "analysis/loss/losses.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/loss/loss_echoes.h"
#include "analysis/loss/loss_tally.h"
#include "analysis/loss/loss_warnings.h"
#include "query/changes.h"
#include "util/alloc.h"

enum device_state_flag {
    HAS_MATCHES = 1 << 0,
    SIGNS_ARE_OLD = 1 << 1,
    HAS_SIGNS = 1 << 2,
    IS_UNREAD = 1 << 3, /* a source of it is failing, or it lacks `link` */
    NEEDS_SNMP = 1 << 4,
};

struct device_state_cache {
    struct loss_matches matches;
    struct warning_signs *signs; /* NULL until it has any */
};

/* By device state. The flags lie apart, as most device states need no closer look. */
struct loss_cache {
    struct changes changes;
    uint8_t *flags;
    struct device_state_cache *device_states;
    size_t count;
};

/* A qdisc that is deleted or replaced takes its last drops with it. */
static bool has_whole_qdiscs(const struct baseline_view *from, const struct device_state *device)
{
    const struct source_track *qdiscs = device_state_track(device, "qdisc");
    if (device->removed || !qdiscs || block_is_failing(qdiscs->block))
        return false;
    for (size_t i = 0; i < track_stat_count(qdiscs); i++) {
        struct row row = row_at(from, device, qdiscs, i);
        if (strcmp(row.decl->name, "drops") == 0 && row_is_lower_bound(&row))
            return false;
    }
    return true;
}

static bool is_kernel_link(const struct device_state *device_state)
{
    return device_state_name(device_state) && device_state->device.origin == ORIGIN_KERNEL;
}

static bool reads_every_refusal(const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device = &monitor->device_states[i];
        if (is_kernel_link(device) &&
            !(has_whole_qdiscs(from, device) && device_state_track(device, "link")))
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
    if (left->device_state != right->device_state)
        return left->device_state < right->device_state ? -1 : 1;
    return (int)left->cause - (int)right->cause;
}

/* A program's object answers for those below it. */
static bool concerns(const struct monitor *monitor, const struct device_state *device_state,
                     const struct device_state *device)
{
    if (device && !device_state_name(device_state))
        return device->device.origin == ORIGIN_KERNEL;
    while (device && device_state && device_state != device)
        device_state = monitor_device_state(monitor, device_state->device.parent_id);
    return device_state != NULL;
}

void losses_narrow(struct findings *findings, const struct monitor *monitor,
                   const struct device_state *device)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if ((finding->amount.count || finding->remark.text[0]) &&
            concerns(monitor, finding->device_state, device))
            findings->list[kept++] = *finding;
    }
    findings->count = kept;
}

struct loss_cache *loss_cache_new(void)
{
    return xcalloc(1, sizeof(struct loss_cache));
}

void loss_cache_forget(struct loss_cache *cache)
{
    changes_forget(&cache->changes);
}

void loss_cache_free(struct loss_cache *cache)
{
    if (!cache)
        return;
    loss_cache_forget(cache);
    for (size_t i = 0; i < cache->count; i++) {
        loss_matches_free(&cache->device_states[i].matches);
        free(cache->device_states[i].signs);
    }
    free(cache->device_states);
    free(cache->flags);
    free(cache);
}

static unsigned flags_of_sources(const struct device_state *device_state)
{
    if (device_state->removed)
        return 0;
    unsigned flags = 0;
    for (size_t at = 0; at < device_state->track_count; at++)
        flags |= block_is_failing(device_state->tracks[at].block) ? IS_UNREAD : 0;
    if (is_kernel_link(device_state))
        flags |= device_state_track(device_state, "link") ? NEEDS_SNMP : IS_UNREAD;
    return flags;
}

static void catch_up(struct loss_cache *cache, const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    size_t count = monitor->device_state_count;
    if (!changes_begin(&cache->changes, from) && count > cache->count) {
        cache->flags = must_have(realloc(cache->flags, count));
        cache->device_states =
            must_have(reallocarray(cache->device_states, count, sizeof *cache->device_states));
        memset(cache->device_states + cache->count, 0,
               (count - cache->count) * sizeof *cache->device_states);
        cache->count = count;
    }
    for (size_t i = 0; changes_next(&cache->changes, &i); i++) {
        const struct device_state *device_state = &monitor->device_states[i];
        struct loss_matches *matches = &cache->device_states[i].matches;
        loss_matches_find(matches, from, device_state);
        cache->flags[i] =
            (uint8_t)(flags_of_sources(device_state) | (matches->count ? HAS_MATCHES : 0) |
                      (device_state_is_live_device(device_state) ? SIGNS_ARE_OLD : 0));
    }
}

static void add_warnings(struct findings *all, struct loss_cache *cache,
                         const struct baseline_view *from, size_t at)
{
    const struct device_state *device_state = &from->monitor->device_states[at];
    struct device_state_cache *kept = &cache->device_states[at];
    struct warning_signs signs = {0};
    if ((cache->flags[at] & SIGNS_ARE_OLD) && warning_signs_find(&signs, from, device_state)) {
        free(kept->signs);
        kept->signs = xmemdup(&signs, sizeof signs);
        cache->flags[at] |= HAS_SIGNS;
    }
    cache->flags[at] &= (uint8_t)~SIGNS_ARE_OLD;
    if (cache->flags[at] & HAS_SIGNS)
        loss_add_warnings(all, from, device_state, kept->signs);
}

struct findings losses_cached(struct loss_cache *cache, const struct baseline_view *from,
                              const struct device_state *device)
{
    const struct monitor *monitor = from->monitor;
    catch_up(cache, from);
    struct findings all = {0};
    for (size_t i = 0; i < monitor->device_state_count; i++)
        if (cache->flags[i] & HAS_MATCHES)
            loss_tally(&all, from, &cache->device_states[i].matches);
    loss_remove_echoes(&all, monitor->devices);
    for (size_t i = 0; i < monitor->device_state_count; i++)
        if ((cache->flags[i] & (SIGNS_ARE_OLD | HAS_SIGNS)) &&
            concerns(monitor, &monitor->device_states[i], device))
            add_warnings(&all, cache, from, i);

    losses_narrow(&all, monitor, device);
    for (size_t i = 0; i < all.count; i++)
        if (all.list[i].cause == SEND_FULL && !reads_every_refusal(from))
            all.list[i].cause = SEND_UNPLACED;
    if (all.count > 1)
        qsort(all.list, all.count, sizeof *all.list, compare_findings);
    return all;
}

struct findings losses_find(const struct baseline_view *from, const struct device_state *device)
{
    struct loss_cache *cache = loss_cache_new();
    struct findings findings = losses_cached(cache, from, device);
    loss_cache_free(cache);
    return findings;
}

/* `flags` may be NULL. */
static bool are_all_read(const struct monitor *monitor, const struct device_state *device,
                         const uint8_t *flags)
{
    const struct device_state *host = monitor_device_state(monitor, NO_DEVICE);
    unsigned faults = IS_UNREAD | (host && device_state_track(host, "snmp") ? 0 : NEEDS_SNMP);
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device_state = &monitor->device_states[i];
        if (((flags ? flags[i] : flags_of_sources(device_state)) & faults) &&
            concerns(monitor, device_state, device))
            return false;
    }
    return !device || !device->removed;
}

bool losses_are_all_read(const struct monitor *monitor, const struct device_state *device)
{
    return are_all_read(monitor, device, NULL);
}

bool losses_cached_all_read(struct loss_cache *cache, const struct baseline_view *from,
                            const struct device_state *device)
{
    catch_up(cache, from);
    return are_all_read(from->monitor, device, cache->flags);
}
