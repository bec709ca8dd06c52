#include "analysis/loss/reasons/kernel_reasons.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "frame/drop_site.h"
#include "util/text.h"

void finding_sites_add(struct finding_sites *sites, struct site_share share)
{
    struct site_share *smallest = sites->list;
    for (struct site_share *one = sites->list; one < sites->list + sites->count; one++) {
        if (one->index == share.index) {
            one->packets += share.packets;
            one->is_shared |= share.is_shared;
            return;
        }
        smallest = one->packets < smallest->packets ? one : smallest;
    }
    if (sites->count < MAX_FINDING_SITES)
        sites->list[sites->count++] = share;
    else if (smallest->packets < share.packets)
        *smallest = share;
}

static void add_reason(struct kernel_reasons *told, const struct stat_decl *decl, uint64_t packets)
{
    struct site site;
    if (!site_of(decl, &site))
        return;
    struct kernel_reason *reason = told->reasons;
    while (reason < told->reasons + told->reason_count &&
           (strcmp(reason->name, decl->name) != 0 || strcmp(reason->function, site.function) != 0))
        reason++;
    told->reason_count += reason == told->reasons + told->reason_count;
    reason->name = decl->name;
    reason->meaning = decl->meaning;
    text_copy(reason->function, sizeof reason->function, site.function);
    reason->packets += packets;
}

static int compare_reasons(const void *a, const void *b)
{
    const struct kernel_reason *left = a;
    const struct kernel_reason *right = b;
    if (left->packets != right->packets)
        return left->packets > right->packets ? -1 : 1;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->function, right->function);
}

static bool is_at(const struct stat_decl *decl, const char *site, const char *dir)
{
    return decl->instance && decl->dir && strcmp(decl->instance, site) == 0 &&
           strcmp(stat_dir_name(decl->dir), dir) == 0;
}

static uint64_t extra_segments(const struct baseline_view *from, const struct source_track *track,
                               const struct stat_decl *buffers)
{
    size_t length = strlen(buffers->name);
    for (size_t i = 0; buffers->dir && i < track_stat_count(track); i++) {
        const struct stat_decl *decl = track_decl(track, i);
        if (decl->unit == STAT_UNIT_COUNT && strncmp(decl->name, buffers->name, length) == 0 &&
            strcmp(decl->name + length, EXTRA_SEGMENTS) == 0 &&
            is_at(decl, buffers->instance, stat_dir_name(buffers->dir)))
            return track_since(track, from->mark, i).count;
    }
    return 0;
}

static int compare_addresses(const struct item *a, const struct item *b)
{
    int order = 0;
    for (size_t i = FLOW_PROTOCOL; !order && i <= FLOW_DESTINATION_PORT; i++)
        order = strcmp(a->labels[i], b->labels[i]);
    return order;
}

static int compare_flows(const void *a, const void *b)
{
    const struct dropped_flow *left = a;
    const struct dropped_flow *right = b;
    if (left->packets != right->packets)
        return left->packets > right->packets ? -1 : 1;
    return compare_addresses(left->item, right->item);
}

static bool is_of_sites(const struct item *item, const struct source_track *track,
                        const struct finding_sites *sites)
{
    for (size_t i = 0; strcmp(item->kind, FLOW_KIND) == 0 && i < sites->count; i++) {
        const struct stat_decl *decl = track_decl(track, sites->list[i].index);
        if (strcmp(decl->name, item->labels[FLOW_REASON]) == 0 &&
            is_at(decl, item->labels[FLOW_SITE], item->labels[FLOW_DIR]))
            return true;
    }
    return false;
}

/* One flow may have been dropped at several sites. Returns the packets of those that are listed. */
static uint64_t find_flows(struct kernel_reasons *told, const struct item_list *items,
                           const struct source_track *track, const struct finding_sites *sites)
{
    struct dropped_flow flows[MAX_ITEMS];
    size_t count = 0;
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->items[i];
        if (!is_of_sites(item, track, sites))
            continue;
        size_t at = 0;
        while (at < count && compare_addresses(flows[at].item, item) != 0)
            at++;
        if (at == count)
            flows[count++] = (struct dropped_flow){item, 0};
        flows[at].packets += item->counts[0];
    }
    qsort(flows, count, sizeof *flows, compare_flows);
    uint64_t listed = 0;
    for (size_t i = 0; i < count && i < MAX_FINDING_FLOWS; i++) {
        told->flows[told->flow_count++] = flows[i];
        listed += flows[i].packets;
    }
    return listed;
}

struct kernel_reasons kernel_reasons_of(const struct baseline_view *from,
                                        const struct finding_sites *sites, uint64_t packets)
{
    struct kernel_reasons told = {0};
    const struct source_track *track =
        sites->count ? reasons_row(from, "drops_skipped").track : NULL;
    if (!track)
        return told;
    uint64_t at_sites = 0;
    uint64_t extra = 0;
    for (const struct site_share *one = sites->list; one < sites->list + sites->count; one++) {
        const struct stat_decl *decl = track_decl(track, one->index);
        add_reason(&told, decl, one->packets);
        at_sites += track_since(track, from->mark, one->index).count;
        extra += extra_segments(from, track, decl);
        told.flows_are_shared |= one->is_shared;
    }
    qsort(told.reasons, told.reason_count, sizeof *told.reasons, compare_reasons);
    told.segments = extra && !told.flows_are_shared ? packets + extra : 0;
    uint64_t listed = find_flows(&told, track_items(track, from->mark), track, sites);
    told.flows_are_short = listed < packets || listed < at_sites;
    return told;
}

static void append_end(struct buffer *out, const char *address, const char *port)
{
    buffer_printf(out,
                  !port[0]               ? "%s%s"
                  : strchr(address, ':') ? "[%s]:%s"
                                         : "%s:%s",
                  address, port);
}

void flow_append_name(struct buffer *out, const struct dropped_flow *flow)
{
    const struct item *item = flow->item;
    buffer_puts(out, item->labels[FLOW_PROTOCOL]);
    if (!item->labels[FLOW_SOURCE][0])
        return;
    buffer_puts(out, " ");
    append_end(out, item->labels[FLOW_SOURCE], item->labels[FLOW_SOURCE_PORT]);
    buffer_puts(out, " > ");
    append_end(out, item->labels[FLOW_DESTINATION], item->labels[FLOW_DESTINATION_PORT]);
}

void kernel_reasons_append_flows(struct buffer *out, const struct kernel_reasons *told, size_t most,
                                 const char *separator)
{
    for (size_t i = 0; i < told->flow_count && i < most; i++) {
        buffer_printf(out, "%s%" PRIu64 " ", i ? separator : "", told->flows[i].packets);
        flow_append_name(out, &told->flows[i]);
    }
    if (told->flows_are_short || told->flow_count > most)
        buffer_printf(out, "%s%s", told->flow_count ? separator : "",
                      told->flow_count ? "and more that are not listed" : "none could be listed");
    if (told->flows_are_shared)
        buffer_printf(out, "%ssome may belong to another finding", separator);
}
