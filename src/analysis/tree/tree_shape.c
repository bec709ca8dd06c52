#include "analysis/tree/tree_shape.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/stacking.h"
#include "analysis/tree/tree_namespaces.h"
#include "util/alloc.h"

struct tree_builder {
    const struct baseline_view *from;
    const struct tree_query *query;
    const struct device_list *links;
    struct tree all;
    struct tree_sums sums;
    int *owners; /* by device; see find_owner() */
};

static bool passes(const struct tree_builder *builder, const struct device_state *device)
{
    const struct filter *filter = builder->query->filter;
    if (filter_passes_device(filter, device))
        return true;
    for (size_t at = 0; builder->query->filters_by_stats && at < device->track_count; at++) {
        for (size_t i = 0; i < track_stat_count(&device->tracks[at]); i++) {
            struct row row = row_at(builder->from, device, &device->tracks[at], i);
            if (filter_passes(filter, &row))
                return true;
        }
    }
    return false;
}

static int compare_id(const void *key, const void *element)
{
    uint32_t id = *(const uint32_t *)key;
    uint32_t other = ((const struct tree_node *)element)->device_state->device->id;
    return (id > other) - (id < other);
}

/* Of a program's object: the nearest one above it among the devices, or NO_PARENT. */
static int find_owner(const struct monitor *monitor, const struct tree *devices,
                      const struct device_state *object)
{
    const struct device_state *above = object;
    while (above && above->device->parent_id) {
        const struct tree_node *owner = bsearch(&above->device->parent_id, devices->nodes,
                                                devices->count, sizeof *owner, compare_id);
        if (owner && (object->removed || !owner->device_state->removed))
            return (int)(owner - devices->nodes);
        above = monitor_device_state(monitor, above->device->parent_id);
    }
    return NO_PARENT;
}

/*
 * Each object takes in those below it, which were found after it, so going backwards meets them
 * first. Removed devices get no row, so the topmost of those go straight to the total.
 */
static void roll_up_objects(const struct baseline_view *from, struct tree *devices,
                            struct tree_node *total)
{
    const struct tree_node nothing_below = node_new(NODE_GROUP, "");
    struct tree_node **sums = xcalloc(devices->count, sizeof(struct tree_node *));
    for (size_t at = devices->count; at-- > 0;) {
        struct tree_node *node = &devices->nodes[at];
        const struct device *device = node->device_state->device;
        /* A link's RDMA ports and VFs count other packets than it does, or the same again. */
        node_cover_figures(node,
                           sums[at] && device->origin != ORIGIN_KERNEL ? sums[at] : &nothing_below);
        int owner = find_owner(from->monitor, devices, node->device_state);
        if (owner != NO_PARENT &&
            devices->nodes[owner].device_state->device->origin == ORIGIN_KERNEL)
            node_miss_figures(total, node, NODE_DROPS);
        if (owner != NO_PARENT && !sums[owner])
            sums[owner] = xmemdup(&nothing_below, sizeof nothing_below);
        if (owner != NO_PARENT)
            node_add_figures(sums[owner], node);
        else if (node->device_state->removed && device->origin == ORIGIN_USERSPACE &&
                 !device->is_over_ports)
            node_add_figures(total, node);
        else if (node->device_state->removed) /* It may have been stacked on one that is counted. */
            node_miss_figures(total, node, NODE_PACKETS);
    }
    for (size_t at = 0; at < devices->count; at++)
        free(sums[at]);
    free(sums);
}

static void add_devices(struct tree_builder *builder, struct tree_node *total)
{
    const struct monitor *monitor = builder->from->monitor;
    struct tree *all = &builder->all;
    for (size_t at = 0; at < monitor->device_state_count; at++) {
        const struct device_state *device = &monitor->device_states[at];
        if (!device_state_name(device) || !passes(builder, device))
            continue;
        struct tree_node node = node_of_device(builder->from, device);
        tree_append(all, &node);
    }
    roll_up_objects(builder->from, all, total);
    for (size_t i = 0; i < all->count; i++)
        if (!all->nodes[i].device_state->removed)
            all->nodes[all->device_count++] = all->nodes[i];
    all->count = all->device_count;
    builder->owners = xcalloc(all->count, sizeof *builder->owners);
    for (size_t i = 0; i < all->count; i++)
        builder->owners[i] = find_owner(monitor, all, all->nodes[i].device_state);
}

/* With NO_PARENT, any device is. */
static bool is_under(const struct tree_builder *builder, int device, int parent)
{
    const struct tree_node *node = &builder->all.nodes[device];
    return parent == NO_PARENT || (node->parent == parent && node->relation != RELATION_UPPER);
}

