#include "run/input_recording.h"

#include <stdlib.h>

#include "options/table.h"
#include "run/mark_times.h"
#include "run/timeline.h"
#include "util/alloc.h"

struct recording_input {
    struct input input;
    struct recording_cursor cursor;
    bool knows_range, is_in_range;
    int64_t pipe_offset; /* wall time less steady time, where there is no catalog to tell */
};

/* In steady time. `end` is NO_WALL_TIME for a pipe. */
static int settle_range(struct recording_input *recording, int64_t start, int64_t end,
                        struct error *error)
{
    struct recording_cursor *cursor = &recording->cursor;
    const struct options *options = cursor->pipeline->options;
    const struct catalog *catalog = recording_stream_catalog(cursor->stream);
    recording->knows_range = true;
    if (start == NO_WALL_TIME && (options->from.kind || options->to.kind))
        return FAIL(error, "this recording has no dates, which --from and --to need");
    if (end == NO_WALL_TIME)
        end = start + 86400 * SECOND;
    if (options->from.kind == TIME_OF_MARK) {
        if (mark_time_find(cursor->stream, options->from.mark, INT64_MIN, &cursor->from, error))
            return -1;
        /* A frame holds what came before it. The screen stands on the mark itself. */
        cursor->from += !cursor->pipeline->on_screen;
    } else if (options->from.kind) {
        cursor->from = catalog_resolve_time(catalog, options->from, start, end);
    }
    if (options->to.kind == TIME_OF_MARK)
        return mark_time_find(cursor->stream, options->to.mark, cursor->from, &cursor->to, error);
    /* Reports give times to the microsecond, and one that is quoted from there must be met. */
    if (options->to.kind)
        cursor->to = catalog_resolve_time(catalog, options->to,
                                          options->from.kind ? cursor->from : start, end) +
                     MICROSECOND - 1;
    return cursor->to < cursor->from ? FAIL(error, "--to comes before --from") : 0;
}

static int find_range(struct recording_input *recording, const struct catalog *catalog,
                      struct error *error)
{
    struct recording_cursor *cursor = &recording->cursor;
    int64_t start = catalog->segments[0].first_wall;
    int64_t end = catalog->segments[catalog->segment_count - 1].last_wall;
    if (settle_range(recording, start, catalog_steady_time(catalog, NO_FRAME, end), error))
        return -1;
    struct moment first = catalog_find_time(catalog, cursor->from);
    if (first.index == NO_FRAME ||
        catalog_steady_time(catalog, first.index, first.wall) > cursor->to)
        return FAIL(error, "nothing was recorded in that range; the recording is from %s to %s",
                    format_local(start, "%Y-%m-%d %H:%M:%S").text,
                    format_local(end, "%Y-%m-%d %H:%M:%S").text);
    recording_stream_go_to_run(cursor->stream, first.index);
    /* Prometheus reports have recent peaks, which a seek summary cannot tell from older ones. */
    if (first.index && !reporter_exports(cursor->pipeline->options))
        recording_stream_skip_to(cursor->stream, first.index - 1);
    cursor->pipeline->seeks = cursor->pipeline->on_screen;
    if (cursor->pipeline->seeks)
        recording->input.timeline = timeline_new(cursor, first.index);
    return 0;
}

static int check_options(const struct pipeline *pipeline, bool has_files, struct error *error)
{
    const struct options *options = pipeline->options;
    const struct {
        bool wrong;
        const char *reason;
    } rules[] = {
        {options->driver != NULL, "--driver is for saved text; a recording knows its drivers"},
        {options_has_flag(options, "sources"),
         "a recording's sources are chosen with a filter, such as -f source:link"},
        {!has_files && (options->from.kind == TIME_BEFORE || options->to.kind == TIME_BEFORE),
         "the end of a pipe is not known, so --from and --to cannot count back from it"},
        {!has_files && (options->from.kind == TIME_OF_MARK || options->to.kind == TIME_OF_MARK),
         "a pipe cannot be searched for a mark, so --from and --to need times there"},
        {has_files && pipeline->on_screen && options->log_count,
         "the screen moves to and fro in a recording, so --log needs -q or -o"},
        {has_files && pipeline->on_screen && options->loss_limit.text,
         "the screen moves to and fro in a recording, so --fail-on-loss needs -q or -o"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].wrong)
            return FAIL(error, "%s", rules[i].reason);
    return 0;
}

/* A screen that has something to show stays, and the cursor has told it of any fault. */
static enum input_status fail(const struct pipeline *pipeline, const char *reason)
{
    if (pipeline->on_screen && pipeline_has_baseline(pipeline))
        return INPUT_ADVANCED;
    log_error("%s", reason);
    return INPUT_FAILED;
}

/* Ends where it stands. */
static void finish(struct input *input)
{
    ((struct recording_input *)input)->cursor.has_ended = true;
    pipeline_end(input->pipeline);
}

static enum input_status end(struct recording_input *recording)
{
    finish(&recording->input);
    const char *fault = recording_stream_fault(recording->cursor.stream);
    if (!fault && recording->is_in_range)
        return INPUT_ADVANCED;
    return fail(recording->input.pipeline, fault ? fault : "nothing was recorded in that range");
}

