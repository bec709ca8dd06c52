/*
 * The memory that values live in: a counter block, in a file or not. It never moves or grows, so
 * threads can update it with no lock.
 */
#ifndef LIB_VALUE_ARENA_H
#define LIB_VALUE_ARENA_H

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

struct value_arena {
    char *base;
    size_t size, slots;
    uint64_t *values, *trailer;
    bool *line_is_used;
    int fd; /* or -1 */
    pid_t pid;
};

/* Returns 0 or -errno. `path` may be NULL. */
int value_arena_open(struct value_arena *arena, const char *path, unsigned slots);
void value_arena_close(struct value_arena *arena);

/* Zeroed, unnamed values on lines of their own. NULL if there is no room. */
uint64_t *value_arena_take(struct value_arena *arena, size_t count);
/* Takes NULL. */
void value_arena_give_back(struct value_arena *arena, uint64_t *values, size_t count);

/* These two need no lock. A plain reader sees only values that have a name. */
void value_arena_name(struct value_arena *arena, const uint64_t *value, const char *name);
bool value_arena_is_named(const struct value_arena *arena, const uint64_t *value);

/* From the first of these until the last, viewers disregard what they read. */
void value_arena_begin_change(struct value_arena *arena);
int value_arena_write_records(struct value_arena *arena, size_t offset, const void *records,
                              size_t size);
void value_arena_end_change(struct value_arena *arena, size_t records_size);

static inline uint64_t value_load(const uint64_t *value)
{
    return __atomic_load_n(value, __ATOMIC_RELAXED);
}

#define VALUE_STORE(value, number) __atomic_store_n((value), (number), __ATOMIC_RELAXED)

#endif