static bool has_owner_under(const struct tree_builder *builder, int device, int parent)
{
    do
        device = builder->owners[device];
    while (device != NO_PARENT && !is_under(builder, device, parent));
    return device != NO_PARENT;
}

/* Sums the devices under `parent` in that node; with NO_PARENT all, which marks those counted. */
static void roll_up(struct tree_builder *builder, int parent, size_t sum)
{
    struct tree *all = &builder->all;
    struct stacked_device *devices = xcalloc(all->device_count, sizeof *devices);
    struct sum_term *terms = xcalloc(1, sizeof *terms);
    size_t count = 0;
    size_t capacity = 1;
    for (size_t i = 0; i < all->device_count; i++) {
        if (is_under(builder, (int)i, parent) && !has_owner_under(builder, (int)i, parent)) {
            devices[count].device = all->nodes[i].device_state->device;
            APPEND(terms, count, capacity)->device = i;
        }
    }
    stacking_choose(builder->links, devices, count);
    for (size_t i = 0; i < count; i++) {
        terms[i].is_counted = devices[i].is_counted;
        terms[i].is_held = devices[i].is_held;
        if (parent == NO_PARENT)
            all->nodes[terms[i].device].is_counted = devices[i].is_counted;
    }
    tree_sums_add(&builder->sums, all, sum, terms, count);
    free(devices);
}

struct indexed_device {
    int ifindex, place;
};

static int compare_ifindex(const void *a, const void *b)
{
    int left = ((const struct indexed_device *)a)->ifindex;
    int right = ((const struct indexed_device *)b)->ifindex;
    return (left > right) - (left < right);
}

static struct indexed_device *index_devices(const struct tree *all)
{
    struct indexed_device *index = xcalloc(all->device_count, sizeof *index);
    for (size_t i = 0; i < all->device_count; i++)
        index[i] =
            (struct indexed_device){device_link_key(all->nodes[i].device_state->device), (int)i};
    qsort(index, all->device_count, sizeof *index, compare_ifindex);
    return index;
}

static int find_device(const struct indexed_device *index, size_t count, int ifindex)
{
    const struct indexed_device *found = bsearch(&(struct indexed_device){.ifindex = ifindex},
                                                 index, count, sizeof *index, compare_ifindex);
    return ifindex && found ? found->place : NO_PARENT;
}

/* A listing that was caught in mid-change may have a loop. */
static bool descends_from(const struct tree *tree, int node, int ancestor)
{
    while (node != NO_PARENT && node != ancestor)
        node = tree->nodes[node].parent;
    return node == ancestor;
}

/* A bridge counts only what the host itself sends and takes, so its ports get a row for their sum.
 */
static void stack_devices(struct tree_builder *builder)
{
    size_t count = builder->all.device_count;
    size_t *members = xcalloc(count, sizeof *members);
    struct indexed_device *index = index_devices(&builder->all);
    for (size_t i = 0; i < count; i++) {
        struct tree_node *node = &builder->all.nodes[i];
        struct link_topology topology =
            device_list_topology(builder->links, device_link_key(node->device_state->device));
        int master =
            topology.master ? find_device(index, count, topology.master) : builder->owners[i];
        int parent = master == NO_PARENT ? find_device(index, count, topology.lower) : master;
        if (parent == NO_PARENT || descends_from(&builder->all, parent, (int)i) ||
            builder->all.nodes[parent].device_state->device->netns_id !=
                node->device_state->device->netns_id)
            continue;
        node->parent = parent;
        node->relation = parent == master ? RELATION_MEMBER : RELATION_UPPER;
        members[parent] += parent == master && topology.master;
    }
    for (size_t i = 0; i < count; i++) {
        int ifindex = device_link_key(builder->all.nodes[i].device_state->device);
        if (members[i] < 2 || device_list_topology(builder->links, ifindex).counts_members)
            continue;
        struct tree_node sum = node_new(NODE_GROUP, "all ports");
        sum.relation = RELATION_SUM;
        node_adopt(&sum, &builder->all, i);
        tree_append(&builder->all, &sum);
        roll_up(builder, (int)i, builder->all.count - 1);
    }
    free(index);
    free(members);
}

static const char *group_of(const struct device_state *device, enum tree_grouping grouping)
{
    if (grouping == GROUP_BY_TYPE && device->device->origin == ORIGIN_KERNEL)
        return device->device->kind[0] ? device->device->kind : "hardware";
    const char *name =
        grouping == GROUP_BY_TYPE ? device->device->kind : device_state_driver(device);
    return name[0] ? name : "unknown";
}

