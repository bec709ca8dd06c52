/* Finding a moment of a recording, and reaching it through seek summaries. */
#include <time.h>
#include <unistd.h>

#include "made_up_run.h"
#include "recording/recording_stream.h"
#include "recording/time_spec.h"

enum { FRAMES = 2500 };

struct saved_run {
    struct made_up_run run;
    char path[32];
    char *paths[1];
    struct recording_stream *stream;
};

static void save_run(struct saved_run *saved, uint64_t seed)
{
    *saved = (struct saved_run){
        made_up_run(FRAMES, seed), "/tmp/nicstat-test-XXXXXX", {saved->path}, NULL};
    int file = mkstemp(saved->path);
    const struct buffer *bytes = &saved->run.recording;
    assert_int_equal(write(file, bytes->data, bytes->length), bytes->length);
    close(file);
    struct opened_input input;
    struct error error;
    assert_int_equal(input_open(&input, saved->path, &error), 0);
    saved->stream = recording_stream_open(saved->paths, 1, input, &error);
    assert_non_null(saved->stream);
}

static void forget_run(struct saved_run *saved)
{
    recording_stream_close(saved->stream);
    unlink(saved->path);
    made_up_run_free(&saved->run);
}

static void take(struct monitor *monitor, struct frame *frame)
{
    struct event_list own = {0};
    monitor_consume(monitor, frame);
    event_list_append(&monitor->events, &frame->events);
    if (frame->cause == FRAME_MARK)
        monitor_mark(monitor, frame->mark, &own);
    event_list_free(&own);
}

static void assert_same_rates(struct histogram a, struct histogram b)
{
    assert_int_equal(a.total, b.total);
    for (uint32_t bucket = a.first; bucket < a.first + a.length; bucket++)
        assert_int_equal(histogram_count(&a, bucket), histogram_count(&b, bucket));
}

static void assert_same_items(const struct item_list *a, const struct item_list *b)
{
    assert_int_equal(a->count, b->count);
    for (size_t i = 0; i < a->count; i++)
        assert_memory_equal(&a->items[i], &b->items[i], sizeof a->items[i]);
}

static void assert_same_track(const struct source_track *a, const struct source_track *b,
                              size_t mark)
{
    assert_int_equal(track_mark(a, mark).read_at, track_mark(b, mark).read_at);
    assert_same_items(track_items(a, mark), track_items(b, mark));
    assert_int_equal(track_stat_count(a), track_stat_count(b));
    for (size_t i = 0; i < track_stat_count(a); i++) {
        struct stat_value ours = track_since(a, mark, i);
        struct stat_value theirs = track_since(b, mark, i);
        assert_int_equal(ours.flags, theirs.flags);
        assert_int_equal(ours.count, theirs.count);
        assert_int_equal(ours.raw, theirs.raw);
        if (ours.flags & STAT_HAS_PEAK)
            assert_int_equal(ours.peak.level, theirs.peak.level);
        assert_same_rates(track_rates(a, mark, i), track_rates(b, mark, i));
    }
}

static void assert_same_monitor(const struct monitor *a, const struct monitor *b)
{
    assert_int_equal(a->time, b->time);
    assert_int_equal(a->events.count, b->events.count);
    assert_int_equal(a->mark_count, b->mark_count);
    assert_int_equal(a->device_state_count, b->device_state_count);
    for (size_t i = 0; i < a->device_state_count; i++)
        for (size_t mark = 0; mark < a->mark_count; mark++)
            assert_same_track(a->device_states[i].tracks, b->device_states[i].tracks, mark);
}

/* Returns how many frames it took. */
static size_t skip_ahead(struct recording_stream *stream, struct monitor *monitor, uint64_t index)
{
    struct event_list warnings = {0};
    size_t taken = 0;
    recording_stream_go_to_run(stream, index);
    recording_stream_skip_to(stream, index);
    do {
        struct frame_read played;
        assert_int_equal(recording_stream_next(stream, &played, &warnings), PLAY_FRAME);
        take(monitor, played.frame);
        frame_free(played.frame);
        taken++;
    } while (recording_stream_index(stream) < index);
    assert_int_equal(warnings.count, 0);
    return taken;
}

