#include "run/player.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "options/table.h"
#include "run/run.h"
#include "run/timeline.h"
#include "util/alloc.h"

/* `end` is NO_WALL_TIME for a pipe. */
static int settle_range(struct player *player, int64_t start, int64_t end, struct error *error)
{
    const struct options *options = player->run->options;
    player->knows_range = true;
    if (start == NO_WALL_TIME && (options->from.kind || options->to.kind))
        return FAIL(error, "this recording has no dates, which --from and --to need");
    if (end == NO_WALL_TIME)
        end = start + 86400 * SECOND;
    if (options->from.kind)
        player->from = time_spec_resolve(options->from, start, end);
    /* Reports give times to the microsecond, and one that is quoted from there must be met. */
    if (options->to.kind)
        player->to =
            time_spec_resolve(options->to, options->from.kind ? player->from : start, end) +
            MICROSECOND - 1;
    return player->to < player->from ? FAIL(error, "--to comes before --from") : 0;
}

static int find_range(struct player *player, const struct catalog *catalog, struct error *error)
{
    int64_t start = catalog->segments[0].first_wall;
    int64_t end = catalog->segments[catalog->segment_count - 1].last_wall;
    if (settle_range(player, start, end, error))
        return -1;
    struct moment first = catalog_find_time(catalog, player->from);
    if (first.index == NO_FRAME || first.wall > player->to)
        return FAIL(error, "nothing was recorded in that range; the recording is from %s to %s",
                    format_local(start, "%Y-%m-%d %H:%M:%S").text,
                    format_local(end, "%Y-%m-%d %H:%M:%S").text);
    recording_stream_go_to_run(player->stream, first.index);
    /* Prometheus reports have recent peaks, which a seek summary cannot tell from older ones. */
    if (first.index && !run_exports(player->run->options))
        recording_stream_skip_to(player->stream, first.index - 1);
    if (player->run->on_screen)
        player->timeline = timeline_new(player, first.index);
    return 0;
}

static bool logs_into_input(const struct options *options)
{
    for (size_t i = 0; i < options->log_count * options->target_count; i++) {
        struct stat log;
        struct stat input;
        if (stat(options->logs[i % options->log_count], &log) == 0 &&
            stat(options->targets[i / options->log_count], &input) == 0 &&
            log.st_dev == input.st_dev && log.st_ino == input.st_ino)
            return true;
    }
    return false;
}

static int check_options(const struct run *run, bool has_files, struct error *error)
{
    const struct options *options = run->options;
    const struct {
        bool wrong;
        const char *reason;
    } rules[] = {
        {options->driver != NULL, "--driver is for saved text; a recording knows its drivers"},
        {options_has_flag(options, "sources"),
         "a recording's sources are chosen with a filter, such as -f source:link"},
        {!has_files && (options->from.kind == TIME_BEFORE || options->to.kind == TIME_BEFORE),
         "the end of a pipe is not known, so --from and --to cannot count back from it"},
        {has_files && run->on_screen && options->log_count,
         "the screen moves to and fro in a recording, so --log needs -q or -o"},
        {logs_into_input(options), "--log names a file that is being replayed"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].wrong)
            return FAIL(error, "%s", rules[i].reason);
    return 0;
}

struct player *player_open(struct run *run, struct opened_input input, struct error *error)
{
    struct recording_stream *stream =
        recording_stream_open(run->options->targets, run->options->target_count, input, error);
    if (!stream)
        return NULL;
    struct player *player = xcalloc(1, sizeof *player);
    *player = (struct player){.run = run, .stream = stream, .from = INT64_MIN, .to = INT64_MAX};
    const struct catalog *catalog = recording_stream_catalog(stream);
    if (check_options(run, catalog != NULL, error) == 0 &&
        (!catalog || find_range(player, catalog, error) == 0))
        return player;
    player_close(player);
    return NULL;
}

void player_drop_ahead(struct player *player)
{
    frame_free(player->ahead.frame);
    player->ahead.frame = NULL;
    player->has_ended = false;
    event_list_free(&player->warnings);
}

void player_close(struct player *player)
{
    if (!player)
        return;
    player_drop_ahead(player);
    timeline_free(player->timeline);
    recording_stream_close(player->stream);
    free(player);
}

static void warn(struct player *player, int64_t wall)
{
    for (size_t i = 0; i < player->warnings.count; i++)
        player->warnings.events[i].wall = wall;
    run_warn(player->run, &player->warnings);
}

enum playing player_look_ahead(struct player *player)
{
    if (player->ahead.frame)
        return PLAY_FRAME;
    enum playing playing = recording_stream_next(player->stream, &player->ahead, &player->warnings);
    player->ahead_index = recording_stream_index(player->stream);
    if (playing == PLAY_END && recording_stream_fault(player->stream) && player->run->on_screen &&
        run_has_baseline(player->run) && !player->has_ended)
        event_add(&player->warnings, EVENT_REPLAY, NULL, "%s",
                  recording_stream_fault(player->stream));
    player->has_ended = playing == PLAY_END;
    if (playing == PLAY_END)
        warn(player, player->run->monitor->wall);
    return playing;
}

void player_take_ahead(struct player *player, bool is_reported)
{
    struct run *run = player->run;
    if (player->ahead.begins_run)
        run_begin_anew(run, player->ahead.origin);
    warn(player, player->ahead.frame->wall);
    run_take_frame(run, player->ahead.frame, player->ahead.missing, is_reported);
    player->ahead.frame = NULL;
}

static void fail(struct player *player, const char *reason)
{
    if (!player->run->on_screen || !run_has_baseline(player->run)) {
        log_error("%s", reason);
        player->run->failed = player->run->ended = true;
    }
}

void player_finish(struct player *player)
{
    struct run *run = player->run;
    player->has_ended = run->has_last_frame = true;
    run_settle_reports(run);
    run->ended |= !run->on_screen;
}

static void end(struct player *player)
{
    player_finish(player);
    if (recording_stream_fault(player->stream))
        fail(player, recording_stream_fault(player->stream));
    else if (!player->is_in_range)
        fail(player, "nothing was recorded in that range");
}

bool player_advance(struct player *player)
{
    struct run *run = player->run;
    if (player->timeline)
        return timeline_advance(player->timeline);
    if (player->has_ended || run->has_last_frame)
        return false;
    enum playing playing = player_look_ahead(player);
    if (playing == PLAY_WAIT)
        return false;
    const struct frame_read *ahead = &player->ahead;
    struct error error;
    if (playing == PLAY_FRAME && !player->knows_range &&
        settle_range(player, ahead->frame->wall, NO_WALL_TIME, &error)) {
        fail(player, error.text);
        return false;
    }
    if (playing == PLAY_END || (!ahead->is_seek_summary && ahead->frame->wall > player->to)) {
        end(player);
        return true;
    }
    if (!player->is_in_range && !ahead->is_seek_summary && ahead->frame->wall >= player->from) {
        player->is_in_range = true;
        if (run->options->summary && !ahead->begins_run)
            run_mark(run, RESET_MARK);
    }
    player_take_ahead(player, player->is_in_range);
    return true;
}

int player_descriptor(const struct player *player)
{
    return player->has_ended || player->run->has_last_frame
               ? -1
               : recording_stream_descriptor(player->stream);
}

int player_timeout_ms(const struct player *player)
{
    if (player->timeline)
        return timeline_timeout_ms(player->timeline);
    return player->has_ended || player->run->has_last_frame ||
                   recording_stream_is_waiting(player->stream)
               ? -1
               : 0;
}
