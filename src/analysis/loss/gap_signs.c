#include "analysis/loss/gap_signs.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/loss/host_stats.h"
#include "analysis/loss/reasons/sites.h"

static bool may_hide_loss(const struct loss_match *match)
{
    enum loss_intent intent = loss_causes[rule_cause(match->rule)].intent;
    return row_is_lower_bound(&match->row) && !match->rule->is_backed &&
           (intent == HARMFUL || intent == PERHAPS_INTENDED || match->rule->tally == T_RDMA_LINK);
}

static void add_short_counter(struct gaps *gaps, const struct row *row)
{
    const struct device_state *device = row->device_state;
    struct buffer label = {0};
    row_append_label(&label, row);
    if (device->removed)
        gap_add(gaps, GAP_LINK_REMOVED, device, 0,
                "It was removed, and what %s counted after the last reading is not known.",
                buffer_text(&label));
    else if (row->track->traits->role == SOURCE_ROLE_QDISC)
        gap_add(gaps, GAP_QDISC_REPLACED, device, 0,
                "A qdisc was replaced or removed, and the last of its %s is not known.",
                buffer_text(&label));
    else if (row->track->traits->role == SOURCE_ROLE_RDMA)
        gap_add(gaps, GAP_COUNTER_SHORT, device, 0,
                "The rdma counter %s has stopped at its maximum, was reset or was not always read, "
                "so it may be short. To clear a stopped one: perfquery -R",
                buffer_text(&label));
    else if (row->track->traits->role == SOURCE_ROLE_XDP_SOCKETS)
        gap_add(gaps, GAP_COUNTER_SHORT, device, 0,
                "An AF_XDP socket was closed, and what it dropped after the last reading is not "
                "known.");
    else
        gap_add(gaps, GAP_COUNTER_SHORT, device, 0,
                "The %s counter %s was reset, may have wrapped or was not always read, so it may "
                "be short.",
                row->track->block->source, buffer_text(&label));
    buffer_free(&label);
}

void gaps_add_short_counters(struct gaps *gaps, const struct loss_matches *matches)
{
    const struct device_state *device = matches->count ? matches->list->row.device_state : NULL;
    for (size_t at = 0; device && at < device->track_count; at++) {
        const struct source_track *track = &device->tracks[at];
        const struct loss_match *match = matches->list;
        const struct loss_match *end = match + matches->count;
        while (match < end && !(match->row.track == track && may_hide_loss(match)))
            match++;
        if (match == end || (block_is_failing(track->block) && !device->removed))
            continue;
        /* A virtual link's driver counts nothing that its last link counters do not hold. */
        if (device->removed && track->traits->role == SOURCE_ROLE_DRIVER &&
            device_counts_in_software(device->device))
            continue;
        add_short_counter(gaps, &match->row);
    }
}

static bool hides_loss(const struct baseline_view *from, const struct device_state *device,
                       const struct source_track *track)
{
    /* These two have a link's last counts, unless they were late for them. */
    if (device->removed)
        return block_is_failing(track->block) &&
               device->removed_at > from->monitor->marks[from->mark].time &&
               (track->traits->role == SOURCE_ROLE_LINK ||
                track->traits->role == SOURCE_ROLE_QDISC);
    bool awaits = track->block->set && !track_mark(track, from->mark).baseline;
    return (block_is_failing(track->block) || awaits) &&
           loss_source_has_rules(track->block->source);
}

/* A pair loses its carrier whenever a container stops, and counts what it then drops. */
static uint32_t carrier_losses(const struct baseline_view *from, const struct device_state *device)
{
    uint32_t losses = device->device->carrier_losses - device->carrier_losses_at[from->mark];
    return losses && !device_counts_in_software(device->device) ? losses : 0;
}

bool device_has_gap_signs(const struct baseline_view *from, const struct device_state *device)
{
    for (size_t at = 0; at < device->track_count; at++)
        if (hides_loss(from, device, &device->tracks[at]))
            return true;
    return carrier_losses(from, device);
}

void gaps_add_device(struct gaps *gaps, const struct baseline_view *from,
                     const struct device_state *device)
{
    for (size_t at = 0; at < device->track_count; at++) {
        const struct source_block *block = device->tracks[at].block;
        if (!hides_loss(from, device, &device->tracks[at]))
            continue;
        bool has_failed = block->state == STATE_FAILED;
        gap_add(gaps, has_failed ? GAP_SOURCE_FAILED : GAP_SOURCE_STALE, device, 0,
                "The %s source %s, so its drops are not known%s%s.", block->source,
                has_failed ? "is failing" : "has not answered",
                block->remarks->message[0] ? ": " : "", block->remarks->message);
    }
    if (carrier_losses(from, device))
        gap_add(gaps, GAP_CARRIER, device, 0,
                "The link lost its carrier, and what was sent to it meanwhile is counted nowhere "
                "here.");
}

