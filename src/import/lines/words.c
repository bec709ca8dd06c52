#include "import/lines/words.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/scan.h"
#include "util/text.h"

enum { NUMBERS_IN_A_ROW = 4, WORDS_OF_A_SENTENCE = 6 };

struct words words_of(const char *line, const char *separators)
{
    struct words words = {.line = line, .copy = xstrdup(line)};
    char *rest;
    for (char *word = strtok_r(words.copy, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest))
        *APPEND(words.list, words.count, words.capacity) = word;
    return words;
}

void words_free(struct words *words)
{
    free(words->copy);
    free(words->list);
}

const char *word_at(const struct words *words, size_t at)
{
    return at < words->count ? words->list[at] : "";
}

bool word_is(const struct words *words, size_t at, const char *pattern)
{
    return at < words->count && text_matches(pattern, words->list[at]);
}

const char *word_after(const struct words *words, const char *key)
{
    size_t at = 0;
    while (at < words->count && strcmp(words->list[at], key) != 0)
        at++;
    return word_at(words, at + 1);
}

size_t words_count_numbers(const struct words *words, size_t at)
{
    size_t count = 0;
    for (uint64_t value; word_number(word_at(words, at + count), &value);)
        count++;
    return count;
}

bool word_number(const char *word, uint64_t *value)
{
    if (!*word || word[strspn(word, DIGITS)])
        return false;
    errno = 0;
    *value = strtoull(word, NULL, 10);
    return errno == 0;
}

bool word_names_trouble(const char *word)
{
    static const char *const stems[] = {
        "drop",    "drp",        "disc",   "error",  "errs",  "_err", "-err",  "miss",
        "overrun", "overfl",     "fail",   "lost",   "crc",   "fifo", "oob",   "no_buf",
        "nobuf",   "out_of_buf", "no_dma", "nombuf", "prune", "full", "exceed"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strcasestr(word, stems[i]))
            return true;
    return false;
}

/* Such as 12, 1.2k, -1 or a word of softnet_stat. */
static bool is_figure(const char *word)
{
    word += *word == '-' || *word == '+';
    size_t length = strspn(word, DIGITS ".'");
    return (strspn(word, DIGITS) && (!word[length] || text_matches("k|K|M|G", word + length))) ||
           (strlen(word) == 8 && *word == '0' && !word[strspn(word, DIGITS "abcdef")]);
}

bool line_looks_like_counters(const char *line)
{
    struct words words = words_of(line, BLANKS ":=,;|()\"{}[]");
    size_t figures = 0;
    bool has_count = false;
    bool has_trouble = false;
    bool is_beside = false;
    for (size_t at = 0; at < words.count; at++) {
        const char *word = words.list[at];
        has_trouble |= word_names_trouble(word);
        if (!is_figure(word))
            continue;
        figures++;
        if (!word[strspn(word, "0.")])
            continue;
        has_count = true;
        const char *before = at ? words.list[at - 1] : "";
        is_beside |= word_names_trouble(before) || word_names_trouble(word_at(&words, at + 1)) ||
                     text_matches("rx_*|tx_*", before);
    }
    bool is_sentence = has_trouble && words_count_numbers(&words, 0) == 1 &&
                       strcmp(word_at(&words, 0), "0") != 0 && figures == 1;
    bool is_row = figures >= NUMBERS_IN_A_ROW && figures + 2 >= words.count && has_count;
    /* A figure in the midst of a sentence is someone's account, and no tool's. */
    is_beside &= figures > 1 || words.count < WORDS_OF_A_SENTENCE ||
                 is_figure(word_at(&words, words.count - 1));
    words_free(&words);
    return is_beside || is_sentence || is_row;
}
