/* Numbers and text as they are written and read. */
#include "support.h"

#include "ui/toolkit/actions.h"
#include "util/format.h"
#include "util/text.h"

TEST(rounding_moves_on_to_the_next_prefix_and_never_hides_a_small_rate)
{
    assert_string_equal(format_si(0, "pps").text, "0 pps");
    assert_string_equal(format_si(999.4, NULL).text, "999");
    assert_string_equal(format_si(999.6, NULL).text, "1.00k");
    assert_string_equal(format_si(14880952, "pps").text, "14.9 Mpps");
    assert_string_equal(format_si(0.001, NULL).text, "<0.01");
    assert_string_equal(format_decimal(1.0 / 86400).text, "0.000011574");
    assert_string_equal(format_grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_utc(1767323045678901234).text, "2026-01-02T03:04:05.678901Z");
}

TEST(durations_are_read_in_every_documented_form)
{
    static const struct {
        const char *text;
        int64_t length;
    } good[] = {{"2", 2 * SECOND},
                {"0.5", SECOND / 2},
                {"250ms", 250 * MILLISECOND},
                {"100us", 100 * MICROSECOND},
                {"5m", 300 * SECOND}};
    static const char *const bad[] = {"",    "ms",  "-1",   "1x",  "0x10",
                                      "inf", "nan", "1e30", "1,5", " 1"};
    int64_t length;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(parse_duration(good[i].text, &length));
        assert_int_equal(length, good[i].length);
        assert_true(parse_duration(format_duration(length).text, &length));
        assert_int_equal(length, good[i].length);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_duration(bad[i], &length));
}

TEST(controls_and_broken_utf8_are_spelt_out)
{
    static const char *const cases[][2] = {
        {"a\x1b[2J\x7f", "a\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xc3\xa9", "\xc3\xa9"},
        {"\xc0\xaf\xe2", "\\xc0\\xaf\\xe2"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer out = {0};
        text_append_escaped(&out, cases[i][0], TEXT_UTF8);
        assert_string_equal(buffer_text(&out), cases[i][1]);
        buffer_free(&out);
    }
}

TEST(every_action_has_help_and_no_key_is_bound_twice)
{
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        const struct action_spec *spec = &action_specs[action];
        assert_true(spec->key_name && spec->help);
        for (size_t i = 0; i < COUNT_OF(spec->keys) && spec->keys[i]; i++)
            assert_int_equal(action_of_key(spec->keys[i]), action);
    }
}

RUN_TESTS(CASE(rounding_moves_on_to_the_next_prefix_and_never_hides_a_small_rate),
          CASE(durations_are_read_in_every_documented_form),
          CASE(controls_and_broken_utf8_are_spelt_out),
          CASE(every_action_has_help_and_no_key_is_bound_twice))
