/* The `route` source: where routing, neighbours and reassembly lose packets that IP does not count.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/listing.h"
#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"
#include "sources/route/ip_features.h"
#include "sources/route/neighbours.h"
#include "sources/route/routing_tables.h"
#include "util/alloc.h"

#define NEIGHBOUR_PERIOD (2 * SECOND)
#define FEATURE_PERIOD (5 * SECOND)
/* By default a neighbour's second probe is sent after this long. */
#define USUAL_PATIENCE SECOND
/* A little under the sum of the waits, as the kernel tells ages roughly. */
#define PATIENCE_AT_MARK (80 * MILLISECOND)

/* A steady stream of fragments has some in flight most of the time, so it takes many looks. */
#define FRAGMENT_PAUSE (500 * MICROSECOND)
enum { FRAGMENT_LOOKS = 60 };

/* At a mark, these let a healthy neighbour answer. */
static const int64_t waits[] = {2 * MILLISECOND, 18 * MILLISECOND, 80 * MILLISECOND};

enum {
    NEIGH_FAILED,
    NEIGH_WAITING,
    FRAGMENTS_WAITING,
    REJECTING_ROUTES,
    REJECTING_ROUTES6,
    MARTIANS,
    LINKS_WITHOUT_IPV6,
    IPSEC_STATES,
    VRFS,
    MULTICAST_ROUTING,
};

static const struct field fields[] = {
    [NEIGH_FAILED] = {"neigh_failed", STAT_TX, STAT_UNIT_EVENTS, STAT_DROP,
                      .meaning = "Times that a neighbour did not answer ARP or neighbour "
                                 "discovery. Real loss: any number of packets for it were "
                                 "dropped, and nothing counts them."},
    [NEIGH_WAITING] = {"neigh_waiting", STAT_TX, .kind = STAT_GAUGE,
                       .meaning = "Neighbours that are slow to answer ARP or neighbour discovery. "
                                  "Packets for them are held, and are lost if no answer comes."},
    [FRAGMENTS_WAITING] = {"fragments_waiting", STAT_RX, .kind = STAT_GAUGE,
                           .meaning = "Datagrams that are waiting for a missing fragment. They "
                                      "are lost if it does not come."},
    [REJECTING_ROUTES] = {"rejecting_routes", .kind = STAT_GAUGE,
                          .meaning = "IPv4 routes, next hops and rules of the types blackhole, "
                                     "unreachable and prohibit. What they drop may go uncounted."},
    [REJECTING_ROUTES6] = {"rejecting_routes6", .kind = STAT_GAUGE,
                           .meaning = "IPv6 routes, next hops and rules of the types blackhole, "
                                      "unreachable and prohibit."},
    [MARTIANS] = {"martians", STAT_RX, STAT_UNIT_PACKETS,
                  .meaning = "IPv4 packets refused for an impossible source or destination, "
                             "including those that rp_filter drops. Host-wide, so they may be "
                             "another namespace's."},
    [LINKS_WITHOUT_IPV6] = {"links_without_ipv6", .kind = STAT_GAUGE,
                            .meaning = "Links that are up with IPv6 disabled, where IPv6 packets "
                                       "raise Ip6InDiscards harmlessly. Counted again when that "
                                       "moves."},
    [IPSEC_STATES] = {"ipsec_states", .kind = STAT_GAUGE,
                      .meaning = "IPsec states, under which IP counts a packet more than once. "
                                 "Without CAP_NET_ADMIN, the users of the host's ESP, AH and "
                                 "IPComp modules."},
    [VRFS] = {"vrfs", .kind = STAT_GAUGE,
              .meaning = "1 if there is a policy rule for VRFs, under which IP's counters may not "
                         "add up."},
    [MULTICAST_ROUTING] = {"multicast_routing", .kind = STAT_GAUGE,
                           .meaning = "1 if multicast is being routed, under which IP's counters "
                                      "may not add up."},
};

struct route_source {
    struct source_paths paths;
    struct netlink requests;
    struct neighbours neighbours;
    struct routing_tables tables;
    struct ip_features features;
    struct polled_file sockstat, sockstat6, rt_cache, snmp6;
    struct buffer text, properties;

    struct pace neighbour_pace, link_pace;
    int64_t features_due;
    uint64_t fragments, ip6_discards; /* as last read */
    struct numbers numbers;
    bool is_read; /* in this round */
    int error;
};

static void *route_open(const struct source_paths *paths)
{
    struct route_source *source = xcalloc(1, sizeof *source);
    source->paths = source->features.paths = *paths;
    return source;
}

