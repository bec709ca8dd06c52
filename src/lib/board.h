/*
 * The memory that values live in: a counter block, in a file or not. It never moves or grows, so
 * threads can update it with no lock.
 */
#ifndef LIB_BOARD_H
#define LIB_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    /* Some processors have lines this long, and others fetch shorter ones in pairs. */
    LINE_SIZE = 128,
    LINE_SLOTS = LINE_SIZE / sizeof(uint64_t),
    /* With one slot fewer than whole lines, names of this size put the values on a line's start. */
    NAME_SIZE = 136,
};

struct board {
    char *base;
    size_t size, slots;
    uint64_t *values, *trailer;
    bool *line_is_used;
    int fd; /* or -1 */
    pid_t pid;
};

/* Returns 0 or -errno. `path` may be NULL. */
int board_open(struct board *board, const char *path, unsigned slots);
void board_close(struct board *board);

/* Zeroed, unnamed values on lines of their own. NULL if there is no room. */
uint64_t *board_take(struct board *board, size_t count);
/* Takes NULL. */
void board_give_back(struct board *board, uint64_t *values, size_t count);

/* These two need no lock. A plain reader sees only values that have a name. */
void board_name(struct board *board, const uint64_t *value, const char *name);
bool board_is_named(const struct board *board, const uint64_t *value);

/* From the first of these until the last, viewers disregard what they read. */
void board_begin_change(struct board *board);
int board_write_records(struct board *board, size_t offset, const void *records, size_t size);
void board_end_change(struct board *board, size_t records_size);

static inline uint64_t value_load(const uint64_t *value)
{
    return __atomic_load_n(value, __ATOMIC_RELAXED);
}

#define VALUE_STORE(value, number) __atomic_store_n((value), (number), __ATOMIC_RELAXED)

#endif
