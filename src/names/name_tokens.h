/* Splits a driver's counter name into numbers and words. */
#ifndef NAMES_NAME_TOKENS_H
#define NAMES_NAME_TOKENS_H

#include <stdbool.h>

#include "names/name_words.h"

enum { MAX_TOKENS = 24, TOKEN_SIZE = 24 };

struct token {
    char text[TOKEN_SIZE]; /* in lower case */
    uint32_t classes;
    uint32_t number;
    char before, after; /* the characters around it, or 0 */
    bool used;          /* taken as part of a label */
};

struct tokens {
    struct token list[MAX_TOKENS];
    int count;
    uint32_t classes; /* of all of them */
};

void tokens_split(struct tokens *tokens, const char *name);

/* All are false for an index that is out of range. */
bool token_has(const struct tokens *tokens, int index, uint32_t classes);
/* Whether it is one of these words, which are separated by blanks. */
bool token_is(const struct tokens *tokens, int index, const char *words);
bool token_is_free_number(const struct tokens *tokens, int index);

/* Whether any token is one of these words. */
bool tokens_include(const struct tokens *tokens, const char *words);

#endif
