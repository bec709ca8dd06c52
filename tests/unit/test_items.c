/* The bounded list of short-lived things. */
#include <stdio.h>
#include <string.h>

#include "frame/items.h"
#include "support.h"

static void add(struct item_list *list, const char *kind, uint64_t number, uint64_t size)
{
    struct item item = {.counts = {size, 1}, .levels = {(int64_t)size}};
    snprintf(item.kind, sizeof item.kind, "%s", kind);
    snprintf(item.labels[1], ITEM_TEXT_SIZE, "%lu", (unsigned long)number);
    item_list_add(list, &item);
}

static uint64_t total_of(const struct item_list *list, size_t at)
{
    uint64_t total = list->rest[at];
    for (size_t i = 0; i < list->count; i++)
        total += list->items[i].counts[at];
    return total;
}

static const struct item *largest_of(const struct item_list *list, const char *kind)
{
    const struct item *item = NULL;
    assert_int_equal(item_list_largest(list, kind, &item, 1), 1);
    return item;
}

TEST(counts_add_up_and_the_latest_levels_stand)
{
    struct item_list list = {0};
    struct item_list *held = NULL;
    item_list_merge(&held, &list);
    assert_null(held);
    add(&list, "flow", 1, 5);
    add(&list, "flow", 2, 6);
    add(&list, "flow", 1, 2);
    item_list_merge(&held, &list);
    item_list_merge(&held, &list);
    const struct item *item = largest_of(held, NULL);
    assert_string_equal(item->labels[1], "1");
    assert_int_equal(item->counts[0], 14);
    assert_int_equal(item->levels[0], 2);
    assert_true(item_list_is_whole(held));
    assert_false(item_is_lower_bound(held, item));
    item_list_delete(held);
    item_list_free(&list);
}

TEST(churn_leaves_the_large_and_the_steady_and_loses_no_count)
{
    struct item_list list = {0};
    struct item_list *held = NULL;
    uint64_t total = 1000;
    uint64_t adds = 1;
    add(&list, "large", 0, 1000);
    for (uint64_t round = 0, number = 0; round < 600; round++) {
        for (size_t i = 0; i < (round == 7 ? 300 : 20); i++, total += 10, adds++)
            add(&list, "brief", number++, 10);
        if (round >= 100) {
            add(&list, "steady", 0, 5);
            total += 5;
            adds++;
        }
        item_list_merge(&held, &list);
        item_list_clear(&list);
    }
    assert_in_range(held->capacity, 1, MAX_ITEMS);
    assert_int_equal(total_of(held, 0), total);
    assert_int_equal(total_of(held, 1), adds);
    assert_false(item_list_is_whole(held));
    assert_int_equal(largest_of(held, "large")->counts[0], 1000);
    const struct item *steady = largest_of(held, "steady");
    assert_in_range(2500, steady->counts[0], steady->counts[0] + steady->missed);
    assert_ptr_equal(largest_of(held, NULL), steady);
    item_list_delete(held);
    item_list_free(&list);
}

RUN_TESTS(CASE(counts_add_up_and_the_latest_levels_stand),
          CASE(churn_leaves_the_large_and_the_steady_and_loses_no_count))
