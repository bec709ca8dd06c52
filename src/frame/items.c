#include "frame/items.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "util/alloc.h"

/*
 * A full list keeps the largest by count, then those that may be largest. Without the second group,
 * an item that grows a little at a time would always be the first to go.
 */
enum { KEPT_BY_COUNT = MAX_ITEMS / 4, KEPT = MAX_ITEMS * 3 / 4 };

static uint64_t identity_hash(const struct item *item)
{
    uint64_t hash = hash_bytes(HASH_START, item->kind, strlen(item->kind) + 1);
    for (size_t i = 0; i < ITEM_LABELS; i++)
        hash = hash_bytes(hash, item->labels[i], strlen(item->labels[i]) + 1);
    return hash;
}

static int compare_identities(const struct item *a, const struct item *b)
{
    int order = strcmp(a->kind, b->kind);
    for (size_t i = 0; !order && i < ITEM_LABELS; i++)
        order = strcmp(a->labels[i], b->labels[i]);
    return order;
}

static struct item *find(const struct item_list *list, const struct item *like, uint64_t id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id && compare_identities(&list->items[i], like) == 0)
            return &list->items[i];
    return NULL;
}

static uint64_t size_of(const struct item *item, bool at_most)
{
    return item->counts[0] + (at_most ? item->missed : 0);
}

/* An insertion sort, as qsort() may allocate. */
static void sort_by_size(const struct item **items, size_t count, bool at_most)
{
    for (size_t i = 1; i < count; i++) {
        const struct item *item = items[i];
        size_t at = i;
        for (; at && size_of(items[at - 1], at_most) < size_of(item, at_most); at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void make_room(struct item_list *list)
{
    const struct item *order[MAX_ITEMS];
    bool goes[MAX_ITEMS] = {0};
    size_t count = item_list_largest(list, NULL, order, MAX_ITEMS);
    sort_by_size(order + KEPT_BY_COUNT, count - KEPT_BY_COUNT, true);
    for (size_t i = KEPT; i < count; i++) {
        goes[order[i] - list->items] = true;
        for (size_t at = 0; at < ITEM_COUNTS; at++)
            list->rest[at] += order[i]->counts[at];
        if (size_of(order[i], true) > list->most_missed)
            list->most_missed = size_of(order[i], true);
    }
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!goes[i])
            list->items[list->count++] = list->items[i];
}

static void add_to(struct item *kept, const struct item *item)
{
    for (size_t at = 0; at < ITEM_COUNTS; at++)
        kept->counts[at] += item->counts[at];
    kept->missed += item->missed;
    memcpy(kept->levels, item->levels, sizeof kept->levels);
    if (item->process[0])
        memcpy(kept->process, item->process, sizeof kept->process);
}

static void append(struct item_list *list, const struct item *item, uint64_t id, uint64_t missed)
{
    if (list->count == MAX_ITEMS)
        make_room(list);
    struct item *kept = APPEND(list->items, list->count, list->capacity);
    *kept = *item;
    kept->id = id;
    kept->missed += missed;
}

void item_list_add(struct item_list *list, const struct item *item)
{
    uint64_t id = identity_hash(item);
    struct item *kept = find(list, item, id);
    if (kept)
        add_to(kept, item);
    else
        append(list, item, id, list->most_missed);
}

/* Those in both lists come first, so that none loses its place to a newcomer of the same list. */
void item_list_merge(struct item_list **held, const struct item_list *later)
{
    if (item_list_is_empty(later))
        return;
    struct item_list *list = *held ? *held : (*held = xcalloc(1, sizeof *list));
    bool is_added[MAX_ITEMS] = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct item *kept = &list->items[i];
        const struct item *item = find(later, kept, kept->id);
        if (item) {
            add_to(kept, item);
            is_added[item - later->items] = true;
        } else {
            kept->missed += later->most_missed;
        }
    }
    uint64_t missed_before = list->most_missed;
    list->most_missed += later->most_missed;
    for (size_t i = 0; i < later->count; i++)
        if (!is_added[i])
            append(list, &later->items[i], later->items[i].id, missed_before);
    for (size_t at = 0; at < ITEM_COUNTS; at++)
        list->rest[at] += later->rest[at];
    list->is_short |= later->is_short;
}

void item_list_clear(struct item_list *list)
{
    if (list)
        *list = (struct item_list){.items = list->items, .capacity = list->capacity};
}

void item_list_free(struct item_list *list)
{
    free(list->items);
    *list = (struct item_list){0};
}

void item_list_delete(struct item_list *list)
{
    if (list)
        free(list->items);
    free(list);
}

size_t item_list_largest(const struct item_list *list, const char *kind,
                         const struct item **largest, size_t room)
{
    const struct item *order[MAX_ITEMS];
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!kind || strcmp(list->items[i].kind, kind) == 0)
            order[count++] = &list->items[i];
    sort_by_size(order, count, false);
    count = count < room ? count : room;
    for (size_t i = 0; i < count; i++)
        largest[i] = order[i];
    return count;
}
