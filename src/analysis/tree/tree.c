#include "analysis/tree/tree.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/tree/tree_shape.h"
#include "query/changes.h"
#include "util/alloc.h"

struct tree_memo {
    /* What the tree was made from. */
    struct changes changes;
    struct device_list *devices;
    struct tree_query query;
    char *filter_text;

    struct tree_shape shape;
    size_t *sorted;         /* the shape's nodes by parent, and in order among siblings */
    size_t *ranks, *places; /* of each of them in `sorted`, and in the tree */
    size_t *touched;        /* those with new figures */
    struct tree tree;
};

const char *tree_grouping_name(enum tree_grouping grouping)
{
    static const char *const names[GROUPING_COUNT] = {NULL, "driver", "type"};
    return names[grouping];
}

static bool is_left_out(const struct tree_node *node)
{
    return node->type == NODE_DEVICE && !node->is_counted && !node->subject->device.parent_id;
}

static int compare_places(const void *a, const void *b, void *context)
{
    const struct tree_memo *memo = context;
    const struct tree_node *left = &memo->shape.all.nodes[*(const size_t *)a];
    const struct tree_node *right = &memo->shape.all.nodes[*(const size_t *)b];
    if (left->parent != right->parent)
        return left->parent - right->parent;
    if (left->type == NODE_TOTAL || right->type == NODE_TOTAL)
        return (left->type == NODE_TOTAL) - (right->type == NODE_TOTAL);
    if (left->relation != right->relation)
        return (int)left->relation - (int)right->relation;
    const struct tree_query *query = &memo->query;
    int order = query->compare ? query->compare(left, right, query->context) : 0;
    if (order == 0 && left->type == NODE_DEVICE)
        order = left->subject->device.ifindex - right->subject->device.ifindex;
    if (order == 0 && left->type != NODE_DEVICE)
        order = strverscmp(left->name, right->name);
    return order ? order : (left > right) - (left < right);
}

/* Walks the tree with a stack of the nodes still to come. */
static void put_in_order(struct tree_memo *memo)
{
    const struct tree *all = &memo->shape.all;
    size_t *sorted = memo->sorted;
    size_t *stack = xcalloc(all->count, sizeof *stack);
    size_t *children_end = xcalloc(all->count + 1, sizeof *children_end); /* by parent + 1 */
    qsort_r(sorted, all->count, sizeof *sorted, compare_places, memo);
    for (size_t i = 0; i < all->count; i++) {
        children_end[all->nodes[sorted[i]].parent + 1] = i + 1;
        memo->ranks[sorted[i]] = i;
    }

    struct tree *tree = &memo->tree;
    tree_reserve(tree, all->count);
    tree->count = tree->left_out_count = 0;
    tree->device_count = all->device_count;
    size_t waiting = 0;
    for (int parent = NO_PARENT;;) {
        for (size_t i = children_end[parent + 1];
             i-- > 0 && all->nodes[sorted[i]].parent == parent;)
            stack[waiting++] = sorted[i];
        if (waiting == 0)
            break;
        parent = (int)stack[--waiting];
        memo->places[parent] = tree->count;
        struct tree_node *node = tree_append(tree, &all->nodes[parent]);
        node->is_last = memo->ranks[parent] + 1 == children_end[node->parent + 1];
        tree->left_out_count += is_left_out(node);
        if (node->parent != NO_PARENT) {
            node->parent = (int)memo->places[node->parent];
            node->depth = tree->nodes[node->parent].depth + 1;
        }
    }
    free(stack);
    free(children_end);
}

static void rebuild(struct tree_memo *memo, const struct viewpoint *from)
{
    for (size_t i = 0; changes_next(&memo->changes, &i);)
        i++;
    tree_shape_free(&memo->shape);
    memo->shape = tree_shape_build(from, &memo->query);
    for (size_t at = 0, node;
         tree_sums_next(&memo->shape.sums, &at, from, &memo->shape.all, &node);)
        at++;

    size_t count = memo->shape.all.count;
    free(memo->sorted);
    memo->sorted = xcalloc(count, 4 * sizeof *memo->sorted);
    memo->ranks = memo->sorted + count;
    memo->places = memo->ranks + count;
    memo->touched = memo->places + count;
    for (size_t i = 0; i < count; i++)
        memo->sorted[i] = i;
    put_in_order(memo);
}

