#include "analysis/loss/echoes.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/loss/balances.h"
#include "analysis/loss/host_stats.h"
#include "util/alloc.h"
#include "util/text.h"

enum { DEEPEST_STACK = 8 }; /* as the kernel allows */

/* How the device of an echo stands to that of the drop. */
enum relation {
    ANYWHERE, /* in the same namespace */
    ON_HOST,  /* in any */
    SAME,
    PEER,     /* the other end of its pair */
    PAIRED,   /* either end of any pair */
    STACKED,  /* a link that sends through it, the nearest first */
    TUNNELED, /* a tunnel that runs over it, or may */
};

/* A packet is in at most one echo of each list. */
enum list { ALONE = ECHO_ALONE, SENDER, BALANCE, RECEIVER };

enum { MAX_ORIGINS = 10, MAX_TARGETS = 6 };

#define INPUT_BALANCES T_INPUT_BALANCE4, T_INPUT_BALANCE6
#define OUTPUT_BALANCES T_OUTPUT_BALANCE4, T_OUTPUT_BALANCE6
#define TUNNEL_REFUSALS T_TUNNEL_DROPPED, T_TUNNEL_ABORTED
/* Drops on the way out, whose error goes back up to whatever sent the packet. */
#define REFUSALS T_QDISC, T_TX_OTHER_LINK, T_TC_HOOK, T_EGRESS_ACTION, T_TX_DROPPED, T_RULE_EGRESS
#define NETFILTER_ANYWHERE                                                                         \
    T_RULE_MIXED, T_CONNTRACK_INSERT, T_CONNTRACK_DROP, T_NFQUEUE, T_NFQUEUE_WAITING

/* clang-format off */
static const struct echo_rule {
    uint8_t origins[MAX_ORIGINS];
    uint8_t targets[MAX_TARGETS]; /* tried in this order, as are the rules of one list */
    enum relation relation;
    enum list list;
    bool is_passed_up; /* only where the device hands its errors to the sender */
} echo_rules[] = {
    /* The narrowest sender comes first. One that is stacked has senders in turn; a tunnel has none. */
    {{REFUSALS}, {T_TX_DROPPED}, STACKED, SENDER, true},
    {{REFUSALS}, {TUNNEL_REFUSALS}, TUNNELED, SENDER, true},
    {{REFUSALS}, {T_SEND_BUFFER}, ANYWHERE, SENDER, true},
    {{REFUSALS}, {T_FRAG_FAILS4, T_FRAG_FAILS6}, ANYWHERE, BALANCE, true},
    {{T_FRAG_FAILS4, T_FRAG_FAILS6, T_RULE_OUTPUT, T_IPSEC_OUT, NETFILTER_ANYWHERE}, {TUNNEL_REFUSALS}, TUNNELED, SENDER, false},
    {{T_TOO_BIG4}, {T_FRAG_FAILS4}, ANYWHERE, ALONE, false},
    {{T_TOO_BIG6}, {T_FRAG_FAILS6}, ANYWHERE, ALONE, false},

    /* Both ends of a pair count a frame that is too long, and one that a backlog refused. */
    {{T_TX_DROPPED}, {T_RX_DROPPED}, PEER, RECEIVER, false},
    {{T_BACKLOG}, {T_TX_DROPPED}, PAIRED, SENDER, false},
    {{T_BACKLOG}, {T_RX_DROPPED}, ON_HOST, RECEIVER, false},

    /* One counter has the frames of an unknown VLAN together with those for other hosts. */
    {{T_UNKNOWN_VLAN}, {T_OTHER_HOST}, SAME, RECEIVER, false},

    /* To the driver, a packet that an AF_XDP socket refused is a redirection that failed. */
    {{T_XSK_FULL, T_XSK_NO_BUFFER}, {T_XDP_FAILED, T_RX_DRIVER, T_XDP_DROP}, SAME, RECEIVER, false},

    /* IP counts nothing for what netfilter or IPsec takes from it, so that is missing from a balance. */
    {{T_CONNTRACK_INSERT}, {T_CONNTRACK_DROP}, ANYWHERE, BALANCE, false}, /* and through that in one balance */
    {{T_RULE_INPUT}, {INPUT_BALANCES}, ANYWHERE, BALANCE, false},
    {{T_RULE_OUTPUT}, {OUTPUT_BALANCES}, ANYWHERE, BALANCE, false},
    {{T_RULE_FORWARD, T_IPSEC_OUT, T_IPSEC_OUT_POLICY, NETFILTER_ANYWHERE}, {OUTPUT_BALANCES, INPUT_BALANCES}, ANYWHERE, BALANCE, false},
    {{T_IPSEC_IN_POLICY, T_IPSEC_OUT_POLICY}, {T_DISCARD6}, ANYWHERE, BALANCE, false},
    {{T_IPSEC_IN_POLICY}, {T_UDP_ERRORS, INPUT_BALANCES}, ANYWHERE, BALANCE, false},
    {{T_REASON_ON_INPUT}, {INPUT_BALANCES}, ANYWHERE, BALANCE, false},
    {{T_REASON_IN_IP}, {OUTPUT_BALANCES, INPUT_BALANCES}, ANYWHERE, BALANCE, false},
    {{T_MARTIAN}, {T_INPUT_BALANCE4}, ANYWHERE, BALANCE, false},
};
/* clang-format on */

