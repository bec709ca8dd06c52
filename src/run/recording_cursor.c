#include "run/recording_cursor.h"

static void warn(struct recording_cursor *cursor, int64_t wall)
{
    for (size_t i = 0; i < cursor->warnings.count; i++)
        cursor->warnings.events[i].wall = wall;
    pipeline_warn(cursor->pipeline, &cursor->warnings);
}

enum playing cursor_look_ahead(struct recording_cursor *cursor)
{
    if (cursor->ahead.frame)
        return PLAY_FRAME;
    enum playing playing = recording_stream_next(cursor->stream, &cursor->ahead, &cursor->warnings);
    cursor->ahead_index = recording_stream_index(cursor->stream);
    if (playing == PLAY_END && recording_stream_fault(cursor->stream) &&
        cursor->pipeline->on_screen && pipeline_has_baseline(cursor->pipeline) &&
        !cursor->has_ended)
        event_add(&cursor->warnings, EVENT_REPLAY, NULL, "%s",
                  recording_stream_fault(cursor->stream));
    cursor->has_ended = playing == PLAY_END;
    if (playing == PLAY_END)
        warn(cursor, cursor->pipeline->monitor->wall);
    return playing;
}

void cursor_take_ahead(struct recording_cursor *cursor, bool is_reported)
{
    struct pipeline *pipeline = cursor->pipeline;
    if (cursor->ahead.begins_run)
        pipeline_restart(pipeline, cursor->ahead.origin);
    pipeline->position = cursor->ahead_index;
    warn(cursor, cursor->ahead.frame->wall);
    frame_free(
        pipeline_take_frame(pipeline, cursor->ahead.frame, cursor->ahead.missing, is_reported));
    cursor->ahead.frame = NULL;
}

void cursor_drop_ahead(struct recording_cursor *cursor)
{
    frame_free(cursor->ahead.frame);
    cursor->ahead.frame = NULL;
    cursor->has_ended = false;
    event_list_free(&cursor->warnings);
}
