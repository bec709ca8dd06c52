#include "analysis/loss/shares.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/loss/host_stats.h"
#include "analysis/stacking.h"
#include "analysis/traffic.h"
#include "util/alloc.h"

void traffic_cache_reset(struct traffic_cache *cache, size_t device_state_count)
{
    traffic_cache_free(cache);
    cache->devices = xcalloc(device_state_count, sizeof *cache->devices);
}

void traffic_cache_free(struct traffic_cache *cache)
{
    free(cache->devices);
    device_list_unref(cache->links);
    *cache = (struct traffic_cache){0};
}

static bool is_loss(const struct finding *finding, enum stat_dir dir)
{
    return cause_of(finding)->intent != ONLY_A_WARNING && cause_of(finding)->dir == dir;
}

/* A link counts as received what the stack goes on to drop, and most count what XDP takes. */
bool loss_is_outside_traffic(const struct finding *finding)
{
    const struct cause *cause = cause_of(finding);
    if (cause->dir == STAT_TX)
        return true;
    return cause->stage != STAGE_STACK && finding->cause != XDP_DROP &&
           finding->cause != XSK_FULL && finding->cause != XSK_NO_BUFFER &&
           finding->cause != XDP_FAILED && finding->cause != RX_DROPPED &&
           finding->cause != RX_DROPPED_BY_MACVLAN;
}

static double packets_of(const struct baseline_view *from, const struct device_state *device,
                         enum stat_dir dir)
{
    struct row packets = traffic_packets(from, device, dir);
    return stat_known_count(&packets.value);
}

static double offered_to_device(const struct finding_index *index,
                                const struct device_state *device, enum stat_dir dir,
                                double packets)
{
    double offered = packets;
    double lost = 0;
    FOR_EACH_PLACE(at, &index->by_owner, (uintptr_t)device) {
        const struct finding *finding = &index->findings->list[at.place];
        if (!is_loss(finding, dir))
            continue;
        lost += (double)finding->amount.count;
        offered += loss_is_outside_traffic(finding) ? (double)finding->amount.count : 0;
    }
    return isnan(offered) ? NAN : fmax(offered, lost);
}

static double offered_to_ip(const struct finding_index *index, const struct baseline_view *from,
                            enum stat_dir dir)
{
    static const struct counter_sum received = {{"IpInReceives", "Ip6InReceives"}, {NULL}};
    static const struct counter_sum made = {{"IpOutRequests", "Ip6OutRequests"}, {NULL}};
    static const struct counter_sum sent = {
        {"IpOutRequests", "Ip6OutRequests", "IpForwDatagrams", "Ip6OutForwDatagrams"}, {NULL}};
    /* Before there was an OutTransmits, OutRequests held the forwarded packets too. */
    const struct counter_sum *terms = dir == STAT_RX                          ? &received
                                      : host_row(from, "IpOutTransmits").decl ? &sent
                                                                              : &made;
    struct host_sum sum = host_sum_of(from, terms);
    double offered = stat_known_count(&sum.value);
    double lost = 0;
    FOR_EACH_PLACE(at, &index->by_netns, from->netns_id) {
        const struct finding *finding = &index->findings->list[at.place];
        if (!is_loss(finding, dir))
            continue;
        lost += (double)finding->amount.count;
        offered += finding->cause == SEND_FULL ? (double)finding->amount.count : 0;
    }
    return isnan(offered) ? NAN : fmax(offered, lost);
}

double shares_offered_at(const struct finding_index *index, const struct baseline_view *from,
                         const struct device_state *owner, enum source_scope scope,
                         enum stat_dir dir)
{
    if (scope == SCOPE_DEVICE)
        return offered_to_device(index, owner, dir, packets_of(from, owner, dir));
    const struct baseline_view inside = view_inside(from, owner);
    if (scope == SCOPE_NAMESPACE)
        return offered_to_ip(index, &inside, dir);
    const struct findings *findings = index->findings;
    double offered = (double)host_count(from, "processed");
    for (size_t i = 0; i < findings->count; i++)
        if (findings->list[i].scope == SCOPE_HOST && is_loss(&findings->list[i], dir))
            offered += (double)findings->list[i].amount.count;
    return offered;
}

void shares_set(struct findings *findings, const struct baseline_view *from)
{
    struct finding_index index = finding_index_of(findings);
    for (struct finding *finding = findings->list; finding < findings->list + findings->count;
         finding++) {
        enum stat_dir dir = cause_of(finding)->dir;
        double count = (double)finding->amount.count;
        if (cause_of(finding)->intent == ONLY_A_WARNING || finding->is_of_forgotten)
            continue;
        const struct baseline_view inside = view_inside(from, finding->device_state);
        if (finding->scope == SCOPE_NAMESPACE)
            finding->share = count / offered_to_ip(&index, &inside, dir);
        else if (finding->scope == SCOPE_HOST)
            finding->share = count / (count + (double)host_count(from, "processed"));
        else
            finding->share =
                count / offered_to_device(&index, finding->device_state, dir,
                                          packets_of(from, finding->device_state, dir));
    }
    finding_index_free(&index);
}