bool hook_may_filter(const struct baseline_view *from, const struct tally_node *hook,
                     enum stat_dir dir)
{
    const char *gauge = dir == STAT_RX ? "ingress_filters" : "egress_filters";
    int64_t filters = row_highest_level(row_in_role(from, hook->device, SOURCE_ROLE_QDISC, gauge));
    if (filters != LEVEL_UNKNOWN)
        return filters > 0;
    return !hook->views || hook->views->row.decl->dir != (dir == STAT_RX ? STAT_TX : STAT_RX);
}

static bool has_queue(const struct baseline_view *from, const struct device_state *device)
{
    const struct source_track *qdiscs = device_state_role_track(device, SOURCE_ROLE_QDISC);
    if (!qdiscs)
        return device != &forgotten_links && !device_counts_in_software(device->device);
    for (size_t i = 0; i < track_stat_count(qdiscs); i++) {
        const struct stat_decl *decl = track_decl(qdiscs, i);
        if (decl->instance && text_glob("* root", decl->instance) &&
            (device->removed || (row_at(from, device, qdiscs, i).value.flags & STAT_PRESENT)))
            return true;
    }
    return false;
}

/* A queue and a bridge both tell the sender that all went well. */
static bool passes_errors_up(const struct baseline_view *from, const struct tally_node *node)
{
    const struct device_state *device = node->device;
    const struct link_topology *own = &device->topology;
    if (own->master && !device->has_left_master && !device->removed &&
        !device_list_topology(from->monitor->devices, own->master).counts_members)
        return false;
    if (node->tally == T_TC_HOOK)
        return hook_may_filter(from, node, STAT_TX);
    return node->tally != T_TX_DROPPED || !has_queue(from, device);
}

/* A bond passes on its members' errors without counting them. */
static bool is_or_has_member(const struct device_list *links, int ifindex,
                             const struct link_topology *link)
{
    return ifindex &&
           (ifindex == link->ifindex ||
            (ifindex == link->master && device_list_topology(links, ifindex).counts_members));
}

/* How many links down from `ifindex` the link is, that one being 1; or 0. */
static int depth_below(const struct device_list *links, int ifindex,
                       const struct link_topology *link)
{
    for (int depth = 1; ifindex && depth <= DEEPEST_STACK; depth++) {
        if (is_or_has_member(links, ifindex, link))
            return depth;
        ifindex = device_list_topology(links, ifindex).lower;
    }
    return 0;
}

/* The key of the link that has this index in the same namespace. */
static int key_beside(const struct device_list *links, const struct device_state *link, int ifindex)
{
    for (size_t i = 0; link->device->netns_id && i < links->count; i++)
        if (links->devices[i].netns_id == link->device->netns_id &&
            links->devices[i].ifindex == ifindex)
            return device_link_key(&links->devices[i]);
    return link->device->netns_id ? 0 : ifindex;
}

