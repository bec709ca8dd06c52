/* A line cut into words, since pasting changes the blanks between them. */
#ifndef IMPORT_LINES_WORDS_H
#define IMPORT_LINES_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BLANKS " \t"

struct words {
    const char *line; /* borrowed */
    char *copy;
    char **list;
    size_t count, capacity;
};

struct words words_of(const char *line, const char *separators);
void words_free(struct words *words);

/* Empty beyond the last. */
const char *word_at(const struct words *words, size_t at);
/* The pattern is as for text_matches(). */
bool word_is(const struct words *words, size_t at, const char *pattern);
/* The word that follows the first `key`, or an empty one. */
const char *word_after(const struct words *words, const char *key);
/* How many whole numbers there are in a row, from `at` on. */
size_t words_count_numbers(const struct words *words, size_t at);

/* False unless it is all digits, and fits. */
bool word_number(const char *word, uint64_t *value);
/* Whether it holds "drop", "err" or the like. */
bool word_names_trouble(const char *word);
/* Whether a line that nothing has read may have told of lost packets. */
bool line_looks_like_counters(const char *line);

#endif