static bool keeps_its_place(struct tree_memo *memo, size_t node)
{
    size_t rank = memo->ranks[node];
    return (rank == 0 || compare_places(&memo->sorted[rank - 1], &node, memo) < 0) &&
           (rank + 1 == memo->shape.all.count ||
            compare_places(&node, &memo->sorted[rank + 1], memo) < 0);
}

static void show_anew(struct tree_memo *memo, size_t node)
{
    struct tree_node *shown = &memo->tree.nodes[memo->places[node]];
    struct tree_node fresh = memo->shape.all.nodes[node];
    fresh.parent = shown->parent;
    fresh.depth = shown->depth;
    fresh.is_last = shown->is_last;
    *shown = fresh;
}

/* False if the tree has to be rebuilt. */
static bool refresh(struct tree_memo *memo, const struct viewpoint *from, bool is_in_order)
{
    struct tree_shape *shape = &memo->shape;
    size_t count = 0;
    for (size_t i = 0; changes_next(&memo->changes, &i); i++) {
        int device;
        if (!tree_shape_refresh(shape, from, &memo->query, &from->monitor->subjects[i], &device))
            return false;
        if (device == NO_PARENT)
            continue;
        memo->touched[count++] = (size_t)device;
        for (size_t row = shape->first_queues[device]; row < shape->first_queues[device + 1]; row++)
            memo->touched[count++] = row;
    }
    for (size_t at = 0, node; tree_sums_next(&shape->sums, &at, from, &shape->all, &node); at++)
        memo->touched[count++] = node;
    for (size_t i = 0; is_in_order && i < count; i++) {
        is_in_order = keeps_its_place(memo, memo->touched[i]);
        show_anew(memo, memo->touched[i]);
    }
    if (!is_in_order)
        put_in_order(memo);
    return true;
}

static bool has_shape_for(const struct tree_memo *memo, const struct tree_query *query)
{
    const struct tree_query *old = &memo->query;
    return strcmp(memo->filter_text, filter_text(query->filter)) == 0 &&
           old->filters_by_stats == query->filters_by_stats && old->grouping == query->grouping &&
           old->hide_idle_queues == query->hide_idle_queues &&
           old->most_queues == query->most_queues;
}

const struct tree *tree_recall(struct tree_memo *memo, const struct viewpoint *from,
                               const struct tree_query *query)
{
    bool has_shape = changes_begin(&memo->changes, from) &&
                     memo->devices == from->monitor->devices && has_shape_for(memo, query);
    bool is_in_order = memo->query.compare == query->compare && memo->query.order == query->order;
    memo->query = *query;
    if (has_shape && refresh(memo, from, is_in_order))
        return &memo->tree;
    /* Held, so that no other list can come to have its address. */
    device_list_unref(memo->devices);
    memo->devices = device_list_ref(from->monitor->devices);
    free(memo->filter_text);
    memo->filter_text = xstrdup(filter_text(query->filter));
    rebuild(memo, from);
    return &memo->tree;
}

struct tree_memo *tree_memo_new(void)
{
    return xcalloc(1, sizeof(struct tree_memo));
}

void tree_memo_forget(struct tree_memo *memo)
{
    changes_forget(&memo->changes);
}

void tree_memo_free(struct tree_memo *memo)
{
    if (!memo)
        return;
    tree_memo_forget(memo);
    device_list_unref(memo->devices);
    free(memo->filter_text);
    tree_shape_free(&memo->shape);
    free(memo->sorted);
    tree_free(&memo->tree);
    free(memo);
}

struct tree tree_build(const struct viewpoint *from, const struct tree_query *query)
{
    struct tree_memo *memo = tree_memo_new();
    struct tree tree = *tree_recall(memo, from, query);
    memo->tree = (struct tree){0};
    tree_memo_free(memo);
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
    size_t count = tree->left_out_count;
    size_t named = 0;
    for (const struct tree_node *node = tree->nodes; named < count && named < most_names; node++)
        if (is_left_out(node))
            buffer_printf(out, "%s%s", named++ ? ", " : "total leaves out ", node->name);
    if (count > most_names)
        buffer_printf(out, " and %zu more", count - most_names);
    if (count)
        buffer_puts(out, " (traffic seen on other links)");
}
