#include "analysis/tree.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cover.h"
#include "analysis/queues.h"
#include "analysis/stacking.h"
#include "analysis/traffic.h"
#include "stats/combine.h"
#include "stats/hash.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* Deeper than links can be stacked, so only a listing caught in mid-change gets here. */
enum { MAX_DEPTH = 16 };

#define NO_DEVICE_HAS_THIS_BIT (UINT64_C(1) << 63)

/* The nodes in the order that they were made, devices first. */
struct builder {
    const struct viewpoint *from;
    const struct tree_query *query;
    const struct device_list *links;
    struct tree all;
};

const char *tree_grouping_name(enum tree_grouping grouping)
{
    static const char *const names[GROUPING_COUNT] = {NULL, "driver", "type"};
    return names[grouping];
}

static struct tree_node new_node(enum node_type type, const char *name)
{
    struct tree_node node = {.type = type, .queue = STAT_NONE, .parent = NO_PARENT};
    text_copy(node.name, sizeof node.name, name);
    node.key = hash_bytes(HASH_START, name, strlen(name)) | NO_DEVICE_HAS_THIS_BIT;
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        for (size_t i = 0; i < NODE_FIGURES; i++)
            node.figures[dir][i] = stat_absent();
    return node;
}

static struct tree_node *append(struct tree *tree, const struct tree_node *node)
{
    struct tree_node *added = APPEND(tree->nodes, tree->count, tree->capacity);
    *added = *node;
    return added;
}

static void add_child(struct builder *builder, size_t parent, enum node_relation relation,
                      struct tree_node *node)
{
    const struct tree_node *owner = &builder->all.nodes[parent];
    node->parent = (int)parent;
    node->relation = relation;
    node->subject = owner->subject;
    node->key =
        hash_number(relation == RELATION_REST ? 0 : node->key, owner->key) | NO_DEVICE_HAS_THIS_BIT;
    append(&builder->all, node);
}

/* A part that is not being read makes the rate of the whole unknown. */
static void add_figures(struct tree_node *sum, const struct tree_node *part)
{
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        for (size_t i = 0; i < NODE_FIGURES; i++) {
            struct stat_value value = part->figures[dir][i];
            value.flags |= value.flags & STAT_COUNTED ? STAT_PRESENT : 0;
            sum->figures[dir][i] = stat_add_counts(sum->figures[dir][i], value);
        }
    }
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

static struct tree_node node_of_device(const struct viewpoint *from, const struct subject *device)
{
    struct tree_node node = new_node(NODE_DEVICE, device->label);
    node.key = device->device.id;
    node.subject = device;
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        struct traffic traffic = traffic_of(from, device, dir);
        node.bytes[dir] = traffic.bytes;
        node.figures[dir][NODE_PACKETS] = traffic.packets.value;
        node.figures[dir][NODE_BYTES] = traffic.bytes.value;
        node.figures[dir][NODE_DROPS] = traffic.drops;
        node.figures[dir][NODE_ERRORS] = traffic.errors;
    }
    struct stat_value *drops = &node.figures[STAT_TX][NODE_DROPS];
    if (subject_track(device, "link"))
        *drops = stat_add_counts(*drops, traffic_qdisc_drops(from, device));
    return node;
}

/* What a removed device counted is in no row, so the total is short by it. */
static void add_devices(struct builder *builder, struct tree_node *total)
{
    const struct monitor *monitor = builder->from->monitor;
    for (size_t at = 0; at < monitor->subject_count; at++) {
        const struct subject *device = &monitor->subjects[at];
        if (!subject_name(device) || !passes(builder, device))
            continue;
        struct tree_node node = node_of_device(builder->from, device);
        if (!device->removed)
            append(&builder->all, &node);
        for (enum stat_dir dir = STAT_RX; device->removed && dir <= STAT_TX; dir++)
            for (size_t i = 0; i < NODE_FIGURES; i++)
                if (node.figures[dir][i].flags & STAT_CHANGED)
                    total->figures[dir][i].flags |= STAT_LOWER_BOUND;
    }
    builder->all.device_count = builder->all.count;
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
        if (parent == NO_PARENT || (node->parent == parent && node->relation != RELATION_UPPER)) {
            devices[count].device = &node->subject->device;
            places[count++] = i;
        }
    }
    stacking_choose(builder->links, devices, count);
    struct stat_value echoes = stat_absent();
    for (size_t i = 0; i < count; i++) {
        const struct tree_node *node = &builder->all.nodes[places[i]];
        if (devices[i].is_counted)
            add_figures(sum, node);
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

static bool descends_from(const struct tree *tree, int node, int ancestor)
{
    for (int depth = 0; node != NO_PARENT && node != ancestor; depth++)
        node = depth < MAX_DEPTH ? tree->nodes[node].parent : ancestor;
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
        int master = find_device(builder, tie.master);
        int parent = master == NO_PARENT ? find_device(builder, tie.lower) : master;
        if (parent == NO_PARENT || descends_from(&builder->all, parent, (int)i))
            continue;
        node->parent = parent;
        node->relation = parent == master ? RELATION_MEMBER : RELATION_UPPER;
        members[parent] += parent == master;
    }
    for (size_t i = 0; i < builder->all.device_count; i++) {
        int ifindex = builder->all.nodes[i].subject->device.ifindex;
        if (members[i] < 2 || stacking_tie(builder->links, ifindex).counts_members)
            continue;
        struct tree_node sum = new_node(NODE_GROUP, "all ports");
        roll_up(builder, (int)i, &sum);
        add_child(builder, i, RELATION_SUM, &sum);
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
            new_node(NODE_GROUP, group_of(all->nodes[i].subject, builder->query->grouping));
        size_t place = all->device_count;
        while (place < all->count && all->nodes[place].key != group.key)
            place++;
        if (place == all->count)
            append(all, &group);
        all->nodes[i].parent = (int)place;
    }
    for (size_t place = all->device_count; place < all->count; place++)
        roll_up(builder, (int)place, &all->nodes[place]);
}

