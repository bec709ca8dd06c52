#include "analysis/loss/balances.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/loss/host_stats.h"
#include "analysis/loss/readings/read_skew.h"
#include "util/alloc.h"

static bool is_input(enum ip_balance balance)
{
    return balance == IP4_INPUT || balance == IP6_INPUT;
}

static bool is_ipv6(enum ip_balance balance)
{
    return balance == IP6_INPUT || balance == IP6_OUTPUT;
}

static int64_t highest(const struct baseline_view *from, const char *gauge)
{
    return row_highest_level(host_row(from, gauge));
}

/* Each of these takes healthy packets out of IP's sight, or shows it some twice. */
static bool is_upset(const struct baseline_view *from, enum ip_balance balance)
{
    return highest(from, is_input(balance) ? "ipvs_services" : "ipsec_states") > 0 ||
           highest(from, "vrfs") > 0 || highest(from, "multicast_routing") > 0;
}

/* Saved text may have no times, and its readings are then taken to be at least a second apart. */
static double highest_rate(const struct baseline_view *from, const struct row *row)
{
    return from->monitor->is_untimed ? (double)row->value.count
                                     : counter_top_rate(from, row->track, &row->value);
}

struct balance_reading balance_read(const struct baseline_view *from, enum ip_balance balance)
{
    struct host_sum sum = host_sum_of(from, &ip_balances[balance]);
    if (!sum.has_all_terms || is_upset(from, balance) ||
        device_state_property(sum.first.device_state, MIXED_MOMENTS_PROPERTY))
        return (struct balance_reading){.missing = stat_absent()};
    bool is_last = from->mean_rates || !counter_may_move(from, sum.first.track, &sum.first.value);
    /* A term that is short is a gap of its own. The source has waited out any packet in flight. */
    return (struct balance_reading){
        true, sum.is_exact ? sum.value : stat_absent(),
        highest_rate(from, &sum.first) * SECONDS_WITHIN_READING,
        is_last && sum.value.count && balance_has_suspects(from, balance), sum.first.track};
}

/* IP drops multicast for a group that it has not joined, and counts nothing. */
static uint64_t unjoined_multicast(const struct baseline_view *from, enum ip_balance balance,
                                   bool is_strict)
{
    if (is_ipv6(balance))
        return host_count(from, "Ip6InMcastPkts");
    const struct monitor *monitor = from->monitor;
    uint64_t heard = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *link = &monitor->device_states[i];
        /* A NIC filters most groups, and what it does count is largely not IP. */
        if (is_inside(from, link) && (!is_strict || device_counts_in_software(link->device)))
            heard += row_in_role(from, link, SOURCE_ROLE_LINK, "multicast").value.count;
    }
    uint64_t taken = host_count(from, "IpExtInMcastPkts") + host_count(from, "Ip6InMcastPkts");
    return heard > taken ? heard - taken : 0;
}

/* How many things could drop there unseen; LEVEL_UNKNOWN if they cannot be read. */
struct suspects {
    int64_t rules, routes;
    bool martians;      /* some were counted, here or in another namespace */
    bool legacy_tables; /* nothing tells of a rule that came and went in one of those */
};

static struct suspects suspects_of(const struct baseline_view *from, enum ip_balance balance)
{
    int64_t forward = highest(from, "uncounted_forward");
    int64_t rules = highest(from, is_input(balance) ? "uncounted_input" : "uncounted_output");
    /* Older kernels count a packet as forwarded only after the forward hook. */
    if (rules != LEVEL_UNKNOWN && is_input(balance) == !host_row(from, "IpOutTransmits").decl)
        rules += forward;
    const char *routes = is_ipv6(balance) ? "rejecting_routes6" : "rejecting_routes";
    struct suspects suspects = {
        rules, is_input(balance) ? highest(from, routes) : 0,
        balance == IP4_INPUT && host_count(from, "martians"),
        highest(from, is_ipv6(balance) ? "legacy_tables6" : "legacy_tables") > 0};
    /* What there was before the run began is not known. */
    const char *mark = from->monitor->marks[from->mark].name;
    if (from->mark == 0 ? strcmp(mark, START_MARK) != 0 : strcmp(mark, BOOT_MARK) == 0)
        return (struct suspects){rules ? rules : 1, is_input(balance), suspects.martians,
                                 suspects.legacy_tables};
    return suspects;
}

bool balance_has_suspects(const struct baseline_view *from, enum ip_balance balance)
{
    struct suspects suspects = suspects_of(from, balance);
    return suspects.rules > 0 || suspects.routes > 0;
}

static bool suspects_may_drop(struct suspects suspects, enum ip_balance balance)
{
    return suspects.rules || suspects.routes || suspects.legacy_tables || !is_input(balance);
}

bool balance_may_drop(const struct baseline_view *from, enum ip_balance balance)
{
    return suspects_may_drop(suspects_of(from, balance), balance);
}

