/* The regular expressions of filters, against the C library's wherever that is quick and right. */
#include "support.h"

#include <locale.h>
#include <regex.h>

#include "util/pattern.h"

static bool matches(const char *expression, const char *text)
{
    struct error error;
    struct pattern *pattern = pattern_new(expression, &error);
    if (!pattern)
        fail_msg("/%s/: %s", expression, error.text);
    bool result = pattern_matches(pattern, text);
    pattern_free(pattern);
    return result;
}

#define PICK(list) (list)[random_below(seed, COUNT_OF(list))]

static void append_piece(struct buffer *out, uint64_t *seed)
{
    static const char *const atoms[] = {"a", "B", "_", ".", "[^a]", "[]0-9]", "\\.", "[[:alpha:]]"};
    static const char *const counts[] = {"", "", "", "*", "+", "?", "{2}", "{0,2}", "{2,}", "{0}"};
    const char *first = PICK(atoms);
    const char *count = PICK(counts);
    if (random_below(seed, 3)) {
        buffer_printf(out, "%s%s", first, count);
        return;
    }
    const char *second = PICK(atoms);
    buffer_printf(out, "(%s%s%s%s)", first, count, random_below(seed, 2) ? "|" : "", second);
    buffer_puts(out, PICK(counts));
}

static void compare_on_texts(const char *expression, uint64_t *seed)
{
    static const char letters[] = {'a', 'A', 'b', '_', '.', '7', ']'};
    regex_t regex;
    assert_int_equal(regcomp(&regex, expression, REG_EXTENDED | REG_ICASE | REG_NOSUB), 0);
    struct pattern *pattern = must_have(pattern_new(expression, &(struct error){0}));
    for (size_t round = 0; round < 24; round++) {
        char text[8] = {0};
        for (size_t i = 0; i < round % sizeof text; i++)
            text[i] = PICK(letters);
        if (pattern_matches(pattern, text) != (regexec(&regex, text, 0, NULL, 0) == 0))
            fail_msg("/%s/ on '%s'", expression, text);
    }
    pattern_free(pattern);
    regfree(&regex);
}

TEST(made_up_expressions_match_what_the_c_library_matches)
{
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        struct buffer text = {0};
        buffer_puts(&text, round % 2 ? "^" : "");
        for (int piece = 0; piece <= round % 5; piece++) {
            buffer_puts(&text, piece && !random_below(&seed, 6) ? "|" : "");
            append_piece(&text, &seed);
        }
        buffer_puts(&text, round % 3 ? "$" : "");
        compare_on_texts(text.data, &seed);
        buffer_free(&text);
    }
}

TEST(anchors_classes_and_empty_parts_mean_what_they_do_in_grep)
{
    static const struct {
        const char *expression, *fit, *misfit;
    } cases[] = {
        {"\\<rx\\>", "a.RX", "rx_a"},
        {"\\b0\\b", "[0]", "q0"},
        {"\\Bx", "rx", "x"},
        {"\\`\\w+\\s\\W\\'", "a_1 :", "a_1 b"},
        {"^(|a|(b|c)+d){,2}$", "abcd", "aaa"},
        {"(^|_)tx(_|$)", "port_tx", "ctx"},
        {"^()*(a*)*+b}$", "aab}", "c"},
        {"^[^]|(*]$", "a", "("},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!matches(cases[i].expression, cases[i].fit) ||
            matches(cases[i].expression, cases[i].misfit))
            fail_msg("/%s/", cases[i].expression);
}

TEST(a_character_is_what_the_locale_says)
{
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        skip();
    assert_true(matches("^grÖ+.e$", "grööße"));
    assert_false(matches("^gr..ß", "größe"));
    assert_true(matches("e$", "\xff\xc3 e"));
    setlocale(LC_CTYPE, "C");
}

TEST(faults_are_named)
{
    static const char *const cases[][2] = {
        {"*a", "nothing to repeat"}, {"a|+", "nothing to repeat"}, {"a{2", "a count"},
        {"a{3,2}", "a count"},       {"a{}", "a count"},           {"(a", "not closed"},
        {"(a)\\1", "back-ref"},      {"a{501}", "500 steps"},      {"[a", ""},
        {"a{99999999999}", "steps"}, {"[[:nothing:]]", ""},        {"a\\", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_null(pattern_new(cases[i][0], &error));
        assert_non_null(strstr(error.text, cases[i][1]));
    }
    assert_false(matches("a{500}", "aaa"));
}

RUN_TESTS(CASE(made_up_expressions_match_what_the_c_library_matches),
          CASE(anchors_classes_and_empty_parts_mean_what_they_do_in_grep),
          CASE(a_character_is_what_the_locale_says), CASE(faults_are_named))