static int compare_numbers(const void *a, const void *b)
{
    int32_t left = ((const struct queue *)a)->number;
    int32_t right = ((const struct queue *)b)->number;
    return (left > right) - (left < right);
}

/* Those that drop come first, and then the busiest. */
static int compare_loads(const void *a, const void *b)
{
    static const enum node_figure order[] = {NODE_DROPS, NODE_PACKETS, NODE_BYTES};
    const struct tree_node *left = a;
    const struct tree_node *right = b;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        uint64_t ours =
            left->figures[STAT_RX][order[i]].count + left->figures[STAT_TX][order[i]].count;
        uint64_t theirs =
            right->figures[STAT_RX][order[i]].count + right->figures[STAT_TX][order[i]].count;
        if (ours != theirs)
            return ours > theirs ? -1 : 1;
    }
    return left->queue - right->queue;
}

/* A row holds the receive queue and the transmit queue of one number. */
static struct tree list_queues(const struct builder *builder, const struct subject *device)
{
    struct tree rows = {0};
    struct queue_table table = {0};
    queue_table_build(&table, builder->from, device, NULL);
    if (table.count > 1)
        qsort(table.queues, table.count, sizeof *table.queues, compare_numbers);
    for (size_t first = 0, end = 0; first < table.count; first = end) {
        int32_t number = table.queues[first].number;
        struct tree_node node = new_node(NODE_QUEUE, format_short("queue %d", number).text);
        bool is_idle = true;
        for (node.queue = number; end < table.count && table.queues[end].number == number; end++) {
            const struct queue *queue = &table.queues[end];
            node.figures[queue->dir][NODE_PACKETS] = queue->figures[QUEUE_PACKETS];
            node.figures[queue->dir][NODE_BYTES] = queue->figures[QUEUE_BYTES];
            node.figures[queue->dir][NODE_DROPS] = queue->figures[QUEUE_DROPS];
            is_idle &= queue_is_idle(queue);
        }
        if (!is_idle || !builder->query->hide_idle_queues)
            append(&rows, &node);
    }
    queue_table_free(&table);
    return rows;
}

static void add_queues(struct builder *builder, size_t parent)
{
    const struct subject *device = builder->all.nodes[parent].subject;
    if (!subject_has_several_queues(device))
        return;
    struct tree rows = list_queues(builder, device);
    size_t most = builder->query->most_queues;
    size_t shown = most && rows.count > most ? most - 1 : rows.count;
    if (shown < rows.count)
        qsort(rows.nodes, rows.count, sizeof *rows.nodes, compare_loads);
    for (size_t i = 0; i < shown; i++)
        add_child(builder, parent, RELATION_QUEUE, &rows.nodes[i]);
    if (shown < rows.count) {
        struct tree_node rest =
            new_node(NODE_GROUP, format_short("%zu more", rows.count - shown).text);
        for (size_t i = shown; i < rows.count; i++)
            add_figures(&rest, &rows.nodes[i]);
        add_child(builder, parent, RELATION_REST, &rest);
    }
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
        struct tree_node *node = append(&tree, &all->nodes[parent]);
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
    struct tree_node total = new_node(NODE_TOTAL, "total");
    add_devices(&builder, &total);
    roll_up(&builder, NO_PARENT, &total);
    if (query->grouping)
        group_devices(&builder);
    else
        stack_devices(&builder);
    for (size_t i = 0; i < builder.all.device_count; i++)
        add_queues(&builder, i);
    struct tree tree = put_in_order(&builder);
    append(&tree, &total);
    tree_free(&builder.all);
    return tree;
}

void tree_free(struct tree *tree)
{
    free(tree->nodes);
    *tree = (struct tree){0};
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
        if (node->type == NODE_DEVICE && !node->is_counted && count++ < most_names)
            buffer_printf(out, "%s%s", count == 1 ? "total leaves out " : ", ", node->name);
    if (count > most_names)
        buffer_printf(out, " and %zu more", count - most_names);
    if (count)
        buffer_puts(out, " (traffic seen on other links)");
}
