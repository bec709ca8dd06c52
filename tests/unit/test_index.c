/* The index by which the loss engine finds a device's findings, links and episodes. */
#include "support.h"

#include "analysis/index.h"

enum { PLACES = 300, KEYS = 7 };

/* With too few buckets, different keys must share them. */
TEST(a_key_gives_just_its_own_places_in_order)
{
    struct index index = {0};
    for (size_t expected = 0; expected <= PLACES; expected += PLACES) {
        index_reset(&index, expected);
        for (size_t place = 0; place < PLACES; place++)
            index_add(&index, (uint64_t)(place % KEYS) << 32, place);
        for (uint64_t key = 0; key < KEYS; key++) {
            size_t next = key;
            FOR_EACH_PLACE(at, &index, key << 32) {
                assert_int_equal(at.place, next);
                next += KEYS;
            }
            assert_true(next >= PLACES);
        }
        assert_true(index_find(&index, 1).place == NO_PLACE);
    }
    index_free(&index);
}

TEST(merged_searches_give_each_place_once)
{
    struct index index = {0};
    index_reset(&index, 4);
    for (size_t place = 0; place < 10; place++)
        for (uint64_t key = 2; key <= 3; key++)
            if (place % key == 0)
                index_add(&index, key, place);
    struct index_search searches[] = {index_find(&index, 3), index_find(&index, 2),
                                      index_find(&index, 2), index_find(&index, 5)};
    static const size_t wanted[] = {0, 2, 3, 4, 6, 8, 9, NO_PLACE};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        assert_true(index_merge(searches, 4, i ? wanted[i - 1] + 1 : 0) == wanted[i]);
    index_free(&index);
}

RUN_TESTS(CASE(a_key_gives_just_its_own_places_in_order),
          CASE(merged_searches_give_each_place_once))
