/* Puts dumps in order and gathers them into samples, with at most one dump of each device. */
#ifndef IMPORT_DUMP_TIMES_H
#define IMPORT_DUMP_TIMES_H

#include "frame/event.h"
#include "import/dump.h"

struct dump_schedule {
    size_t sample_count;
    bool is_timed;    /* the time between samples is known; otherwise it is a stand-in */
    bool is_wall;     /* and so is the date */
    int64_t interval; /* the mean */
};

/*
 * Sorts the dumps by sample, and gives each a time. `interval` is the user's, or 0. What the user
 * should know of the choice is added to `events`.
 */
struct dump_schedule dump_times_settle(struct dumps *dumps, size_t device_count, int64_t interval,
                                       struct event_list *events);

#endif
