#include "analysis/loss/unwatched.h"

#include "analysis/loss/balances.h"
#include "analysis/loss/host_stats.h"
#include "util/text.h"

static const struct place {
    const char *name;
    const char *needs;     /* a stat of the namespace or host that is there if it is watched */
    const char *spoilt_by; /* a gauge of things there whose drops cannot be seen */
} places[PLACE_COUNT] = {
    [PLACE_NIC] = {.name = "nic"},
    [PLACE_LINK] = {.name = "link"},
    [PLACE_QDISC] = {.name = "qdisc"},
    [PLACE_BRIDGE] = {.name = "bridge"},
    [PLACE_BACKLOG] = {"backlog", .needs = "time_squeeze"},
    [PLACE_STACK] = {"stack", .needs = "IpInReceives"},
    [PLACE_INPUT_BALANCE] = {.name = "input_balance"},
    [PLACE_OUTPUT_BALANCE] = {.name = "output_balance"},
    [PLACE_FIREWALL] = {"firewall", "uncounted_link", "uncounted_link"},
    [PLACE_CONNTRACK] = {"conntrack", .needs = "conntrack_drop"},
    [PLACE_NFQUEUE] = {"nfqueue", .needs = "nfqueue_dropped"},
    [PLACE_IPSEC] = {"ipsec", .needs = "XfrmInError"},
    [PLACE_NEIGHBOUR] = {"neighbour", .needs = "neigh_failed"},
    [PLACE_CAPTURE] = {"capture", "packet_drops", "packet_rings"},
    [PLACE_OTHER_LINKS] = {.name = "other_links"},
};

const char *loss_place_name(enum loss_place place)
{
    return places[place].name;
}

static bool reads(const struct device_state *device, enum source_role role)
{
    const struct source_track *track = device_state_role_track(device, role);
    return track && (role == SOURCE_ROLE_QDISC || track->block->state != STATE_UNSUPPORTED);
}

unsigned unwatched_on_device(const struct device_state *device)
{
    if (!device_state_is_live_device(device) || device->device->origin == ORIGIN_USERSPACE)
        return 0;
    bool is_saved = device->device->origin == ORIGIN_SAVED;
    bool is_loopback = is_saved && text_matches("lo|*/lo|lo@*", device->device->name);
    bool is_nic = !device->device->kind[0] && !is_loopback;
    bool has_no_qdisc = is_saved && device_state_property(device, NO_QDISC_PROPERTY);
    return (reads(device, SOURCE_ROLE_LINK) ? 0 : PLACE(PLACE_LINK)) |
           (reads(device, SOURCE_ROLE_QDISC) || has_no_qdisc ? 0 : PLACE(PLACE_QDISC)) |
           (reads(device, SOURCE_ROLE_DRIVER) || !is_nic ? 0 : PLACE(PLACE_NIC));
}

unsigned unwatched_in_namespace(const struct baseline_view *from)
{
    const struct device_list *links = from->monitor->devices;
    unsigned unwatched = links && links->unwatched ? PLACE(PLACE_OTHER_LINKS) : 0;
    for (enum loss_place at = 0; at < PLACE_COUNT; at++) {
        const struct place *place = &places[at];
        if ((place->needs && !host_row(from, place->needs).decl) ||
            (place->spoilt_by && row_highest_level(host_row(from, place->spoilt_by)) > 0))
            unwatched |= PLACE(at);
    }
    unwatched |= balance_read(from, IP4_INPUT).is_watched ? 0 : PLACE(PLACE_INPUT_BALANCE);
    unwatched |= balance_read(from, IP4_OUTPUT).is_watched ? 0 : PLACE(PLACE_OUTPUT_BALANCE);
    return unwatched;
}
