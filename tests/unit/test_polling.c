/* What lets sources read each round without allocating, and without reading a file twice. */
#include "source_fixture.h"

#include "sources/kernel/dump_cache.h"
#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"

TEST(sorting_a_dump_keeps_every_key_and_the_later_of_equals)
{
    enum { MOST = 200 };
    uint64_t seed = 1;
    for (unsigned count = 0; count <= MOST; count++) {
        struct dump_cache cache = {0};
        unsigned last_place[MOST + 1] = {0};
        for (unsigned place = 1; place <= count; place++) {
            uint64_t key = count % 7 ? random_below(&seed, 50) : count - place;
            numbers_set(&dump_cache_add(&cache, 1, key)->numbers, 0, place);
            last_place[key] = place;
        }
        dump_cache_sort(&cache);
        size_t at = 0;
        for (uint64_t key = 0; key <= MOST; key++) {
            if (!last_place[key])
                continue;
            assert_true(at < cache.count);
            assert_int_equal(cache.rows[at].key, key);
            assert_int_equal(cache.rows[at++].numbers.values[0], last_place[key]);
        }
        assert_int_equal(cache.count, at);
        dump_cache_free(&cache);
    }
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

RUN_TESTS(CASE(sorting_a_dump_keeps_every_key_and_the_later_of_equals),
          CASE(numbers_are_exact_up_to_the_largest_and_refused_beyond),
          CASE(a_reading_is_shared_only_within_a_round_and_given_once))
