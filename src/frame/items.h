/*
 * Items are things that come and go too fast to have a stat each, such as sockets and flows. A list
 * keeps the largest of them, and the sum of the rest. See docs/internals/extending.md.
 */
#ifndef FRAME_ITEMS_H
#define FRAME_ITEMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_ITEMS = 128, ITEM_LABELS = 8, ITEM_COUNTS = 3, ITEM_LEVELS = 6 };
enum { ITEM_KIND_SIZE = 16, ITEM_TEXT_SIZE = 64 };

/* Its kind says what each label, count and level means. Those that it does not use are zeros. */
struct item {
    /* The identity. */
    char kind[ITEM_KIND_SIZE];
    char labels[ITEM_LABELS][ITEM_TEXT_SIZE];

    char process[ITEM_TEXT_SIZE]; /* the latest that was not empty */
    uint64_t counts[ITEM_COUNTS]; /* growth, which adds up; the first is the item's size */
    int64_t levels[ITEM_LEVELS];  /* the latest */

    /* Kept by the list. */
    uint64_t id;     /* a hash of the identity */
    uint64_t missed; /* at most this much of the list's `rest` belongs to the first count */
};

/* All zeros is empty. */
struct item_list {
    struct item *items; /* in no order */
    size_t count, capacity;
    uint64_t rest[ITEM_COUNTS]; /* what there was no room for */
    uint64_t most_missed;       /* no item that is not listed is larger than this */
    bool is_short;              /* some growth is in neither the items nor the rest */
};

/* Adds to the item of that identity. It allocates only to hold more items than it ever has. */
void item_list_add(struct item_list *list, const struct item *item);
/* Keeps its memory. It may be NULL. */
void item_list_clear(struct item_list *list);
void item_list_free(struct item_list *list);

/* Most holders never have an item, so theirs is NULL until it is given one. So may `later` be. */
void item_list_merge(struct item_list **held, const struct item_list *later);
/* Frees such a list and its items. */
void item_list_delete(struct item_list *list);

/* Fills `largest` with at most `room` items, largest first, and returns how many. NULL: any kind.
 */
size_t item_list_largest(const struct item_list *list, const char *kind,
                         const struct item **largest, size_t room);

static inline bool item_list_is_empty(const struct item_list *list)
{
    return !list || (!list->count && !list->is_short);
}

/* False if items may be missing from it. */
static inline bool item_list_is_whole(const struct item_list *list)
{
    return !list->most_missed && !list->is_short;
}

static inline bool item_is_lower_bound(const struct item_list *list, const struct item *item)
{
    return item->missed || list->is_short;
}

#endif