static void group_devices(struct tree_builder *builder)
{
    struct tree *all = &builder->all;
    size_t first_group = all->count;
    for (size_t i = 0; i < all->device_count; i++) {
        struct tree_node group =
            node_new(NODE_GROUP, group_of(all->nodes[i].device_state, builder->query->grouping));
        size_t place = first_group;
        while (place < all->count && all->nodes[place].key != group.key)
            place++;
        if (place == all->count)
            tree_append(all, &group);
        all->nodes[i].parent = (int)place;
    }
    for (size_t place = first_group; place < all->count; place++)
        roll_up(builder, (int)place, place);
}

static void group_by_namespace(struct tree_builder *builder)
{
    size_t first_group = builder->all.count;
    tree_add_namespaces(&builder->all, builder->from, builder->query);
    for (size_t place = first_group; place < builder->all.count; place++)
        roll_up(builder, (int)place, place);
}

static struct tree queues_of(const struct tree *all, size_t device,
                             const struct baseline_view *from, const struct tree_query *query)
{
    struct tree rows = nodes_of_queues(from, all->nodes[device].device_state,
                                       query->hide_idle_queues, query->most_queues);
    for (size_t i = 0; i < rows.count; i++)
        node_adopt(&rows.nodes[i], all, device);
    return rows;
}

struct tree_shape tree_shape_build(const struct baseline_view *from, const struct tree_query *query)
{
    struct tree_builder builder = {.from = from, .query = query, .links = from->monitor->devices};
    struct tree *all = &builder.all;
    struct tree_node total = node_new(NODE_TOTAL, "total");
    tree_reserve(all, from->monitor->device_state_count + 1);
    add_devices(&builder, &total);
    tree_append(all, &total);
    roll_up(&builder, NO_PARENT, all->device_count);
    if (!query->grouping && from->monitor->has_namespaces)
        group_by_namespace(&builder);
    if (query->grouping)
        group_devices(&builder);
    else
        stack_devices(&builder);
    free(builder.owners);

    size_t *first_queues = xcalloc(all->device_count + 1, sizeof *first_queues);
    first_queues[0] = all->count;
    for (size_t device = 0; device < all->device_count; device++) {
        struct tree rows = queues_of(all, device, from, query);
        for (size_t i = 0; i < rows.count; i++)
            tree_append(all, &rows.nodes[i]);
        tree_free(&rows);
        first_queues[device + 1] = all->count;
    }
    return (struct tree_shape){*all, builder.sums, first_queues};
}

static bool refresh_queues(struct tree_shape *shape, size_t device,
                           const struct baseline_view *from, const struct tree_query *query)
{
    struct tree rows = queues_of(&shape->all, device, from, query);
    size_t first = shape->first_queues[device];
    bool fits = rows.count == shape->first_queues[device + 1] - first;
    for (size_t i = 0; fits && i < rows.count; i++) {
        struct tree_node *node = &shape->all.nodes[first + i];
        rows.nodes[i].depth = node->depth;
        rows.nodes[i].is_last = node->is_last;
        *node = rows.nodes[i];
    }
    tree_free(&rows);
    return fits;
}

bool tree_shape_refresh(struct tree_shape *shape, const struct baseline_view *from,
                        const struct tree_query *query, const struct device_state *device_state,
                        int *place)
{
    *place = NO_PARENT;
    if (!device_state_name(device_state))
        return true;
    /* These reach further than their own rows and the sums. */
    if (device_state->removed || device_state->device->origin == ORIGIN_USERSPACE ||
        query->filters_by_stats)
        return false;
    struct tree *all = &shape->all;
    struct tree_node *node =
        bsearch(&device_state->device->id, all->nodes, all->device_count, sizeof *node, compare_id);
    if (!node)
        return true;
    if (query->grouping &&
        strcmp(group_of(device_state, query->grouping), all->nodes[node->parent].name) != 0)
        return false;
    struct tree_node fresh = node_of_device(from, device_state);
    const struct tree_node nothing_below = node_new(NODE_GROUP, "");
    node_cover_figures(&fresh, &nothing_below);
    memcpy(node->figures, fresh.figures, sizeof node->figures);
    memcpy(node->bytes, fresh.bytes, sizeof node->bytes);
    *place = (int)(node - all->nodes);
    tree_sums_note_change(&shape->sums, (size_t)*place);
    return refresh_queues(shape, (size_t)*place, from, query);
}

void tree_shape_free(struct tree_shape *shape)
{
    tree_free(&shape->all);
    tree_sums_free(&shape->sums);
    free(shape->first_queues);
    *shape = (struct tree_shape){0};
}
