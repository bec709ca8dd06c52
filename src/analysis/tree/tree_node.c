#include "analysis/tree/tree_node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cover.h"
#include "analysis/queues.h"
#include "analysis/traffic.h"
#include "base/hash.h"
#include "stats/combine.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

#define NO_DEVICE_HAS_THIS_BIT (UINT64_C(1) << 63)

struct tree_node node_new(enum node_type type, const char *name)
{
    struct tree_node node = {.type = type, .queue = STAT_NONE, .parent = NO_PARENT};
    text_copy(node.name, sizeof node.name, name);
    node.key = hash_bytes(HASH_START, name, strlen(name)) | NO_DEVICE_HAS_THIS_BIT;
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        for (size_t i = 0; i < NODE_FIGURES; i++)
            node.figures[dir][i] = stat_absent();
    return node;
}

struct tree_node *tree_append(struct tree *tree, const struct tree_node *node)
{
    struct tree_node *added = APPEND(tree->nodes, tree->count, tree->capacity);
    *added = *node;
    return added;
}

void tree_reserve(struct tree *tree, size_t count)
{
    if (count <= tree->capacity)
        return;
    tree->nodes = must_have(reallocarray(tree->nodes, count, sizeof *tree->nodes));
    tree->capacity = count;
}

void tree_free(struct tree *tree)
{
    free(tree->nodes);
    free(tree->rows);
    *tree = (struct tree){0};
}

void node_adopt(struct tree_node *node, const struct tree *tree, size_t parent)
{
    const struct tree_node *owner = &tree->nodes[parent];
    node->parent = (int)parent;
    node->device_state = owner->device_state;
    /* The name of the rest changes with their number. */
    node->key = hash_number(node->relation == RELATION_REST ? 0 : node->key, owner->key) |
                NO_DEVICE_HAS_THIS_BIT;
}

void node_add_figures(struct tree_node *sum, const struct tree_node *part)
{
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        for (size_t i = 0; i < NODE_FIGURES; i++) {
            struct stat_value value = part->figures[dir][i];
            value.flags |= value.flags & STAT_COUNTED ? STAT_PRESENT : 0;
            /* Its packets had bytes, though it does not count them. */
            if (i == NODE_BYTES && !value.flags &&
                (part->figures[dir][NODE_PACKETS].flags & STAT_CHANGED))
                value.flags = STAT_PRESENT | STAT_LOWER_BOUND;
            sum->figures[dir][i] = stat_add_counts(sum->figures[dir][i], value);
        }
    }
}

void node_miss_figures(struct tree_node *sum, const struct tree_node *part, enum node_figure first)
{
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        for (size_t i = first; i < NODE_FIGURES; i++)
            if (part->figures[dir][i].flags & STAT_CHANGED)
                sum->figures[dir][i].flags |= STAT_LOWER_BOUND;
}

void node_cover_figures(struct tree_node *node, const struct tree_node *below)
{
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        for (size_t i = 0; i < NODE_FIGURES; i++) {
            struct stat_value *own = &node->figures[dir][i];
            if (!own->flags)
                *own = below->figures[dir][i];
            else if ((i == NODE_DROPS || i == NODE_ERRORS) && below->figures[dir][i].flags)
                *own = cover_larger(*own, below->figures[dir][i]);
        }
    }
}

/* One that is gone, or has yet to count, must not make the rate of a sum unknown. */
static void settle_rates(struct tree_node *node)
{
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        for (size_t i = 0; i < NODE_FIGURES; i++) {
            struct stat_value *value = &node->figures[dir][i];
            bool is_unused =
                node->device_state->device->starts_at_zero && value->raw == 0 &&
                (value->flags & (STAT_PRESENT | STAT_CHANGED | STAT_LOWER_BOUND)) == STAT_PRESENT;
            if (isnan(value->rate) && (value->flags & STAT_COUNTED) &&
                (node->device_state->removed || is_unused))
                value->rate = 0;
        }
    }
}

struct tree_node node_of_device(const struct baseline_view *from, const struct device_state *device)
{
    struct tree_node node = node_new(NODE_DEVICE, device->label);
    node.key = device->device->id;
    node.device_state = device;
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        struct traffic traffic = traffic_of(from, device, dir);
        node.bytes[dir] = (struct node_counter){traffic.bytes.track, traffic.bytes.index};
        node.figures[dir][NODE_PACKETS] = traffic.packets.value;
        node.figures[dir][NODE_BYTES] = traffic.bytes.value;
        node.figures[dir][NODE_DROPS] = traffic.drops;
        node.figures[dir][NODE_ERRORS] = traffic.errors;
    }
    struct stat_value *drops = &node.figures[STAT_TX][NODE_DROPS];
    if (device_state_role_track(device, SOURCE_ROLE_LINK))
        *drops = stat_add_counts(*drops, traffic_qdisc_drops(from, device));
    if (device->device->origin == ORIGIN_USERSPACE)
        settle_rates(&node);
    return node;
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

static struct tree list_queues(const struct baseline_view *from, const struct device_state *device,
                               bool hide_idle)
{
    struct tree rows = {0};
    struct queue_table table = {0};
    queue_table_build(&table, from, device, NULL);
    if (table.count > 1)
        qsort(table.queues, table.count, sizeof *table.queues, compare_numbers);
    for (size_t first = 0, end = 0; first < table.count; first = end) {
        int32_t number = table.queues[first].number;
        struct tree_node node = node_new(NODE_QUEUE, format_short("queue %d", number).text);
        node.relation = RELATION_QUEUE;
        bool is_idle = true;
        for (node.queue = number; end < table.count && table.queues[end].number == number; end++) {
            const struct queue *queue = &table.queues[end];
            node.figures[queue->dir][NODE_PACKETS] = queue->figures[QUEUE_PACKETS];
            node.figures[queue->dir][NODE_BYTES] = queue->figures[QUEUE_BYTES];
            node.figures[queue->dir][NODE_DROPS] = queue->figures[QUEUE_DROPS];
            is_idle &= queue_is_idle(queue);
        }
        if (!is_idle || !hide_idle)
            tree_append(&rows, &node);
    }
    queue_table_free(&table);
    return rows;
}

struct tree nodes_of_queues(const struct baseline_view *from, const struct device_state *device,
                            bool hide_idle, size_t most)
{
    if (!device_state_has_several_queues(device))
        return (struct tree){0};
    struct tree rows = list_queues(from, device, hide_idle);
    if (most == 0 || rows.count <= most)
        return rows;
    qsort(rows.nodes, rows.count, sizeof *rows.nodes, compare_loads);
    struct tree_node rest =
        node_new(NODE_GROUP, format_short("%zu more", rows.count - most + 1).text);
    rest.relation = RELATION_REST;
    for (size_t i = most - 1; i < rows.count; i++)
        node_add_figures(&rest, &rows.nodes[i]);
    rows.nodes[most - 1] = rest;
    rows.count = most;
    return rows;
}