static void route_close(void *shared)
{
    struct route_source *source = shared;
    netlink_close(&source->requests);
    neighbours_free(&source->neighbours);
    netlink_close(&source->tables.notices);
    ip_features_free(&source->features);
    polled_file_close(&source->sockstat);
    polled_file_close(&source->sockstat6);
    polled_file_close(&source->rt_cache);
    polled_file_close(&source->snmp6);
    buffer_free(&source->text);
    buffer_free(&source->properties);
    free(source);
}

static void route_prepare(void *shared, const struct device_list *devices)
{
    struct route_source *source = shared;
    neighbours_watch(&source->neighbours, devices);
    source->is_read = false;
}

static void set_if(struct route_source *source, bool is_known, size_t field, uint64_t value)
{
    numbers_set(&source->numbers, field, value);
    if (!is_known)
        source->numbers.present &= ~(UINT64_C(1) << field);
}

/* Adds the number that follows `label` in a file. */
static bool add_labelled(struct route_source *source, struct polled_file *file, const char *path,
                         const char *label, uint64_t *sum)
{
    if (polled_file_read(file, &source->text, source->paths.proc, path))
        return false;
    const char *found = strstr(buffer_text(&source->text), label);
    if (found)
        *sum += strtoull(found + strlen(label), NULL, 10);
    return found != NULL;
}

static bool count_fragments(struct route_source *source, uint64_t *count)
{
    *count = 0;
    (void)add_labelled(source, &source->sockstat6, "net/sockstat6", "FRAG6: inuse", count);
    return add_labelled(source, &source->sockstat, "net/sockstat", "FRAG: inuse", count);
}

static bool count_unresolved(struct route_source *source, int64_t patience,
                             struct unresolved *unresolved)
{
    int64_t begun = clock_thread();
    int result =
        neighbours_count_unresolved(&source->neighbours, &source->requests, patience, unresolved);
    source->neighbour_pace = pace_after(begun);
    set_if(source, result == 0 || result == -EINTR, NEIGH_WAITING, unresolved->overdue);
    if (result && result != -EINTR)
        source->error = -result;
    return source->error == 0;
}