TEST(digests_leave_every_baseline_as_all_the_frames_would)
{
    struct saved_run saved;
    save_run(&saved, 11);
    struct monitor *live = monitor_new((struct monitor_config){0});
    size_t taken = 0;
    for (size_t i = 0; i < FRAMES; i++) {
        take(live, saved.run.frames[i]);
        if (i % 83)
            continue;
        struct monitor *replayed = monitor_new((struct monitor_config){0});
        taken = skip_ahead(saved.stream, replayed, i);
        assert_same_monitor(live, replayed);
        monitor_free(replayed);
    }
    assert_in_range(taken, 1, FRAMES / 2);
    struct monitor *paused = monitor_clone(live);
    assert_same_monitor(live, paused);
    assert_int_equal(track_items(paused->device_states[BUSY].tracks, 0)->count, 50);
    monitor_free(paused);
    const struct catalog *catalog = recording_stream_catalog(saved.stream);
    size_t long_digests = 0;
    for (size_t i = 0; i < catalog->segment_count; i++)
        long_digests += catalog->segments[i].long_seek_summary_offset != 0;
    assert_true(long_digests > 1);
    monitor_free(live);
    forget_run(&saved);
}

TEST(times_losses_bursts_and_marks_are_found_in_both_directions)
{
    struct saved_run saved;
    save_run(&saved, 12);
    const struct catalog *catalog = recording_stream_catalog(saved.stream);
    int64_t wall = saved.run.frames[1234]->wall;
    assert_int_equal(catalog->frame_count, FRAMES);
    assert_int_equal(catalog_find_time(catalog, wall).index, 1234);
    assert_int_equal(catalog_find_time(catalog, wall + 1).index, 1235);
    assert_int_equal(catalog_find_time(catalog, wall + FRAMES * SECOND).index, NO_FRAME);
    assert_int_equal(catalog_find_note(catalog, 0, NOTE_MARK, true).index, MARK_EVERY);
    assert_int_equal(catalog_find_note(catalog, MARK_EVERY, NOTE_MARK, false).index, 0);
    assert_int_equal(catalog_find_note(catalog, 0, NOTE_MARK, false).index, NO_FRAME);
    assert_int_equal(catalog_find_note(catalog, 0, NOTE_BURST, true).index, BURST_EVERY - 1);
    /* A loss that goes on for three frames is found once. */
    assert_int_equal(catalog_find_note(catalog, LOSS_EVERY - 3, NOTE_LOSS, true).index,
                     2 * LOSS_EVERY - 3);
    forget_run(&saved);
}

static int64_t seconds_of(const char *text, int64_t start, int64_t end)
{
    struct time_spec spec;
    struct error error;
    assert_int_equal(time_spec_parse(text, &spec, &error), 0);
    return time_spec_resolve(spec, start * SECOND, end * SECOND) / SECOND;
}

TEST(times_are_read_as_people_write_them)
{
    enum { HOUR = 3600 };
    setenv("TZ", "EST5", 1);
    tzset();
    const int64_t midnight = 1767330000; /* 2026-01-02 */
    const int64_t start = midnight - 2 * HOUR;
    const int64_t end = midnight + 8 * HOUR;
    const struct {
        const char *text;
        int64_t seconds;
    } times[] = {
        {"3:10", midnight + 3 * HOUR + 600},
        {"23:00:05.5", midnight - HOUR + 5},
        {"21:00", start - HOUR},
        {"09:00", end + HOUR},
        {"2026-01-02", midnight},
        {"2026-01-02 03:00", midnight + 3 * HOUR},
        {"2026-01-02T05:00:01.678901Z", midnight + 1},
        {"2026-01-02T06:30+01:30", midnight},
        {"@1767330000", midnight},
        {"+10m", start + 600},
        {"90", start + 90},
        {"-1h", end - HOUR},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_int_equal(seconds_of(times[i].text, start, end), times[i].seconds);
    struct time_spec spec;
    struct error error;
    for (const char *const *bad = NAMES("", "24:00", "3:1", "2026-02-30", "03:00x", "@", "--1",
                                        "@99999999999999999999", "2026-01-02T");
         *bad; bad++)
        assert_int_equal(time_spec_parse(*bad, &spec, &error), -1);
}

RUN_TESTS(CASE(digests_leave_every_baseline_as_all_the_frames_would),
          CASE(times_losses_bursts_and_marks_are_found_in_both_directions),
          CASE(times_are_read_as_people_write_them))
