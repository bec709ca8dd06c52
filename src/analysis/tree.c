#include "analysis/tree.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cover.h"
#include "analysis/stacking.h"
#include "analysis/traffic.h"
#include "stats/combine.h"
#include "util/alloc.h"

/* The nodes in the order that they were made, devices first. */
struct builder {
    const struct viewpoint *from;
    const struct tree_query *query;
    const struct device_list *links;
    struct tree all;
    int *owners; /* by device; see find_owner() */
};

const char *tree_grouping_name(enum tree_grouping grouping)
{
    static const char *const names[GROUPING_COUNT] = {NULL, "driver", "type"};
    return names[grouping];
}

static void add_child(struct builder *builder, size_t parent, struct tree_node *node)
{
    node_adopt(node, &builder->all, parent);
    tree_append(&builder->all, node);
}

static bool passes(const struct builder *builder, const struct subject *device)
{
    const struct filter *filter = builder->query->filter;
    if (filter_passes_text(filter, device->label, device->label))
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
    uint32_t other = ((const struct tree_node *)element)->subject->device.id;
    return (id > other) - (id < other);
}

/* Of a program's object: the nearest one above it among the devices, or NO_PARENT. */
static int find_owner(const struct monitor *monitor, const struct tree *devices,
                      const struct subject *object)
{
    const struct subject *above = object;
    while (above && above->device.parent_id) {
        const struct tree_node *owner = bsearch(&above->device.parent_id, devices->nodes,
                                                devices->count, sizeof *owner, compare_id);
        if (owner && (object->removed || !owner->subject->removed))
            return (int)(owner - devices->nodes);
        above = monitor_subject(monitor, above->device.parent_id);
    }
    return NO_PARENT;
}

/*
 * Each object takes in those below it, which were found after it, so going backwards meets them
 * first. Removed devices get no row, so the topmost of those go straight to the total.
 */
static void roll_up_objects(const struct viewpoint *from, struct tree *devices,
                            struct tree_node *total)
{
    struct tree_node *sums = xcalloc(devices->count, sizeof *sums);
    for (size_t at = 0; at < devices->count; at++)
        sums[at] = node_new(NODE_GROUP, "");
    for (size_t at = devices->count; at-- > 0;) {
        struct tree_node *node = &devices->nodes[at];
        const struct device *device = &node->subject->device;
        node_cover_figures(node, &sums[at]);
        int owner = find_owner(from->monitor, devices, node->subject);
        if (owner != NO_PARENT)
            node_add_figures(&sums[owner], node);
        else if (node->subject->removed && device->origin == ORIGIN_USERSPACE &&
                 !device->is_over_ports)
            node_add_figures(total, node);
        else if (node->subject->removed) /* It may have been stacked on one that is counted. */
            node_miss_figures(total, node);
    }
    free(sums);
}

static void add_devices(struct builder *builder, struct tree_node *total)
{
    const struct monitor *monitor = builder->from->monitor;
    struct tree *all = &builder->all;
    for (size_t at = 0; at < monitor->subject_count; at++) {
        const struct subject *device = &monitor->subjects[at];
        if (!subject_name(device) || !passes(builder, device))
            continue;
        struct tree_node node = node_of_device(builder->from, device);
        tree_append(all, &node);
    }
    roll_up_objects(builder->from, all, total);
    for (size_t i = 0; i < all->count; i++)
        if (!all->nodes[i].subject->removed)
            all->nodes[all->device_count++] = all->nodes[i];
    all->count = all->device_count;
    builder->owners = xcalloc(all->count, sizeof *builder->owners);
    for (size_t i = 0; i < all->count; i++)
        builder->owners[i] = find_owner(monitor, all, all->nodes[i].subject);
}

/* With NO_PARENT, any device is. */
static bool is_under(const struct builder *builder, int device, int parent)
{
    const struct tree_node *node = &builder->all.nodes[device];
    return parent == NO_PARENT || (node->parent == parent && node->relation != RELATION_UPPER);
}

static bool has_owner_under(const struct builder *builder, int device, int parent)
{
    do
        device = builder->owners[device];
    while (device != NO_PARENT && !is_under(builder, device, parent));
    return device != NO_PARENT;
}

/*
 * A device whose traffic is counted elsewhere still drops packets of its own. But a VLAN and the
 * like also count as dropped what the link below refused to send, so those are only `echoes`.
 */
