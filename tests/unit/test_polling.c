/* What lets sources read each round without allocating, and without reading a file twice. */
#include "source_fixture.h"

#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"
#include "util/merge_sort.h"

struct item {
    unsigned key, place;
};

static int compare_keys(const void *a, const void *b)
{
    return (int)((const struct item *)a)->key - (int)((const struct item *)b)->key;
}

TEST(merge_sort_keeps_every_item_and_the_order_of_equals)
{
    enum { MOST = 200 };
    struct sort_room room = {0};
    uint64_t seed = 1;
    for (unsigned count = 0; count <= MOST; count++) {
        struct item items[MOST];
        unsigned keys[MOST];
        for (unsigned i = 0; i < count; i++) {
            keys[i] = count % 7 ? (unsigned)random_below(&seed, 50) : count - i;
            items[i] = (struct item){keys[i], i};
        }
        merge_sort(items, count, sizeof *items, compare_keys, &room);
        for (unsigned i = 0; i < count; i++) {
            assert_int_equal(items[i].key, keys[items[i].place]);
            assert_true(i == 0 || items[i - 1].key * MOST + items[i - 1].place <
                                      items[i].key * MOST + items[i].place);
        }
    }
    free(room.data);
}

TEST(numbers_are_exact_up_to_the_largest_and_refused_beyond)
{
    static const struct {
        const char *text;
        bool is_number;
        uint64_t value;
    } cases[] = {
        {"9999999999999999999", true, UINT64_C(9999999999999999999)},
        {"18446744073709551615", true, UINT64_MAX},
        {"18446744073709551616", false, 0},
        {"-1", true, UINT64_MAX},
        {"12x", false, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t value;
        const struct span word = {cases[i].text, strlen(cases[i].text)};
        assert_int_equal(span_number(word, 10, &value), cases[i].is_number);
        assert_true(!cases[i].is_number || value == cases[i].value);
    }
}

static void expect_text(const struct fixture *fixture, struct polled_file *file, const char *wanted)
{
    struct buffer text = {0};
    assert_int_equal(polled_file_read(file, &text, fixture->root, "interrupts"), 0);
    assert_string_equal(buffer_text(&text), wanted);
    buffer_free(&text);
}

TEST(a_reading_is_shared_only_within_a_round_and_given_once)
{
    struct fixture fixture = {.root = "/tmp/nicstat-test-XXXXXX"};
    struct polled_file one = {0};
    struct polled_file other = {0};
    assert_non_null(mkdtemp(fixture.root));
    polled_files_begin_round();
    put_file(&fixture, "interrupts", "first");
    expect_text(&fixture, &one, "first");
    put_file(&fixture, "interrupts", "second");
    expect_text(&fixture, &other, "first");
    assert_int_equal(other.window.ended, one.window.ended);
    expect_text(&fixture, &other, "second");
    put_file(&fixture, "interrupts", "third");
    polled_files_begin_round();
    expect_text(&fixture, &one, "third");
    assert_int_equal(nftw(fixture.root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

RUN_TESTS(CASE(merge_sort_keeps_every_item_and_the_order_of_equals),
          CASE(numbers_are_exact_up_to_the_largest_and_refused_beyond),
          CASE(a_reading_is_shared_only_within_a_round_and_given_once))
