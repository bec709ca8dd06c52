#include "analysis/tree/tree.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/tree/tree_shape.h"
#include "query/changes.h"
#include "util/alloc.h"

struct tree_cache {
    /* What the tree was made from. */
    struct changes changes;
    struct device_list *devices;
    struct tree_query query;
    char *filter_text;

    struct tree_shape shape;
    size_t *sorted;  /* the shape's nodes by parent, and in order among siblings */
    size_t *ranks;   /* of each of them in `sorted` */
    size_t *touched; /* those with new figures */
};

const char *tree_grouping_name(enum tree_grouping grouping)
{
    static const char *const names[GROUPING_COUNT] = {NULL, "driver", "type"};
    return names[grouping];
}

static bool is_left_out(const struct tree_node *node)
{
    return node->type == NODE_DEVICE && !node->is_counted && !node->device_state->device->parent_id;
}

static int compare_places(const void *a, const void *b, void *context)
{
    const struct tree_cache *cache = context;
    const struct tree_node *left = &cache->shape.all.nodes[*(const size_t *)a];
    const struct tree_node *right = &cache->shape.all.nodes[*(const size_t *)b];
    if (left->parent != right->parent)
        return left->parent - right->parent;
    if (left->type == NODE_TOTAL || right->type == NODE_TOTAL)
        return (left->type == NODE_TOTAL) - (right->type == NODE_TOTAL);
    if (left->relation != right->relation)
        return (int)left->relation - (int)right->relation;
    if (left->lost != right->lost)
        return left->lost > right->lost ? -1 : 1;
    if (left->is_namespace && !left->netns_id != !right->netns_id)
        return left->netns_id ? 1 : -1;
    const struct tree_query *query = &cache->query;
    int order = query->compare ? query->compare(left, right, query->context) : 0;
    if (order == 0 && left->type == NODE_DEVICE)
        order = left->device_state->device->ifindex - right->device_state->device->ifindex;
    if (order == 0 && left->type != NODE_DEVICE)
        order = strverscmp(left->name, right->name);
    return order ? order : (left > right) - (left < right);
}

/* Walks the tree with a stack of the nodes still to come. */
static void put_in_order(struct tree_cache *cache)
{
    struct tree *all = &cache->shape.all;
    size_t *sorted = cache->sorted;
    size_t *stack = xcalloc(all->count, sizeof *stack);
    size_t *children_end = xcalloc(all->count + 1, sizeof *children_end); /* by parent + 1 */
    qsort_r(sorted, all->count, sizeof *sorted, compare_places, cache);
    for (size_t i = 0; i < all->count; i++) {
        children_end[all->nodes[sorted[i]].parent + 1] = i + 1;
        cache->ranks[sorted[i]] = i;
    }

    all->row_count = all->left_out_count = 0;
    size_t waiting = 0;
    for (int parent = NO_PARENT;;) {
        for (size_t i = children_end[parent + 1];
             i-- > 0 && all->nodes[sorted[i]].parent == parent &&
             (parent == NO_PARENT || !all->nodes[parent].is_folded);)
            stack[waiting++] = sorted[i];
        if (waiting == 0)
            break;
        parent = (int)stack[--waiting];
        all->rows[all->row_count++] = (size_t)parent;
        struct tree_node *node = &all->nodes[parent];
        node->is_last = cache->ranks[parent] + 1 == children_end[node->parent + 1];
        node->depth = node->parent == NO_PARENT ? 0 : all->nodes[node->parent].depth + 1;
        all->left_out_count += is_left_out(node);
    }
    free(stack);
    free(children_end);
}

static void rebuild(struct tree_cache *cache, const struct baseline_view *from)
{
    for (size_t i = 0; changes_next(&cache->changes, &i);)
        i++;
    tree_shape_free(&cache->shape);
    cache->shape = tree_shape_build(from, &cache->query);
    for (size_t at = 0, node;
         tree_sums_next(&cache->shape.sums, &at, from, &cache->shape.all, &node);)
        at++;

    size_t count = cache->shape.all.count;
    free(cache->sorted);
    cache->sorted = xcalloc(count, 3 * sizeof *cache->sorted);
    cache->ranks = cache->sorted + count;
    cache->touched = cache->ranks + count;
    cache->shape.all.rows = xcalloc(count, sizeof *cache->shape.all.rows);
    for (size_t i = 0; i < count; i++)
        cache->sorted[i] = i;
    put_in_order(cache);
}

