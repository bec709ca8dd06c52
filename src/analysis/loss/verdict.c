#include "analysis/loss/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/loss/balances.h"
#include "analysis/loss/echoes.h"
#include "analysis/loss/forgotten.h"
#include "analysis/loss/frame_balances.h"
#include "analysis/loss/gap_signs.h"
#include "analysis/loss/host_stats.h"
#include "analysis/loss/losses.h"
#include "analysis/loss/reason_tallies.h"
#include "analysis/loss/shares.h"
#include "analysis/loss/tcp_warnings.h"
#include "analysis/loss/warnings.h"
#include "analysis/tcp/totals.h"
#include "query/changes.h"
#include "util/alloc.h"

/* Above a device's unwatched places. */
enum device_flag {
    HAS_MATCHES = 1 << PLACE_COUNT,
    SIGNS_ARE_OLD = HAS_MATCHES << 1,
    HAS_WARNING_SIGNS = HAS_MATCHES << 2,
    HAS_GAP_SIGNS = HAS_MATCHES << 3,
    IS_BRIDGE = HAS_MATCHES << 4,
    IS_KERNEL_LINK = HAS_MATCHES << 5,
    HAS_FAILING_SOURCE = HAS_MATCHES << 6,
    HAS_LOSS_SOURCE = HAS_MATCHES << 7,
};

struct device_cache {
    struct loss_matches matches;
    struct warning_signs *signs; /* NULL until it has any */
};

/* By device. The flags lie apart, as most devices need no closer look. */
struct loss_cache {
    struct changes changes;
    unsigned *flags;
    struct link_index links;
    struct device_cache *devices;
    size_t count;
    struct traffic_cache traffic;
};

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
        loss_matches_free(&cache->devices[i].matches);
        free(cache->devices[i].signs);
    }
    free(cache->devices);
    free(cache->flags);
    link_index_free(&cache->links);
    traffic_cache_free(&cache->traffic);
    free(cache);
}

static unsigned flags_of(const struct baseline_view *from, const struct device_state *device)
{
    bool is_live = device_state_is_live_device(device);
    unsigned flags = unwatched_on_device(device) | (is_live ? SIGNS_ARE_OLD : 0) |
                     (is_live && device->device->origin == ORIGIN_KERNEL ? IS_KERNEL_LINK : 0) |
                     (is_live && device_is_bridge(device) ? IS_BRIDGE : 0) |
                     (device_has_gap_signs(from, device) ? HAS_GAP_SIGNS : 0);
    for (const struct source_track *track = device->tracks;
         track < device->tracks + device->track_count; track++) {
        if (block_is_failing(track->block) && !device->removed)
            flags |= HAS_FAILING_SOURCE;
        if (!(flags & HAS_LOSS_SOURCE) && track->block->state != STATE_UNSUPPORTED &&
            (track->traits->role == SOURCE_ROLE_LINK ||
             loss_source_has_rules(track->block->source)))
            flags |= HAS_LOSS_SOURCE;
    }
    return flags;
}

static void catch_up(struct loss_cache *cache, const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    size_t count = monitor->device_state_count;
    if (!changes_begin(&cache->changes, from))
        traffic_cache_reset(&cache->traffic, count);
    if (count > cache->count) {
        cache->flags = must_have(reallocarray(cache->flags, count, sizeof *cache->flags));
        cache->devices = must_have(reallocarray(cache->devices, count, sizeof *cache->devices));
        memset(cache->devices + cache->count, 0, (count - cache->count) * sizeof *cache->devices);
        cache->count = count;
    }
    link_index_resize(&cache->links, count);
    for (size_t i = 0; changes_next(&cache->changes, &i); i++) {
        const struct device_state *device = &monitor->device_states[i];
        struct loss_matches *matches = &cache->devices[i].matches;
        loss_matches_find(matches, from, device);
        cache->traffic.devices[i].is_known = false;
        link_index_set(&cache->links, i, device);
        cache->flags[i] = flags_of(from, device) | (matches->count ? HAS_MATCHES : 0);
    }
    link_index_update(&cache->links);
}

static struct losses select_losses(const struct tally_graph *graph,
                                   const struct remainder *remainders,
                                   const struct device_state *device)
{
    struct losses losses = losses_of(graph, remainders, device);
    if (!device)
        losses.at_most += forgotten_add_findings(&losses.findings, graph->from);
    return losses;
}

/* `of_all`, unless it is NULL, gets the findings of every device too. */
static struct losses solve(struct loss_cache *cache, const struct baseline_view *from,
                           const struct device_state *device, struct findings *of_all)
{
    struct tally_graph graph = {.from = from, .links = &cache->links};
    forgotten_add_tallies(&graph);
    for (size_t i = 0; i < from->monitor->device_state_count; i++)
        if (cache->flags[i] & HAS_MATCHES)
            tally_graph_add_device(&graph, &cache->devices[i].matches);
    struct baseline_view inside = *from;
    do
        tally_graph_add_sums(&graph, &inside);
    while (next_namespace(&inside));
    inside = *from;
    do
        reason_tallies_add(&graph, &inside);
    while (next_namespace(&inside));
    echoes_add(&graph);
    struct remainder *remainders = remainders_find(&graph);
    struct losses losses = select_losses(&graph, remainders, device);
    if (of_all)
        *of_all = losses_keep_findings(select_losses(&graph, remainders, NULL));
    free(remainders);
    tally_graph_free(&graph);
    return losses;
}