void gaps_add_warnings(struct gaps *gaps, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *warning = &findings->list[i];
        if (cause_of(warning)->may_hide_loss)
            gap_add(gaps, GAP_WARNING, warning->device_state, 0,
                    "The warning \"%s\" may stand for lost packets that nothing counts.",
                    cause_of(warning)->title);
    }
}

static void add_neighbours(struct gaps *gaps, const struct baseline_view *from,
                           const struct device_state *device)
{
    static const char failed[] = "neigh_failed";
    struct row total = host_row(from, failed);
    const char *last =
        total.decl ? device_state_property(total.device_state, "failed neighbour") : NULL;
    uint64_t on_links = 0;
    for (size_t i = 0; total.value.count && i < track_stat_count(total.track); i++) {
        struct row row = row_at(from, total.device_state, total.track, i);
        if (strcmp(row.decl->name, failed) != 0 || !row.decl->instance || row_is_idle(&row))
            continue;
        on_links += row.value.count;
        const struct device_state *link =
            monitor_link_named(from->monitor, total.device_state->netns, row.decl->instance);
        if (!device || link == device)
            gap_add(gaps, GAP_NEIGHBOUR, link ? link : namespace_state(from), 0,
                    "A next hop did not answer, %" PRIu64 " time%s, and nothing counts the packets "
                    "that waited for it%s%s. See: ip neigh show nud failed",
                    row.value.count, row.value.count == 1 ? "" : "s", last ? ". The last was " : "",
                    last ? last : "");
    }
    if (total.value.count > on_links)
        gap_add(gaps, GAP_NEIGHBOUR, namespace_state(from), 0,
                "A next hop did not answer, on one of too many links to list. See: ip neigh show "
                "nud failed");
    if (row_is_lower_bound(&total) && !block_is_failing(total.track->block))
        gap_add(gaps, GAP_EVENTS_MISSED, namespace_state(from), 0,
                "Some news of neighbours was missed, so one may have failed to answer.");
}

static void add_waiting(struct gaps *gaps, const struct baseline_view *from)
{
    if (row_level(host_row(from, "neigh_waiting")) > 0)
        gap_add(gaps, GAP_NEIGHBOUR, namespace_state(from), 0,
                "Packets are waiting for a next hop that has not answered yet. See: ip neigh show "
                "nud incomplete");
}

static void add_fragments(struct gaps *gaps, const struct baseline_view *from)
{
    int64_t waiting = row_level(host_row(from, "fragments_waiting"));
    uint64_t came =
        waiting > 0 ? host_count(from, "IpReasmReqds") + host_count(from, "Ip6ReasmReqds") : 0;
    uint64_t datagrams = came < (uint64_t)waiting ? came : (uint64_t)waiting;
    if (datagrams)
        gap_add(gaps, GAP_FRAGMENTS, namespace_state(from), datagrams,
                "%" PRIu64 " datagram%s still waiting for a fragment, and will count as lost only "
                "when that times out.",
                datagrams, datagrams == 1 ? " is" : "s are");
}

static void add_unread(struct gaps *gaps, const struct monitor *monitor)
{
    size_t unread = 0;
    for (size_t i = 0; monitor->has_namespaces && i < monitor->device_state_count; i++)
        unread += device_is_namespace(monitor->device_states[i].device) &&
                  !monitor->device_states[i].device->up;
    if (unread)
        gap_add(gaps, GAP_NAMESPACES_UNREAD, NULL, 0,
                "%zu namespace%s could not be entered, which takes root or CAP_SYS_ADMIN, and room "
                "for 32 open files. At most the IP, TCP and UDP counters there are read.",
                unread, unread == 1 ? "" : "s");
}

void gaps_add_run(struct gaps *gaps, const struct baseline_view *from,
                  const struct device_state *device)
{
    const struct monitor *monitor = from->monitor;
    const struct mark *mark = &monitor->marks[from->mark];
    const struct event *event = &monitor->last_gap_event;
    if (monitor->gap_events > mark->gap_events_before)
        gap_add(gaps, event->type == EVENT_REPLAY ? GAP_TEXT_SKIPPED : GAP_EVENTS_MISSED, NULL, 0,
                "Something may have gone uncounted: %s.", event_line(event).text);
    if (!device)
        add_unread(gaps, monitor);
}

void gaps_add_namespace(struct gaps *gaps, const struct baseline_view *from,
                        const struct device_state *device)
{
    const struct mark *mark = &from->monitor->marks[from->mark];
    if (device && device->device->origin != ORIGIN_KERNEL)
        return;
    if (!reasons_cover(from))
        add_neighbours(gaps, from, device);
    add_waiting(gaps, from);
    add_fragments(gaps, from);
    if (!device && !from->netns_id && mark->forgotten.short_devices)
        gap_add(gaps, GAP_LINK_REMOVED, namespace_state(from), 0,
                "%" PRIu32 " of the links that were removed earlier may have dropped more after "
                "their last reading.",
                mark->forgotten.short_devices);
}