static bool keeps_its_place(struct tree_cache *cache, size_t node)
{
    size_t rank = cache->ranks[node];
    return (rank == 0 || compare_places(&cache->sorted[rank - 1], &node, cache) < 0) &&
           (rank + 1 == cache->shape.all.count ||
            compare_places(&node, &cache->sorted[rank + 1], cache) < 0);
}

/* False if the tree has to be rebuilt. */
static bool refresh(struct tree_cache *cache, const struct baseline_view *from, bool is_in_order)
{
    struct tree_shape *shape = &cache->shape;
    size_t count = 0;
    for (size_t i = 0; changes_next(&cache->changes, &i); i++) {
        int device;
        if (!tree_shape_refresh(shape, from, &cache->query, &from->monitor->device_states[i],
                                &device))
            return false;
        if (device == NO_PARENT)
            continue;
        cache->touched[count++] = (size_t)device;
        for (size_t row = shape->first_queues[device]; row < shape->first_queues[device + 1]; row++)
            cache->touched[count++] = row;
    }
    for (size_t at = 0, node; tree_sums_next(&shape->sums, &at, from, &shape->all, &node); at++)
        cache->touched[count++] = node;
    for (size_t i = 0; is_in_order && i < count; i++)
        is_in_order = keeps_its_place(cache, cache->touched[i]);
    if (!is_in_order)
        put_in_order(cache);
    return true;
}

static bool has_shape_for(const struct tree_cache *cache, const struct tree_query *query)
{
    const struct tree_query *old = &cache->query;
    return strcmp(cache->filter_text, filter_text(query->filter)) == 0 &&
           old->filters_by_stats == query->filters_by_stats && old->grouping == query->grouping &&
           old->hide_idle_queues == query->hide_idle_queues &&
           old->most_queues == query->most_queues;
}

const struct tree *tree_cached(struct tree_cache *cache, const struct baseline_view *from,
                               const struct tree_query *query)
{
    /* The rows of namespaces follow the verdict, which any stat may change. */
    bool has_shape = changes_begin(&cache->changes, from) && !from->monitor->has_namespaces &&
                     cache->devices == from->monitor->devices && has_shape_for(cache, query);
    bool is_in_order = cache->query.compare == query->compare && cache->query.order == query->order;
    cache->query = *query;
    if (has_shape && refresh(cache, from, is_in_order))
        return &cache->shape.all;
    /* Held, so that no other list can come to have its address. */
    device_list_unref(cache->devices);
    cache->devices = device_list_ref(from->monitor->devices);
    free(cache->filter_text);
    cache->filter_text = xstrdup(filter_text(query->filter));
    rebuild(cache, from);
    return &cache->shape.all;
}

struct tree_cache *tree_cache_new(void)
{
    return xcalloc(1, sizeof(struct tree_cache));
}

void tree_cache_forget(struct tree_cache *cache)
{
    changes_forget(&cache->changes);
}

void tree_cache_free(struct tree_cache *cache)
{
    if (!cache)
        return;
    tree_cache_forget(cache);
    device_list_unref(cache->devices);
    free(cache->filter_text);
    tree_shape_free(&cache->shape);
    free(cache->sorted);
    free(cache);
}

struct tree tree_build(const struct baseline_view *from, const struct tree_query *query)
{
    struct tree_cache *cache = tree_cache_new();
    struct tree tree = *tree_cached(cache, from, query);
    cache->shape.all = (struct tree){0};
    tree_cache_free(cache);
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
    for (size_t row = 0; named < count && named < most_names; row++)
        if (is_left_out(tree_row(tree, row)))
            buffer_printf(out, "%s%s", named++ ? ", " : "total leaves out ",
                          tree_row(tree, row)->name);
    if (count > most_names)
        buffer_printf(out, " and %zu more", count - most_names);
    if (count)
        buffer_puts(out, " (traffic seen on other links)");
}
