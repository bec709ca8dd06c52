#include "sources/rtnl/other_links.h"

#include <linux/pkt_sched.h>
#include <string.h>

#include "util/alloc.h"

/* True if it is new. */
static bool keep(struct other_links *others, const struct device *device, int ifindex,
                 const struct link_label *label, enum stat_dir dir)
{
    if (!label || label->is_watched)
        return false;
    for (struct other_link *other = others->list; other < others->list + others->count; other++) {
        if (other->ifindex != ifindex)
            continue;
        other->is_carrying |= other->device_id == device->id;
        return false;
    }
    struct other_link *other = APPEND(others->list, others->count, others->capacity);
    *other = (struct other_link){device->id, ifindex, .dir = dir, .is_carrying = true};
    memcpy(other->name, label->name, sizeof other->name);
    return true;
}

static bool find_ifbs(struct other_links *others, const struct device_list *devices,
                      const struct device *device, const struct link_filters *filters)
{
    bool has_new = false;
    for (size_t i = 0; filters && i < filters->action_count; i++) {
        const struct tc_action *action = &filters->actions[i];
        const struct link_label *label = device_list_label(devices, action->redirects_to);
        if (action->is_dumped && label && label->is_ifb)
            has_new |= keep(others, device, action->redirects_to, label,
                            action->hook == HOOK_INGRESS ? STAT_RX : STAT_TX);
    }
    return has_new;
}

static bool find_members(struct other_links *others, const struct device_list *devices,
                         const struct device *device)
{
    bool has_new = false;
    if (!IS_KIND(device->kind, "bond") && !IS_KIND(device->kind, "team"))
        return false;
    for (size_t i = 0; i < devices->topology_count; i++)
        if (devices->topologies[i].master == device->ifindex)
            has_new |=
                keep(others, device, devices->topologies[i].ifindex, &devices->labels[i], STAT_TX);
    return has_new;
}

bool other_links_find(struct other_links *others, const struct device_list *devices,
                      const struct tc_filters *filters)
{
    size_t kept = 0;
    for (size_t i = 0; i < others->count; i++) {
        struct other_link other = others->list[i];
        bool was_carrying = other.is_carrying;
        other.is_listed = other.has_qdisc;
        other.is_carrying = other.has_qdisc = false;
        if (was_carrying)
            others->list[kept++] = other;
    }
    others->count = kept;
    bool has_new = false;
    for (size_t i = 0; devices->labels && devices->unwatched && i < devices->count; i++) {
        const struct device *device = &devices->devices[i];
        if (device->is_removed)
            continue;
        has_new |= find_ifbs(others, devices, device, tc_filters_of(filters, device->ifindex));
        has_new |= find_members(others, devices, device);
    }
    return has_new;
}

static void list_other(const struct other_link *other, struct qdiscs roots,
                       struct source_call *call, struct listing *listing)
{
    struct reading_note note = {.is_new = !other->is_listed};
    uint64_t drops = 0;
    uint64_t new_drops = 0;
    bool is_live = false;
    bool is_new = true;
    for (const struct qdisc *root = roots.list; root < roots.list + roots.count; root++) {
        drops += root->values[DROPS];
        new_drops += root->new_drops;
        note.carried += root->carried[DROPS];
        note.is_short |= root->state == QDISC_MISSING || (root->short_of >> DROPS & 1);
        is_live |= root->state == QDISC_LIVE;
        is_new &= root->is_new || root->values[DROPS] + root->carried[DROPS] == 0;
    }
    note.is_final = !is_live || !other->is_carrying;
    /* What it dropped before it carried this link's packets is not this link's. */
    if (!other->is_listed && !is_new) {
        note.carried = -drops;
        note.is_short |= new_drops > 0;
    }
    struct stat_decl decl = stat_declare("other_link_drops", STAT_COUNTER, STAT_UNIT_PACKETS);
    decl.instance = other->name;
    decl.dir = other->dir;
    decl.trouble = STAT_DROP;
    decl.width = 32;
    decl.meaning = "Drops in the root qdisc of an unwatched link that carries this link's packets: "
                   "the ifb that they are redirected to, or a member of this bond or team.";
    const struct stat_decl *previous = listing_previous(listing, &decl);
    decl.created_on_use = previous ? previous->created_on_use : is_new;
    note.index = (size_t)listing_add(listing, &decl, drops);
    source_call_note(call, note);
}

void other_links_list(struct other_links *others, const struct qdisc_table *table,
                      struct source_call *call, struct listing *listing)
{
    for (struct other_link *other = others->list; other < others->list + others->count; other++) {
        if (other->device_id != call->device->id)
            continue;
        struct qdiscs roots = qdisc_table_under(table, other->ifindex, TC_H_ROOT, TC_H_ROOT);
        for (size_t i = 0; i < roots.count; i++)
            other->has_qdisc |= roots.list[i].state == QDISC_LIVE;
        if (roots.count)
            list_other(other, roots, call, listing);
    }
}