static bool has_ended(const struct recording_cursor *cursor)
{
    return cursor->has_ended || cursor->pipeline->has_last_frame;
}

/* Of the frame ahead; called once for each. */
static int64_t steady_time(struct recording_input *recording)
{
    const struct recording_cursor *cursor = &recording->cursor;
    const struct catalog *catalog = recording_stream_catalog(cursor->stream);
    const struct frame *frame = cursor->ahead.frame;
    if (!catalog && !cursor->ahead.begins_run) {
        int64_t offset =
            recording->pipe_offset + clock_step_between(cursor->pipeline->previous, frame);
        recording->pipe_offset = llabs(offset) < MAX_CLOCK_OFFSET ? offset : 0;
    }
    if (catalog || frame->wall == NO_WALL_TIME)
        return catalog_steady_time(catalog, cursor->ahead_index, frame->wall);
    return frame->wall - recording->pipe_offset;
}

static void mark_range(struct pipeline *pipeline)
{
    const struct options *options = pipeline->options;
    const char *name = NULL;
    if (options->loss_limit.text || pipeline->take_run || reporter_writes_documents(options))
        pipeline_mark(pipeline, name = RANGE_MARK);
    if (options->summary && !pipeline->take_run)
        pipeline_mark(pipeline, name = RESET_MARK);
    /* The stretch keeps the name that the user knows. */
    if (name && options->from.kind == TIME_OF_MARK &&
        monitor_find_mark(pipeline->monitor, options->from.mark) != NO_MARK)
        name = options->from.mark;
    if (name)
        journal_begin_at(pipeline->journal, pipeline->monitor, name);
}

static enum input_status advance(struct input *input)
{
    if (input->timeline)
        return timeline_advance(input->timeline);
    struct recording_input *recording = (struct recording_input *)input;
    struct recording_cursor *cursor = &recording->cursor;
    if (has_ended(cursor))
        return INPUT_WAITS;
    enum playing playing = cursor_look_ahead(cursor);
    if (playing == PLAY_WAIT)
        return INPUT_WAITS;
    const struct frame_read *ahead = &cursor->ahead;
    struct error error;
    if (playing == PLAY_FRAME && !recording->knows_range &&
        settle_range(recording, ahead->frame->wall, NO_WALL_TIME, &error))
        return fail(input->pipeline, error.text);
    int64_t time = playing == PLAY_END ? 0 : steady_time(recording);
    if (playing == PLAY_END || (!ahead->is_seek_summary && time > cursor->to))
        return end(recording);
    if (!recording->is_in_range && !ahead->is_seek_summary && time >= cursor->from) {
        recording->is_in_range = true;
        if (!ahead->begins_run)
            mark_range(input->pipeline);
    }
    cursor_take_ahead(cursor, recording->is_in_range);
    return INPUT_ADVANCED;
}

static int descriptor(const struct input *input)
{
    const struct recording_cursor *cursor = &((const struct recording_input *)input)->cursor;
    return has_ended(cursor) ? -1 : recording_stream_descriptor(cursor->stream);
}

static int timeout_ms(const struct input *input)
{
    if (input->timeline)
        return timeline_timeout_ms(input->timeline);
    const struct recording_cursor *cursor = &((const struct recording_input *)input)->cursor;
    return has_ended(cursor) || recording_stream_is_waiting(cursor->stream) ? -1 : 0;
}

static void mark(struct input *input, const char *name)
{
    if (pipeline_has_baseline(input->pipeline))
        pipeline_mark(input->pipeline, name);
    if (input->timeline)
        timeline_keep_mark(input->timeline, name);
}

static void close_input(struct input *input)
{
    struct recording_input *recording = (struct recording_input *)input;
    cursor_drop_ahead(&recording->cursor);
    timeline_free(input->timeline);
    recording_stream_close(recording->cursor.stream);
    free(recording);
}

static const struct input_ops ops = {
    .name = "recordings",
    .advance = advance,
    .finish = finish,
    .close = close_input,
    .descriptor = descriptor,
    .timeout_ms = timeout_ms,
    .mark = mark,
};

struct input *input_recording_open(struct pipeline *pipeline, struct opened_input first,
                                   struct error *error)
{
    const struct options *options = pipeline->options;
    struct recording_stream *stream =
        recording_stream_open(options->targets, options->target_count, first, error);
    if (!stream)
        return NULL;
    unsigned abilities =
        CAN_MARK | CAN_PAUSE | CAN_RUN_OUT | KNOWS_SYSTEM | KNOWS_ORIGIN | HOLDS_MANY_RUNS;
    struct recording_input *recording = xcalloc(1, sizeof *recording);
    *recording = (struct recording_input){
        .input = input_make(&ops, abilities, pipeline),
        .cursor = {.pipeline = pipeline, .stream = stream, .from = INT64_MIN, .to = INT64_MAX},
    };
    struct input *input = &recording->input;
    const struct catalog *catalog = recording_stream_catalog(stream);
    if (check_options(pipeline, catalog != NULL, error) ||
        (catalog && find_range(recording, catalog, error))) {
        close_input(input);
        return NULL;
    }
    input->abilities |= input->timeline ? CAN_SEEK : CAN_LOG;
    input->abilities |= catalog ? 0 : COMES_BY_PIPE;
    return input;
}
