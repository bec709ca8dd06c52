#include "run/mark_times.h"

#include <string.h>

enum { LONGEST_LIST = 300 };

/* The frame of that index, or the next if it is damaged; NULL at the end. */
static struct frame *read_up_to(struct recording_stream *stream, uint64_t index)
{
    struct event_list warnings = {0};
    struct frame_read read = {0};
    recording_stream_skip_to(stream, index);
    while (recording_stream_next(stream, &read, &warnings) == PLAY_FRAME &&
           (read.is_seek_summary || recording_stream_index(stream) < index)) {
        frame_free(read.frame);
        read.frame = NULL;
    }
    event_list_free(&warnings);
    return read.frame;
}

int mark_time_find(struct recording_stream *stream, const char *name, int64_t after, int64_t *time,
                   struct error *error)
{
    const struct catalog *catalog = recording_stream_catalog(stream);
    struct buffer names = {0};
    bool is_found = false;
    recording_stream_go_to_run(stream, 0);
    for (uint64_t index = 0; !is_found && index != NO_FRAME;
         index = catalog_find_note(catalog, index, NOTE_MARK, true).index) {
        struct frame *frame = read_up_to(stream, index);
        if (!frame)
            break;
        index = recording_stream_index(stream);
        int64_t steady = catalog_steady_time(catalog, index, frame->wall);
        if (frame->mark[0] && steady > after) {
            is_found = strcmp(frame->mark, name) == 0;
            *time = steady;
            if (names.length < LONGEST_LIST)
                buffer_printf(&names, "%s%s", names.length ? ", " : "", frame->mark);
        }
        frame_free(frame);
    }
    recording_stream_skip_to(stream, 0);
    if (!is_found)
        error_set(error,
                  "'%s' is no time such as 03:10 or +10m, and no mark of this recording%s (%s%s)",
                  name, after == INT64_MIN ? "" : " after --from",
                  names.length ? "there are " : "there is none", buffer_text(&names));
    buffer_free(&names);
    return is_found ? 0 : -1;
}