static void add_own_drops(const struct builder *builder, struct stat_value *echoes,
                          struct tree_node *sum, const struct tree_node *node, bool is_held)
{
    struct stat_value *rx = &sum->figures[STAT_RX][NODE_DROPS];
    struct stat_value *tx = &sum->figures[STAT_TX][NODE_DROPS];
    if (is_held) {
        *tx = stat_add_counts(*tx, traffic_qdisc_drops(builder->from, node->subject));
        return;
    }
    *rx = stat_add_counts(*rx, node->figures[STAT_RX][NODE_DROPS]);
    *echoes = cover_larger(*echoes, node->figures[STAT_TX][NODE_DROPS]);
}

/* Adds up the devices under `parent`, or with NO_PARENT all of them, which marks those counted. */
static void roll_up(struct builder *builder, int parent, struct tree_node *sum)
{
    size_t device_count = builder->all.device_count;
    struct stacked_device *devices = xcalloc(device_count, sizeof *devices);
    size_t *places = xcalloc(device_count, sizeof *places);
    size_t count = 0;
    for (size_t i = 0; i < device_count; i++) {
        const struct tree_node *node = &builder->all.nodes[i];
        if (is_under(builder, (int)i, parent) && !has_owner_under(builder, (int)i, parent)) {
            devices[count].device = &node->subject->device;
            places[count++] = i;
        }
    }
    stacking_choose(builder->links, devices, count);
    struct stat_value echoes = stat_absent();
    for (size_t i = 0; i < count; i++) {
        const struct tree_node *node = &builder->all.nodes[places[i]];
        if (devices[i].is_counted)
            node_add_figures(sum, node);
        else
            add_own_drops(builder, &echoes, sum, node, devices[i].is_held);
        if (parent == NO_PARENT)
            builder->all.nodes[places[i]].is_counted = devices[i].is_counted;
    }
    sum->figures[STAT_TX][NODE_DROPS] = cover_larger(sum->figures[STAT_TX][NODE_DROPS], echoes);
    free(devices);
    free(places);
}