static const char *unread_firewall(const struct baseline_view *from)
{
    const struct source_track *track = device_state_track(namespace_state(from), "firewall");
    return track && strstr(track->block->remarks->message, "CAP_NET_ADMIN")
               ? "the firewall, whose rules cannot be read without CAP_NET_ADMIN"
               : "the firewall, whose rules were not read";
}

static void append_places(struct buffer *out, const struct baseline_view *from,
                          enum ip_balance balance, struct suspects suspects)
{
    const char *const places[] = {
        suspects.rules > 0 ? "a firewall rule or policy that has no counter" : NULL,
        suspects.rules < 0 ? unread_firewall(from) : NULL,
        !suspects.rules && suspects.legacy_tables ? "an iptables-legacy rule that came and went"
                                                  : NULL,
        suspects.routes ? "a blackhole, prohibit or unreachable route" : NULL,
        suspects.martians ? "an impossible address" : NULL,
        !is_input(balance) ? "a cgroup's BPF program" : NULL,
        !is_input(balance) && !suspects.rules ? "NAT with no address to use" : NULL,
        is_input(balance) ? "multicast for a group that was not joined, which is harmless" : NULL,
        balance == IP6_INPUT ? "fragments that conntrack joined, also harmless" : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i])
            buffer_printf(out, "%s%s", out->length ? "; " : "", places[i]);
}

static void add_unexplained(struct gaps *gaps, const struct baseline_view *from,
                            enum ip_balance balance, uint64_t packets, struct suspects suspects)
{
    struct buffer places = {0};
    append_places(&places, from, balance, suspects);
    gap_add(gaps, GAP_UNEXPLAINED, namespace_state(from), packets,
            "%" PRIu64 " IPv%d packet%s %s, with no drop counted. Likely: %s.", packets,
            is_ipv6(balance) ? 6 : 4, packets == 1 ? "" : "s",
            is_input(balance) ? "came in and went nowhere"
            : packets == 1    ? "was to be sent and never left"
                              : "were to be sent and never left",
            buffer_text(&places));
    buffer_free(&places);
}

static uint64_t explain(struct gaps *gaps, struct gaps *notes, const struct baseline_view *from,
                        const struct balance_rest *rests, enum ip_balance balance)
{
    uint64_t missing = rests[balance].missing;
    struct suspects suspects = suspects_of(from, balance);
    /* A rule's counter does not tell the IP version, so it may have come off the wrong balance. */
    for (enum ip_balance other = 0; other < IP_BALANCE_COUNT; other++) {
        if (other == balance || !rests[other].explained || !balance_has_suspects(from, other) ||
            balance_has_suspects(from, balance))
            continue;
        add_unexplained(gaps, from, other, missing, suspects_of(from, other));
        return 0;
    }
    bool may_drop = suspects_may_drop(suspects, balance);
    uint64_t harmless = !may_drop ? missing : 0;
    if (may_drop && is_input(balance))
        harmless = unjoined_multicast(from, balance, suspects.rules > 0 || suspects.routes > 0);
    if (harmless < missing) {
        add_unexplained(gaps, from, balance, missing, suspects);
        return 0;
    }
    add_unexplained(notes, from, balance, missing, suspects);
    return may_drop ? missing : 0;
}

uint64_t balances_explain(struct gaps *gaps, struct gaps *notes, const struct baseline_view *from,
                          const struct balance_rest rests[IP_BALANCE_COUNT])
{
    uint64_t in_notes = 0;
    for (enum ip_balance balance = 0; balance < IP_BALANCE_COUNT; balance++)
        in_notes += rests[balance].missing ? explain(gaps, notes, from, rests, balance) : 0;
    return in_notes;
}

/* What a tunnel sends over IPv6 is counted as it leaves, but not as it is made. */
void balance_explain_surplus(struct gaps *gaps, const struct baseline_view *from)
{
    if (highest(from, "uncounted_output") <= 0 && highest(from, "uncounted_forward") <= 0)
        return;
    uint64_t made = 0;
    uint64_t left = 0;
    for (const char *const *name = ip_balances[IP6_OUTPUT].plus; *name; name++)
        made += host_count(from, *name);
    for (const char *const *name = ip_balances[IP6_OUTPUT].minus; *name; name++)
        left += host_count(from, *name);
    bool has_tunnel = false;
    for (size_t i = 0; left > made && i < from->monitor->device_state_count; i++)
        has_tunnel |= device_is_tunnel(from->monitor->device_states[i].device);
    if (has_tunnel && (double)(left - made) > balance_read(from, IP6_OUTPUT).doubt + 1)
        gap_add(gaps, GAP_UNEXPLAINED, namespace_state(from), 0,
                "A tunnel over IPv6 hides what a firewall rule or policy that has no counter may "
                "drop on the way out. Give it a counter.");
}