static void add_warnings(struct findings *findings, struct loss_cache *cache,
                         const struct baseline_view *from, size_t at)
{
    const struct device_state *device = &from->monitor->device_states[at];
    struct device_cache *kept = &cache->devices[at];
    struct warning_signs signs = {0};
    if ((cache->flags[at] & SIGNS_ARE_OLD) && warning_signs_find(&signs, from, device)) {
        free(kept->signs);
        kept->signs = xmemdup(&signs, sizeof signs);
        cache->flags[at] |= HAS_WARNING_SIGNS;
    }
    cache->flags[at] &= ~(unsigned)SIGNS_ARE_OLD;
    if (cache->flags[at] & HAS_WARNING_SIGNS)
        loss_add_warnings(findings, from, device, kept->signs);
}

/* Returns the flags of all the devices that matter. */
static unsigned add_devices(struct verdict *verdict, struct loss_cache *cache,
                            const struct baseline_view *from, const struct device_state *device)
{
    const struct monitor *monitor = from->monitor;
    unsigned all = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *own = &monitor->device_states[i];
        unsigned flags = cache->flags[i];
        if (device && !loss_concerns(monitor, own, device))
            continue;
        all |= flags;
        if (flags & (SIGNS_ARE_OLD | HAS_WARNING_SIGNS))
            add_warnings(&verdict->findings, cache, from, i);
        if (flags & HAS_GAP_SIGNS)
            gaps_add_device(&verdict->gaps, from, own);
        if (flags & HAS_MATCHES)
            gaps_add_short_counters(&verdict->gaps, &cache->devices[i].matches);
        if (!(flags & IS_BRIDGE))
            continue;
        const struct baseline_view inside = view_inside(from, own);
        size_t unread_ports = bridge_unread_ports(monitor, &cache->links, own);
        if (unread_ports) {
            all |= PLACE(PLACE_BRIDGE);
            bridge_explain_unread(&verdict->gaps, &inside, own, unread_ports);
        } else if (!device && !reasons_cover(&inside)) {
            bridge_explain(&verdict->gaps, &inside, &cache->links, own, &verdict->findings);
        }
    }
    return all;
}

/* TCP's counters are the namespace's, so a drop on any device may explain them. Returns the
 * segments that it sent. */
static uint64_t add_tcp(struct verdict *verdict, const struct baseline_view *from,
                        const struct findings *of_all)
{
    if (!tcp_has_signs(from))
        return 0;
    verdict->elsewhere +=
        tcp_add_warnings(&verdict->findings, &verdict->gaps, &verdict->notes, from, of_all);
    return tcp_totals_of(from).counts[TCP_SENT];
}

/* With --netns given twice, the program's own has only the host's stats. */
static bool is_left_out(const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    const struct device_state *home = namespace_state(from);
    if (from->netns_id || !monitor->has_namespaces || !monitor->device_states->device->netns_id)
        return false;
    for (size_t at = 0; home && at < home->track_count; at++)
        if (home->tracks[at].block->scope == SCOPE_NAMESPACE)
            return false;
    return true;
}

static void add_namespace(struct verdict *verdict, const struct baseline_view *from,
                          const struct device_state *device, const struct losses *losses)
{
    const struct device_state *own = namespace_state(from);
    for (size_t i = 0; i < losses->unbalanced_count; i++)
        if (losses->unbalanced[i].owner == own)
            verdict->at_most += balances_explain(&verdict->gaps, &verdict->notes, from,
                                                 losses->unbalanced[i].rests);
    /* What the balances can only suspect, the kernel's reasons would have shown. */
    bool has_reasons = reasons_cover(from);
    if (!has_reasons)
        balance_explain_surplus(&verdict->gaps, from);
    gaps_add_missed_reasons(&verdict->gaps, from);
    gaps_add_namespace(&verdict->gaps, from, device);
    if (!device && !has_reasons)
        device_hooks_explain(&verdict->gaps, from, &losses->findings);
    /* A capture that has no room frees no buffer, as the stack still holds it: no reason is given.
     */
    unsigned covered = has_reasons ? PLACE(PLACE_FIREWALL) | PLACE(PLACE_NEIGHBOUR) : 0;
    if (!is_left_out(from))
        verdict->unwatched |= unwatched_in_namespace(from) & ~covered;
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a;
    const struct finding *right = b;
    if (cause_of(left)->intent != cause_of(right)->intent)
        return (int)cause_of(left)->intent - (int)cause_of(right)->intent;
    if ((left->cause == PATH_LOSS) != (right->cause == PATH_LOSS))
        return left->cause == PATH_LOSS ? -1 : 1;
    if (cause_of(left)->intent != ONLY_A_WARNING && left->amount.count != right->amount.count)
        return left->amount.count > right->amount.count ? -1 : 1;
    if (left->device_state->device->id != right->device_state->device->id)
        return left->device_state->device->id < right->device_state->device->id ? -1 : 1;
    if (left->scope != right->scope)
        return (int)left->scope - (int)right->scope;
    if (left->cause != right->cause)
        return (int)left->cause - (int)right->cause;
    return left->is_of_forgotten - right->is_of_forgotten;
}

