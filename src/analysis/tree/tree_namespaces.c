#include "analysis/tree/tree_namespaces.h"

#include "analysis/loss/host_stats.h"
#include "analysis/loss/verdict.h"

static uint64_t lost_inside(const struct baseline_view *from, const struct findings *findings)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (cause_of(finding)->intent < INTENDED && !finding->is_of_forgotten &&
            is_inside(from, finding->device_state))
            lost += finding->amount.count;
    }
    return lost;
}

static struct tree_node node_of_namespace(const struct baseline_view *from,
                                          const struct tree_query *query,
                                          const struct findings *findings)
{
    const char *home = query->home_name && query->home_name[0] ? query->home_name : "(namespace)";
    const struct device_state *own = namespace_state(from);
    struct tree_node node = node_new(NODE_GROUP, from->netns_id ? own->label : home);
    /* Two may have had one name, and one may change its own. */
    node.key = node_new(NODE_GROUP, format_short("netns %u", from->netns_id).text).key;
    node.is_namespace = true;
    node.netns_id = from->netns_id;
    node.lost = lost_inside(from, findings);
    node.is_folded = query->is_folded && query->is_folded(&node, query->context);
    return node;
}

void tree_add_namespaces(struct tree *all, const struct baseline_view *from,
                         const struct tree_query *query)
{
    struct verdict verdict =
        query->losses ? verdict_cached(query->losses, from, NULL) : verdict_find(from, NULL);
    struct baseline_view inside = *from;
    do {
        struct tree_node node = node_of_namespace(&inside, query, &verdict.findings);
        const struct device_state *own = inside.netns_id ? namespace_state(&inside) : NULL;
        bool is_listed = own && (node.lost || (!own->removed && !own->device->up)) &&
                         filter_passes_device(query->filter, own);
        for (size_t i = 0; i < all->device_count; i++) {
            if (!is_inside(&inside, all->nodes[i].device_state))
                continue;
            all->nodes[i].parent = (int)all->count;
            is_listed = true;
        }
        if (!is_listed)
            continue;
        tree_append(all, &node);
        all->nodes[all->device_count].lost += node.lost; /* the total */
    } while (next_namespace(&inside));
    verdict_free(&verdict);
}
