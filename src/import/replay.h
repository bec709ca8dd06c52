/* Turns saved `ethtool -S` text into the frames that watching the devices would have given. */
#ifndef IMPORT_REPLAY_H
#define IMPORT_REPLAY_H

#include <stdio.h>

#include "frame/frame.h"

struct replay_config {
    char *const *paths; /* borrowed */
    size_t path_count;
    FILE *first;        /* the first of them, if it is open already; taken over */
    const char *driver; /* or NULL */
    int64_t interval;   /* or 0 */
    uint32_t speed_mbit;
};

struct replay;

/* Reads every file to its end, so that a fault in any of them comes before the first report. */
struct replay *replay_open(const struct replay_config *config, struct error *error);
void replay_close(struct replay *replay);

/* For the caller to free; NULL after the final one. */
struct frame *replay_next_frame(struct replay *replay);
/* Makes the next frame the final one. */
void replay_finish(struct replay *replay);

#endif