static void read_unresolved(struct route_source *source, bool is_for_mark)
{
    struct unresolved unresolved;
    if (!is_for_mark) {
        if (pace_allows(&source->neighbour_pace,
                        source->numbers.values[NEIGH_WAITING] ? 0 : NEIGHBOUR_PERIOD))
            (void)count_unresolved(source, USUAL_PATIENCE, &unresolved);
        return;
    }
    for (size_t i = 0; count_unresolved(source, PATIENCE_AT_MARK, &unresolved) &&
                       unresolved.all > unresolved.overdue && i < COUNT_OF(waits);
         i++)
        clock_sleep_until(clock_monotonic() + waits[i]);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* A rise is believed only if every further look shows it too. */
static void read_fragments(struct route_source *source, bool is_for_mark)
{
    uint64_t before = source->fragments;
    bool is_known = count_fragments(source, &source->fragments);
    uint64_t least = is_for_mark ? source->fragments : smaller(before, source->fragments);
    uint64_t believed = source->numbers.values[FRAGMENTS_WAITING];
    int64_t deadline = clock_monotonic() + 2 * FRAGMENT_PAUSE * FRAGMENT_LOOKS;
    for (int i = 0; least > believed && i < FRAGMENT_LOOKS && clock_monotonic() < deadline; i++) {
        clock_sleep_until(clock_monotonic() + FRAGMENT_PAUSE);
        if (count_fragments(source, &source->fragments))
            least = smaller(least, source->fragments);
    }
    set_if(source, is_known, FRAGMENTS_WAITING, least);
}

static void read_failures(struct route_source *source, struct source_call *call)
{
    struct neighbours *neighbours = &source->neighbours;
    uint64_t before = neighbours->failures;
    int result = neighbours_take_failures(neighbours, &call->events);
    if (result == -ENOBUFS)
        call->may_be_short = true;
    else if (result)
        source->error = -result;
    numbers_set(&source->numbers, NEIGH_FAILED, neighbours->failures);
    if (neighbours->failures == before)
        return;
    buffer_clear(&source->properties);
    buffer_printf(&source->properties, "failed neighbour%c%s on %s%c", '\0',
                  neighbours->last_address, neighbours->last_link, '\0');
}

static void read_tables(struct route_source *source)
{
    if (routing_tables_update(&source->tables, &source->requests))
        netlink_close(&source->requests);
    uint64_t count;
    bool is_known = routing_tables_count(&source->tables, REJECTS_IP4, &count);
    set_if(source, is_known, REJECTING_ROUTES, count);
    is_known = routing_tables_count(&source->tables, REJECTS_IP6, &count);
    set_if(source, is_known, REJECTING_ROUTES6, count);
    (void)routing_tables_count(&source->tables, SELECTS_VRF, &count);
    numbers_set(&source->numbers, VRFS, count != 0);
}

/* Each CPU's count wraps at 32 bits, and so their sum is right in its low 32. */
static void read_martians(struct route_source *source)
{
    enum { DESTINATION_COLUMN = 6, SOURCE_COLUMN };
    (void)polled_file_read(&source->rt_cache, &source->text, source->paths.proc,
                           "net/stat/rt_cache");
    uint64_t sum = 0;
    bool is_known = false;
    struct span rest = span_of(&source->text);
    for (struct span line, word; span_next_line(&rest, &line);) {
        for (int column = 0; column <= SOURCE_COLUMN && span_next_word(&line, &word); column++) {
            uint64_t value;
            if (column >= DESTINATION_COLUMN && span_number(word, 16, &value)) {
                sum += value;
                is_known = true;
            }
        }
    }
    uint64_t last = source->numbers.values[MARTIANS];
    set_if(source, is_known, MARTIANS, is_known ? last + (uint32_t)(sum - last) : last);
}

static void read_links(struct route_source *source, bool is_for_mark)
{
    uint64_t discards = 0;
    uint64_t count = 0;
    if (!add_labelled(source, &source->snmp6, "net/snmp6", "Ip6InDiscards", &discards)) {
        numbers_set(&source->numbers, LINKS_WITHOUT_IPV6, 0);
        return;
    }
    bool is_stale =
        discards != source->ip6_discards || !numbers_has(&source->numbers, LINKS_WITHOUT_IPV6);
    if (!is_stale || !(is_for_mark || pace_allows(&source->link_pace, 0)))
        return;
    int64_t begun = clock_thread();
    int result = count_links_without_ipv6(&source->requests, source->neighbours.links, &count);
    source->link_pace = pace_after(begun);
    source->ip6_discards = discards;
    set_if(source, result == 0 || result == -EINTR, LINKS_WITHOUT_IPV6, count);
    if (result && result != -EINTR)
        source->error = -result;
}

static void read_features(struct route_source *source, bool is_for_mark)
{
    int64_t now = clock_monotonic();
    if (!is_for_mark && now < source->features_due)
        return;
    source->features_due = now + FEATURE_PERIOD;
    numbers_set(&source->numbers, IPSEC_STATES, ip_features_ipsec_states(&source->features));
    numbers_set(&source->numbers, MULTICAST_ROUTING,
                ip_features_routes_multicast(&source->features));
}

static void read_all(struct route_source *source, struct source_call *call)
{
    source->error = -netlink_open(&source->requests, NETLINK_ROUTE);
    if (source->error)
        return;
    read_martians(source);
    read_links(source, call->is_for_mark);
    read_features(source, call->is_for_mark);
    read_fragments(source, call->is_for_mark);
    read_unresolved(source, call->is_for_mark);
    /* After the wait, so that a neighbour that fails in it is not missed by both. */
    read_failures(source, call);
    /* The rest of a broken dump would block the next. */
    if (source->error)
        netlink_close(&source->requests);
    else
        read_tables(source);
}

static enum source_status route_list(struct source_call *call, struct listing *listing)
{
    struct route_source *source = call->shared;
    if (!source->is_read)
        read_all(source, call);
    source->is_read = true;
    if (source->error)
        return source_call_errno(call, source->error, "neighbours and routes");
    call->properties = &source->properties;

    struct field_stats listed = field_stats_none();
    for (size_t at = 0; at < COUNT_OF(fields); at++) {
        if (!numbers_has(&source->numbers, at))
            continue;
        const struct stat_decl decl = field_declare(fields, at, &listed);
        listed.of[at] = listing_add(listing, &decl, source->numbers.values[at]);
    }
    struct stat_decl decl = field_declare(fields, NEIGH_FAILED, &listed);
    decl.part_of = listed.of[NEIGH_FAILED];
    decl.created_on_use = true;
    for (size_t i = 0; i < source->neighbours.failing_link_count; i++) {
        decl.instance = source->neighbours.failing_links[i].name;
        listing_add(listing, &decl, source->neighbours.failing_links[i].count);
    }
    return SOURCE_OK;
}

const struct source route_source = {
    .name = "route",
    .summary = "dead neighbours, rejecting routes and waiting fragments",
    .scope = SCOPE_NAMESPACE,
    .has_host_counters = true,
    .open = route_open,
    .close = route_close,
    .prepare = route_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = route_list,
};