static void choose_counted(struct traffic_cache *cache, const struct monitor *monitor)
{
    size_t count = 0;
    struct stacked_device *stacked = xcalloc(monitor->device_state_count, sizeof *stacked);
    for (size_t i = 0; i < monitor->device_state_count; i++)
        if (device_state_name(&monitor->device_states[i]))
            stacked[count++].device = monitor->device_states[i].device;
    stacking_choose(monitor->devices, stacked, count);
    for (size_t i = 0, at = 0; at < count; i++) {
        const struct device *device = monitor->device_states[i].device;
        if (stacked[at].device == device)
            cache->devices[i].is_counted = stacked[at++].is_counted && !device->parent_id;
    }
    free(stacked);
    device_list_unref(cache->links);
    cache->links = device_list_ref(monitor->devices);
}

/* Of links that see the same packets, one is enough, unless another was offered more. */
static double offered_to_all(struct traffic_cache *cache, const struct finding_index *index,
                             const struct baseline_view *from, enum stat_dir dir)
{
    const struct monitor *monitor = from->monitor;
    if (cache->links != monitor->devices)
        choose_counted(cache, monitor);
    double sum = NAN;
    double most = NAN;
    double at_far_ends = NAN;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device = &monitor->device_states[i];
        struct device_packets *packets = &cache->devices[i];
        for (enum stat_dir each = STAT_RX; !packets->is_known && each <= STAT_TX; each++)
            packets->counts[each] =
                device_state_name(device) ? packets_of(from, device, each) : NAN;
        packets->is_known = true;
        double offered = offered_to_device(index, device, dir, packets->counts[dir]);
        most = fmax(most, offered);
        if (packets->is_counted && !isnan(offered))
            sum = fmax(sum, 0) + offered;
        /* What pods receive, the host's ends count as sent, and the other way round. */
        else if (device->device->netns_id && device->topology.peer && !isnan(offered))
            at_far_ends = fmax(at_far_ends, 0) + offered;
    }
    return fmax(fmax(sum, most), at_far_ends);
}

/*
 * What passes between namespaces is both sent and received, but it began only once: in some
 * namespace's IP, or beyond a link. NAN where that is not known. It follows offered_to_all().
 */
static double packets_begun(const struct traffic_cache *cache, const struct finding_index *index,
                            const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    if (!monitor->has_namespaces || monitor->devices->unwatched)
        return NAN;
    double begun = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *link = &monitor->device_states[i];
        const struct device_packets *packets = &cache->devices[i];
        if (packets->is_counted && !link->topology.peer &&
            strcmp(link->device->kind, "loopback") != 0)
            begun += fmax(offered_to_device(index, link, STAT_RX, packets->counts[STAT_RX]), 0);
    }
    struct baseline_view inside = *from;
    do
        begun +=
            (double)(host_count(&inside, "IpOutRequests") + host_count(&inside, "Ip6OutRequests"));
    while (next_namespace(&inside));
    return begun;
}

/* One packet may pass through several namespaces, so theirs are not added. */
static double most_offered_to_ip(const struct finding_index *index,
                                 const struct baseline_view *from,
                                 const struct device_state *device, enum stat_dir dir)
{
    struct baseline_view inside = device ? view_inside(from, device) : *from;
    double most = NAN;
    do
        most = fmax(most, offered_to_ip(index, &inside, dir));
    while (!device && next_namespace(&inside));
    return most;
}

double shares_offered_cached(struct traffic_cache *cache, const struct findings *findings,
                             const struct baseline_view *from, const struct device_state *device)
{
    double lost[STAT_TX + 1] = {0};
    bool in_ip[STAT_TX + 1] = {0};
    for (const struct finding *finding = findings->list; finding < findings->list + findings->count;
         finding++) {
        if (cause_of(finding)->intent != HARMFUL)
            continue;
        lost[cause_of(finding)->dir] += (double)finding->amount.count;
        in_ip[cause_of(finding)->dir] |= finding->scope != SCOPE_DEVICE;
    }
    struct finding_index index = finding_index_of(findings);
    bool is_clean = lost[STAT_RX] + lost[STAT_TX] == 0;
    double each[] = {[STAT_RX] = NAN, [STAT_TX] = NAN};
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        if (!is_clean && lost[dir] == 0)
            continue;
        each[dir] = device ? offered_to_device(&index, device, dir, packets_of(from, device, dir))
                           : offered_to_all(cache, &index, from, dir);
        if (is_clean || in_ip[dir])
            each[dir] = fmax(each[dir], most_offered_to_ip(&index, from, device, dir));
    }
    double offered = fmax(each[STAT_RX], each[STAT_TX]);
    if (lost[STAT_RX] > 0 && lost[STAT_TX] > 0) {
        uint64_t both =
            host_count(from, "IpForwDatagrams") + host_count(from, "Ip6OutForwDatagrams");
        double sum = each[STAT_RX] + each[STAT_TX] - (double)both;
        if (!device && !isnan(sum))
            sum = fmin(sum, packets_begun(cache, &index, from));
        offered = fmax(offered, sum);
    }
    finding_index_free(&index);
    return isnan(offered) ? NAN : fmax(offered, lost[STAT_RX] + lost[STAT_TX]);
}

double shares_offered(const struct findings *findings, const struct baseline_view *from,
                      const struct device_state *device)
{
    struct traffic_cache cache = {0};
    traffic_cache_reset(&cache, from->monitor->device_state_count);
    double offered = shares_offered_cached(&cache, findings, from, device);
    traffic_cache_free(&cache);
    return offered;
}