static bool may_run_over(const struct device_list *links, const struct device_state *tunnel,
                         const struct device_state *device)
{
    const char *underlay = device_state_property(tunnel, "underlay");
    if (underlay && strcmp(underlay, "none") == 0)
        return false;
    if (!device_state_name(device))
        return true;
    if (!underlay)
        return device != tunnel && !depth_below(links, device->topology.lower, &tunnel->topology);
    for (char *end; *underlay; underlay = end) {
        int ifindex = (int)strtol(underlay, &end, 10);
        if (end == underlay)
            break;
        if (depth_below(links, key_beside(links, tunnel, ifindex), &device->topology))
            return true;
    }
    return false;
}

/* A link that came and went between two readings was never seen with its peer. */
static bool has_unknown_peer(const struct device_state *link)
{
    return link == &forgotten_links || (link->removed && !link->topology.ifindex &&
                                        text_matches("veth|netkit", link->device->kind));
}

static bool may_have_been_paired(const struct device_state *link)
{
    return has_unknown_peer(link) || (link->removed && link->topology.peer);
}

/* The forgotten links are at home. Once one was not, they may have been anywhere. */
static bool share_namespace(const struct baseline_view *from, const struct device_state *one,
                            const struct device_state *other)
{
    return one->device->netns_id == other->device->netns_id ||
           ((one == &forgotten_links || other == &forgotten_links) &&
            from->monitor->marks[from->mark].forgotten.has_foreign_links);
}

/* 0 if they are not so related, and otherwise how far apart they are. */
static int distance(const struct baseline_view *from, enum relation relation,
                    const struct device_state *origin, const struct device_state *target)
{
    const struct device_list *links = from->monitor->devices;
    if (target->device->origin == ORIGIN_USERSPACE)
        return 0;
    switch (relation) {
    case SAME:
        return origin == target;
    case PEER:
        if (has_unknown_peer(origin) || has_unknown_peer(target))
            return origin != target ? may_have_been_paired(origin) && may_have_been_paired(target)
                                    : origin == &forgotten_links;
        return origin->topology.peer && origin->topology.peer == target->topology.ifindex;
    case PAIRED:
        return target->topology.peer || text_matches("veth|netkit", target->device->kind);
    case STACKED:
        return depth_below(links, target->topology.lower, &origin->topology);
    case TUNNELED:
        return share_namespace(from, origin, target) && may_run_over(links, target, origin);
    case ANYWHERE:
        return share_namespace(from, origin, target);
    default:
        return 1;
    }
}

/* The nodes of each tally, counted from 1. */
struct tally_index {
    uint32_t first[TALLY_COUNT];
    uint32_t *next;
};

/* The nodes that one rule may echo in, filed so that an origin need not try them all. */
struct targets {
    uint32_t *nodes; /* in the order in which they are tried */
    size_t count, capacity;
    struct index index; /* of `nodes` */
};

/* The key of those that every origin must try. The others have 32 bits. */
#define EVERY_ORIGIN UINT64_MAX

/* A target that is related to a live origin has one of the keys that origin_keys() gives. */
static void file_target(struct index *index, const struct device_list *links,
                        enum relation relation, const struct device_state *target, size_t place)
{
    if (target == &forgotten_links || relation == ON_HOST || relation == PAIRED) {
        index_add(index, EVERY_ORIGIN, place);
    } else if (relation == STACKED) {
        int below = target->topology.lower;
        for (int depth = 1; below && depth <= DEEPEST_STACK; depth++) {
            index_add(index, (uint32_t)below, place);
            below = device_list_topology(links, below).lower;
        }
    } else if (relation == PEER) {
        index_add(index, (uint32_t)target->topology.ifindex, place);
    } else {
        index_add(index, relation == SAME ? target->device->id : target->device->netns_id, place);
    }
}

enum { MAX_ORIGIN_KEYS = 3 };