static void add_up(struct verdict *verdict)
{
    uint64_t *const sums[] = {[HARMFUL] = &verdict->harmful,
                              [PERHAPS_INTENDED] = &verdict->unclear,
                              [INTENDED] = &verdict->intended};
    struct findings *findings = &verdict->findings;
    if (findings->count > 1)
        qsort(findings->list, findings->count, sizeof *findings->list, compare_findings);
    for (size_t i = 0; i < findings->count; i++)
        if (cause_of(&findings->list[i])->intent != ONLY_A_WARNING)
            *sums[cause_of(&findings->list[i])->intent] += findings->list[i].amount.count;
}

static enum verdict_state state_of(const struct verdict *verdict)
{
    if (verdict->harmful)
        return VERDICT_LOSS;
    if (verdict->elsewhere)
        return VERDICT_PATH;
    return verdict->unclear || verdict->gaps.count ? VERDICT_UNSURE : VERDICT_CLEAN;
}

static void set_shares(struct verdict *verdict, struct traffic_cache *traffic,
                       const struct baseline_view *from, const struct device_state *device,
                       uint64_t segments)
{
    shares_set(&verdict->findings, from);
    bool is_clean = verdict->state == VERDICT_CLEAN;
    verdict->offered =
        is_clean ? NAN : shares_offered_cached(traffic, &verdict->findings, from, device);
    /* A link may count bundles, where `elsewhere` counts segments. */
    if (verdict->state == VERDICT_PATH)
        verdict->offered = (double)segments;
    verdict->share = verdict->harmful ? (double)verdict->harmful / verdict->offered
                     : is_clean || !isnan(verdict->offered) ? 0
                                                            : NAN;
}

struct verdict verdict_cached(struct loss_cache *cache, const struct baseline_view *from,
                              const struct device_state *device)
{
    catch_up(cache, from);
    struct baseline_view inside = device ? view_inside(from, device) : *from;
    struct findings of_all = {0};
    struct losses losses =
        solve(cache, from, device, device && tcp_has_signs(&inside) ? &of_all : NULL);
    struct verdict verdict = {.at_most = losses.at_most};
    gaps_add_run(&verdict.gaps, from, device);
    do
        add_namespace(&verdict, &inside, device, &losses);
    while (!device && next_namespace(&inside));
    verdict.findings = losses_keep_findings(losses);
    unsigned flags = add_devices(&verdict, cache, from, device);
    inside = device ? view_inside(from, device) : *from;
    uint64_t segments = 0;
    if (!device || device->device->origin == ORIGIN_KERNEL) {
        do {
            segments += add_tcp(&verdict, &inside, device ? &of_all : &verdict.findings);
            loss_add_buffer_warning(&verdict.findings, &inside);
        } while (!device && next_namespace(&inside));
    }
    findings_free(&of_all);
    gaps_add_warnings(&verdict.gaps, &verdict.findings);
    loss_add_wire_remarks(&verdict.findings, from);
    add_up(&verdict);
    if (losses.unsettled && (!verdict.harmful || from->mean_rates))
        gap_add_unsettled(&verdict.gaps, NULL, losses.unsettled);
    if (!(flags & HAS_LOSS_SOURCE))
        gap_add(&verdict.gaps, GAP_NOTHING_WATCHED, NULL, 0,
                "No source that counts lost packets is being read.");

    verdict.unwatched |= flags & (PLACE(PLACE_COUNT) - 1);
    verdict.misses_source = (flags & HAS_FAILING_SOURCE) || (device && device->removed) ||
                            ((flags & IS_KERNEL_LINK) &&
                             (verdict.unwatched & (PLACE(PLACE_LINK) | PLACE(PLACE_STACK))));
    verdict.state = state_of(&verdict);
    set_shares(&verdict, &cache->traffic, from, device, segments);
    return verdict;
}

struct findings verdict_findings(struct loss_cache *cache, const struct baseline_view *from)
{
    catch_up(cache, from);
    return losses_keep_findings(solve(cache, from, NULL, NULL));
}

struct verdict verdict_find(const struct baseline_view *from, const struct device_state *device)
{
    struct loss_cache *cache = loss_cache_new();
    struct verdict verdict = verdict_cached(cache, from, device);
    loss_cache_free(cache);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    findings_free(&verdict->findings);
    gaps_free(&verdict->gaps);
    gaps_free(&verdict->notes);
}

const char *verdict_state_name(enum verdict_state state)
{
    static const char *const names[] = {"clean", "unsure", "path", "loss"};
    return names[state];
}
