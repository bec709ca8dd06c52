/* A position in recordings. It reads one frame ahead, so that its user can decide when to take it.
 */
#ifndef RUN_RECORDING_CURSOR_H
#define RUN_RECORDING_CURSOR_H

#include "recording/recording_stream.h"
#include "run/pipeline.h"

struct recording_cursor {
    struct pipeline *pipeline;
    struct recording_stream *stream;
    int64_t from, to; /* the wall times of the range asked for */
    bool has_ended;

    /* The frame that is to come next, if it has been read. */
    struct frame_read ahead;
    uint64_t ahead_index;
    struct event_list warnings;
};

/* Fills `ahead`, unless it is filled. */
enum playing cursor_look_ahead(struct recording_cursor *cursor);
/* Hands that frame to the pipeline. */
void cursor_take_ahead(struct recording_cursor *cursor, bool is_reported);
void cursor_drop_ahead(struct recording_cursor *cursor);

#endif
