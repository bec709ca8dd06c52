/* Splits a driver's counter name into numbers and words, and says what each word suggests. */
#ifndef SOURCES_NAME_TOKENS_H
#define SOURCES_NAME_TOKENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum word_class {
    WORD_RX = 1 << 0,
    WORD_TX = 1 << 1,
    WORD_USUALLY_RX = 1 << 2, /* if nothing else names a direction */
    WORD_USUALLY_TX = 1 << 3,
    WORD_QUEUE = 1 << 4,    /* a number after it is a queue */
    WORD_PRIORITY = 1 << 5, /* a number after it is a priority or traffic class */
    WORD_PACKETS = 1 << 6,
    WORD_BYTES = 1 << 7,
    WORD_OF_PACKETS = 1 << 8, /* describes packets, so that is the unit unless another is named */
    WORD_OF_EVENTS = 1 << 9,  /* describes something other than packets */
    WORD_DROP = 1 << 10,
    WORD_ERROR = 1 << 11,
    WORD_INTENDED = 1 << 12, /* cancels the trouble */
    WORD_GAUGE = 1 << 13,
    WORD_TALLY = 1 << 14,  /* "count" and the like */
    WORD_FILLER = 1 << 15, /* does not narrow what is counted */
    WORD_CAST = 1 << 16,
    WORD_XDP = 1 << 17,
    WORD_SIZE = 1 << 18, /* a number after it is a frame size */
    WORD_BELOW = 1 << 19,
    WORD_AT_MOST = 1 << 20,
    WORD_ABOVE = 1 << 21,
    WORD_AT_LEAST = 1 << 22,
    WORD_OPEN_END = 1 << 23,
    WORD_NUMBER = 1 << 24,
};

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
};

void tokens_split(struct tokens *tokens, const char *name);

/* Both are false for an index that is out of range. */
bool token_has(const struct tokens *tokens, int index, uint32_t classes);
bool token_is(const struct tokens *tokens, int index, const char *text);
/* All the classes found in the name. */
uint32_t tokens_classes(const struct tokens *tokens);

#endif
