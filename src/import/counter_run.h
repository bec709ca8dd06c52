/* Lines of `ethtool -S` with nothing between them but blank lines, and the dumps that they make. */
#ifndef IMPORT_COUNTER_RUN_H
#define IMPORT_COUNTER_RUN_H

#include "import/dumps/dump.h"

struct run_counter {
    size_t name; /* where it begins in the run's text */
    uint64_t value;
    struct text_place place;
    size_t date_line, order;
};

/* All zeros is empty. */
struct counter_run {
    struct buffer text;
    struct run_counter *list;
    size_t count, capacity;
    bool is_one_dump;
};

/* Sets the counter's name. Returns 0 or -1. */
int counter_run_add(struct counter_run *run, const char *name, size_t length,
                    struct run_counter counter, struct error *error);
bool counter_run_has(const struct counter_run *run, const char *name, size_t length);
/* Adds the run's dumps, each beginning as a copy of `context`, and empties it. */
void counter_run_end(struct counter_run *run, struct dumps *dumps, const struct dump *context);
void counter_run_free(struct counter_run *run);

#endif
