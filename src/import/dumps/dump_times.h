/* Puts dumps in order and gathers them into samples, with at most one dump of each series. */
#ifndef IMPORT_DUMPS_DUMP_TIMES_H
#define IMPORT_DUMPS_DUMP_TIMES_H

#include "frame/event.h"
#include "import/dumps/dump.h"

struct dump_schedule {
    size_t sample_count;
    bool is_timed;    /* the time between samples is known; otherwise it is a stand-in */
    bool is_wall;     /* and so is the date */
    int64_t interval; /* the mean */
};

/* Puts every tool's dumps in the one list, in the order of the text. */
void dump_times_gather(struct dumps *dumps);
/* Refuses a folder whose files are successive readings in no known order. Returns 0 or -1. */
int dump_times_check_folders(const struct dumps *dumps, size_t series_count, struct error *error);

/*
 * Sorts the dumps by sample, and gives each a time. `interval` is the user's, or 0. What the user
 * should know of the choice is added to `events`.
 */
struct dump_schedule dump_times_settle(struct dumps *dumps, size_t series_count, int64_t interval,
                                       struct event_list *events);

#endif