static int find_device(const struct builder *builder, int ifindex)
{
    for (size_t i = 0; ifindex && i < builder->all.device_count; i++)
        if (builder->all.nodes[i].subject->device.ifindex == ifindex)
            return (int)i;
    return NO_PARENT;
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
static void stack_devices(struct builder *builder)
{
    size_t *members = xcalloc(builder->all.device_count, sizeof *members);
    for (size_t i = 0; i < builder->all.device_count; i++) {
        struct tree_node *node = &builder->all.nodes[i];
        struct device_tie tie = stacking_tie(builder->links, node->subject->device.ifindex);
        int master = tie.master ? find_device(builder, tie.master) : builder->owners[i];
        int parent = master == NO_PARENT ? find_device(builder, tie.lower) : master;
        if (parent == NO_PARENT || descends_from(&builder->all, parent, (int)i))
            continue;
        node->parent = parent;
        node->relation = parent == master ? RELATION_MEMBER : RELATION_UPPER;
        members[parent] += parent == master && tie.master;
    }
    for (size_t i = 0; i < builder->all.device_count; i++) {
        int ifindex = builder->all.nodes[i].subject->device.ifindex;
        if (members[i] < 2 || stacking_tie(builder->links, ifindex).counts_members)
            continue;
        struct tree_node sum = node_new(NODE_GROUP, "all ports");
        roll_up(builder, (int)i, &sum);
        sum.relation = RELATION_SUM;
        add_child(builder, i, &sum);
    }
    free(members);
}

static const char *group_of(const struct subject *device, enum tree_grouping grouping)
{
    if (grouping == GROUP_BY_TYPE && device->device.origin == ORIGIN_KERNEL)
        return device->device.kind[0] ? device->device.kind : "hardware";
    const char *name = grouping == GROUP_BY_TYPE ? device->device.kind : subject_driver(device);
    return name[0] ? name : "unknown";
}

static void group_devices(struct builder *builder)
{
    struct tree *all = &builder->all;
    for (size_t i = 0; i < all->device_count; i++) {
        struct tree_node group =
            node_new(NODE_GROUP, group_of(all->nodes[i].subject, builder->query->grouping));
        size_t place = all->device_count;
        while (place < all->count && all->nodes[place].key != group.key)
            place++;
        if (place == all->count)
            tree_append(all, &group);
        all->nodes[i].parent = (int)place;
    }
    for (size_t place = all->device_count; place < all->count; place++)
        roll_up(builder, (int)place, &all->nodes[place]);
}

static void add_queues(struct builder *builder, size_t parent)
{
    const struct tree_query *query = builder->query;
    struct tree rows = nodes_of_queues(builder->from, builder->all.nodes[parent].subject,
                                       query->hide_idle_queues, query->most_queues);
    for (size_t i = 0; i < rows.count; i++)
        add_child(builder, parent, &rows.nodes[i]);
    tree_free(&rows);
}

static int compare_places(const void *a, const void *b, void *context)
{
    const struct builder *builder = context;
    const struct tree_node *left = &builder->all.nodes[*(const size_t *)a];
    const struct tree_node *right = &builder->all.nodes[*(const size_t *)b];
    if (left->parent != right->parent)
        return left->parent - right->parent;
    if (left->relation != right->relation)
        return (int)left->relation - (int)right->relation;
    const struct tree_query *query = builder->query;
    int order = query->compare ? query->compare(left, right, query->context) : 0;
    if (order == 0 && left->type == NODE_DEVICE)
        order = left->subject->device.ifindex - right->subject->device.ifindex;
    if (order == 0 && left->type != NODE_DEVICE)
        order = strverscmp(left->name, right->name);
    return order ? order : (left > right) - (left < right);
}

/* Walks the tree with a stack of the nodes still to come. */
static struct tree put_in_order(struct builder *builder)
{
    struct tree *all = &builder->all;
    size_t *sorted = xcalloc(all->count, sizeof *sorted);
    size_t *stack = xcalloc(all->count, sizeof *stack);
    size_t *children_end = xcalloc(all->count + 1, sizeof *children_end); /* by parent + 1 */
    int *new_places = xcalloc(all->count, sizeof *new_places);
    for (size_t i = 0; i < all->count; i++)
        sorted[i] = i;
    qsort_r(sorted, all->count, sizeof *sorted, compare_places, builder);
    for (size_t i = 0; i < all->count; i++)
        children_end[all->nodes[sorted[i]].parent + 1] = i + 1;

    struct tree tree = {.device_count = all->device_count};
    size_t waiting = 0;
    for (int parent = NO_PARENT;;) {
        size_t end = children_end[parent + 1];
        for (size_t i = end; i-- > 0 && all->nodes[sorted[i]].parent == parent;) {
            all->nodes[sorted[i]].is_last = i + 1 == end;
            stack[waiting++] = sorted[i];
        }
        if (waiting == 0)
            break;
        parent = (int)stack[--waiting];
        new_places[parent] = (int)tree.count;
        struct tree_node *node = tree_append(&tree, &all->nodes[parent]);
        if (node->parent != NO_PARENT) {
            node->parent = new_places[node->parent];
            node->depth = tree.nodes[node->parent].depth + 1;
        }
    }
    free(sorted);
    free(stack);
    free(children_end);
    free(new_places);
    return tree;
}

struct tree tree_build(const struct viewpoint *from, const struct tree_query *query)
{
    struct builder builder = {.from = from, .query = query, .links = from->monitor->devices};
    struct tree_node total = node_new(NODE_TOTAL, "total");
    add_devices(&builder, &total);
    roll_up(&builder, NO_PARENT, &total);
    if (query->grouping)
        group_devices(&builder);
    else
        stack_devices(&builder);
    for (size_t i = 0; i < builder.all.device_count; i++)
        add_queues(&builder, i);
    struct tree tree = put_in_order(&builder);
    tree_append(&tree, &total);
    tree_free(&builder.all);
    free(builder.owners);
    return tree;
}

void tree_append_branches(struct buffer *out, const struct tree *tree, const struct tree_node *node,
                          const char *const glyphs[4])
{
    for (int depth = 1; depth <= node->depth; depth++) {
        const struct tree_node *ancestor = node;
        while (ancestor->depth > depth)
            ancestor = &tree->nodes[ancestor->parent];
        buffer_puts(out, glyphs[2 * (ancestor == node) + ancestor->is_last]);
    }
}

void tree_append_left_out(struct buffer *out, const struct tree *tree, size_t most_names)
{
    size_t count = 0;
    for (const struct tree_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (node->type == NODE_DEVICE && !node->is_counted && !node->subject->device.parent_id &&
            count++ < most_names)
            buffer_printf(out, "%s%s", count == 1 ? "total leaves out " : ", ", node->name);
    if (count > most_names)
        buffer_printf(out, " and %zu more", count - most_names);
    if (count)
        buffer_puts(out, " (traffic seen on other links)");
}
