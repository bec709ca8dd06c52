/* --since: a baseline from before the run. */
#ifndef RUN_SINCE_H
#define RUN_SINCE_H

#include "marks/baseline_frame.h"
#include "options/options.h"

/* All zeros but for the options is one that has loaded nothing. */
struct since {
    const struct options *options;
    struct saved_mark saved; /* until the first frame */
    struct device_context context;
};

/* Loads what --since names, if that is a saved baseline. Returns 0 or -1. */
int since_load(struct since *since, struct error *error);
/* The frame to take before the first; NULL if the run counts from its start. */
struct frame *since_baseline_frame(struct since *since, struct frame *first);
/*
 * Copies the frame that the monitor took last, with each count flagged that is a lower bound since
 * the monitor's first baseline.
 */
struct frame *since_flag_lower_bounds(const void *monitor, const struct frame *frame);
void since_free(struct since *since);

#endif