static size_t origin_keys(uint64_t keys[MAX_ORIGIN_KEYS], enum relation relation,
                          const struct device_state *origin)
{
    size_t count = 0;
    keys[count++] = EVERY_ORIGIN;
    if (relation == STACKED) {
        keys[count++] = (uint32_t)origin->topology.ifindex;
        keys[count++] = (uint32_t)origin->topology.master;
    } else if (relation == PEER) {
        keys[count++] = (uint32_t)origin->topology.peer;
    } else {
        keys[count++] = relation == SAME ? origin->device->id : origin->device->netns_id;
    }
    return count;
}

static void find_targets(struct targets *targets, const struct tally_graph *graph,
                         const struct tally_index *index, const struct echo_rule *rule)
{
    for (size_t i = 0; i < MAX_TARGETS && rule->targets[i]; i++)
        for (uint32_t at = index->first[rule->targets[i]]; at; at = index->next[at - 1])
            *APPEND(targets->nodes, targets->count, targets->capacity) = at - 1;
    index_reset(&targets->index, targets->count);
    for (size_t i = 0; i < targets->count; i++)
        file_target(&targets->index, graph->from->monitor->devices, rule->relation,
                    graph->nodes[targets->nodes[i]].device, i);
}

/* A local send that IPsec blocks is in no balance, so it must not excuse what else may drop. */
static bool may_excuse(const struct tally_graph *graph, uint32_t origin, enum tally target)
{
    const struct baseline_view inside = view_inside(graph->from, graph->nodes[origin].device);
    return graph->nodes[origin].tally != T_IPSEC_OUT_POLICY || target < T_INPUT_BALANCE4 ||
           (target == T_INPUT_BALANCE4 && !balance_has_suspects(&inside, IP4_INPUT));
}

static void add_edges(struct tally_graph *graph, const struct targets *targets,
                      const struct echo_rule *rule, uint32_t origin)
{
    const struct device_state *device = graph->nodes[origin].device;
    uint64_t keys[MAX_ORIGIN_KEYS];
    size_t key_count = origin_keys(keys, rule->relation, device);
    for (int wanted = 1, furthest = 1; wanted <= furthest; wanted++) {
        struct index_search searches[MAX_ORIGIN_KEYS];
        for (size_t i = 0; i < key_count; i++)
            searches[i] = index_find(&targets->index, keys[i]);
        for (size_t i = 0;; i++) {
            /* Too little is known of a link that has gone to rule out any target. */
            i = device->removed ? i : index_merge(searches, key_count, i);
            if (i >= targets->count)
                break;
            uint32_t at = targets->nodes[i];
            int apart = distance(graph->from, rule->relation, device, graph->nodes[at].device);
            furthest = apart > furthest ? apart : furthest;
            if (apart == wanted && at != origin &&
                may_excuse(graph, origin, graph->nodes[at].tally))
                solver_add_echo(&graph->solver, origin, at, rule->list);
        }
    }
}

static void follow_rule(struct tally_graph *graph, const struct tally_index *index,
                        const struct echo_rule *rule)
{
    struct targets targets = {0};
    for (size_t i = 0; i < MAX_ORIGINS && rule->origins[i]; i++) {
        for (uint32_t at = index->first[rule->origins[i]]; at; at = index->next[at - 1]) {
            const struct tally_node *node = &graph->nodes[at - 1];
            if (node->device->device->origin == ORIGIN_USERSPACE ||
                (rule->is_passed_up && !passes_errors_up(graph->from, node)))
                continue;
            if (!targets.index.buckets)
                find_targets(&targets, graph, index, rule);
            add_edges(graph, &targets, rule, at - 1);
        }
    }
    free(targets.nodes);
    index_free(&targets.index);
}

void echoes_add(struct tally_graph *graph)
{
    struct tally_index index = {.next = xcalloc(graph->count, sizeof *index.next)};
    for (uint32_t at = (uint32_t)graph->count; at > 0; at--) {
        index.next[at - 1] = index.first[graph->nodes[at - 1].tally];
        index.first[graph->nodes[at - 1].tally] = at;
    }
    for (size_t i = 0; i < COUNT_OF(echo_rules); i++)
        follow_rule(graph, &index, &echo_rules[i]);
    free(index.next);
}
