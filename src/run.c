#include "run.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "marks.h"
#include "output/exporter.h"
#include "output/own_cost.h"
#include "signals.h"
#include "sources/namespace.h"
#include "util/clock.h"

/* Frames can come as fast as they are written, and keys and signals need their turn. */
#define LONGEST_TURN (50 * MILLISECOND)

static void start_exporter(struct run *run)
{
    const struct options *options = run->options;
    bool is_wanted = options->format == &prometheus_format;
    struct error unused;
    for (size_t i = 0; i < options->log_count; i++)
        is_wanted |= report_format_of_file(options->logs[i], &unused) == &prometheus_format;
    if (is_wanted)
        run->exporter = exporter_new((struct exporter_config){
            .counts_growth = options->since != NULL, .names_namespace = options->netns != NULL});
}

static int open_outputs(struct run *run, struct error *error)
{
    const struct options *options = run->options;
    if (!run->on_screen && !options->quiet) {
        run->out = sink_for_stdout(options->format ? options->format : &text_format);
        run->out->is_hurried = signals_stop_was_asked;
    }
    start_exporter(run);
    run->logs.is_hurried = signals_stop_was_asked;
    for (size_t i = 0; i < options->log_count; i++) {
        struct sink *sink = sink_open(options->logs[i], error);
        if (!sink)
            return -1;
        struct error reason;
        if (csv_check_contents(&sink->state, options->tree, &reason)) {
            error_set(error, "will not append to %s: %.256s", sink->path, reason.text);
            (void)sink_close(sink, &reason);
            return -1;
        }
        if (options->wire && csv_lacks_wire_rate(&sink->state))
            complain("%s has no wire_rate column, and keeps the columns it has", sink->path);
        logs_add(&run->logs, sink);
    }
    return 0;
}

static int start_sampler(struct run *run, struct error *error)
{
    const struct options *options = run->options;
    if (options->netns && (run->home_namespace = namespace_enter(options->netns, error)) < 0)
        return -1;
    namespace_name(run->namespace_name, sizeof run->namespace_name);
    struct source_paths paths = SYSTEM_PATHS;
    if (options->netns && (run->sysfs = namespace_open_sysfs()) >= 0) {
        run->sysfs_path = format_short("/proc/self/fd/%d", run->sysfs);
        paths.sys = run->sysfs_path.text;
    }
    const struct sampler_config config = {
        .sources = options->sources,
        .paths = paths,
        .targets = {options->targets, options->target_count},
        .watches_links = options->target_count || !options->userspace_target_count,
        .userspace_targets = options->userspace_targets,
        .userspace_target_count = options->userspace_target_count,
        .globs_may_wait = options->command != NULL,
        .interval = options->interval,
        .sample = options->sample,
        .fast_sources = options->fast_sources,
        .burst_threshold = options->burst_threshold,
        .speed_mbit = options->speed_mbit,
        .profiles = options->profile,
        .thorough = options->summary || options->list,
        .ticks = options->count,
    };
    run->sampler = sampler_start(&config, error);
    return run->sampler ? 0 : -1;
}

static int open_replay(struct run *run, struct error *error)
{
    const struct options *options = run->options;
    const struct replay_config config = {
        .paths = options->targets,
        .path_count = options->target_count,
        .driver = options->driver,
        .interval = options->interval_was_given ? options->interval : 0,
        .speed_mbit = options->speed_mbit,
    };
    run->replay = replay_open(&config, error);
    return run->replay ? 0 : -1;
}

int run_start(struct run *run, const struct options *options, bool on_screen, struct error *error)
{
    *run =
        (struct run){.options = options, .on_screen = on_screen, .home_namespace = -1, .sysfs = -1};
    run->monitor = monitor_new((struct monitor_config){on_screen, options->speed_mbit});
    if (since_load(run, error))
        return -1;
    /* Reading a pipe may never end, so until then a signal is left to kill us. */
    if (options->replay && open_replay(run, error))
        return -1;
    run->signal_descriptor = signals_catch(error);
    if (run->signal_descriptor < 0 || (!options->replay && start_sampler(run, error)))
        return -1;
    /* Targets are checked first, so that a mistyped one leaves no empty log behind. */
    run->ready = open_outputs(run, error) == 0;
    return run->ready ? 0 : -1;
}

void run_ask_to_finish(struct run *run)
{
    if (run->replay)
        replay_finish(run->replay);
    else
        sampler_finish(run->sampler);
}

int run_descriptor(const struct run *run)
{
    return run->replay ? -1 : sampler_descriptor(run->sampler);
}

/* Logs and --fail-if get what has happened since the last report. */
static void take_last_frame(struct run *run)
{
    run_ask_to_finish(run);
    while (!run->has_last_frame) {
        run->ended = false;
        run_wait_for_frames(run);
    }
}

static void print_own_cost(const struct run *run)
{
    struct buffer text = {0};
    own_cost_write(&text, run->monitor);
    if (text.length)
        fputs(buffer_text(&text), stderr);
    else if (run->replay && run->ready)
        complain("what was replayed holds no profile");
    buffer_free(&text);
}

struct nicstat_shard *run_timer(const struct run *run)
{
    return run->sampler ? profile_timer(sampler_profile(run->sampler), PROFILE_WHOLE) : NULL;
}

int run_finish(struct run *run)
{
    struct error unused;
    (void)sink_close(run->out, &unused);
    run->out = NULL;
    bool logs_work = logs_are_on(&run->logs) && logs_failing(&run->logs) < run->logs.count;
    if (run->ready && !run->options->summary &&
        (logs_work || run->options->fail_if || run->options->profile))
        take_last_frame(run);
    sampler_stop(run->sampler);
    if (run->options->profile)
        print_own_cost(run);
    replay_close(run->replay);
    bool failed = logs_finish(&run->logs) || run->failed;
    rows_free(&run->rows);
    exporter_free(run->exporter);
    saved_mark_free(&run->since);
    event_list_free(&run->unprinted);
    event_list_free(&run->unlogged);
    monitor_free(run->monitor);
    if (run->home_namespace >= 0)
        close(run->home_namespace);
    if (run->sysfs >= 0)
        close(run->sysfs);
    bool matched = fail_check_finish(&run->fail_check);
    if (failed)
        return EXIT_FAILURE;
    return matched ? EXIT_MATCHED : EXIT_SUCCESS;
}

bool run_has_baseline(const struct run *run)
{
    return run->monitor->mark_count > 0 && !run->is_leading_in;
}

static void complain_of(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        complain("%s", event_line(&events->events[i]).text);
}

static void take_events(struct run *run, struct event_list *events)
{
    event_list_append(&run->monitor->events, events);
    event_list_append(&run->unprinted, events);
    event_list_take(&run->unlogged, events);
}

static void write_to_stdout(struct run *run, struct report report)
{
    struct error error;
    report.events = &run->unprinted;
    int result = sink_write(run->out, &report, &error);
    if (!run->out->format->holds_events)
        complain_of(report.events);
    if (result == 0)
        return;
    run->ended = true;
    /* A reader that has had enough, as `head` does, is no failure. */
    if (result != -EPIPE) {
        run->failed = true;
        complain("%s", error.text);
    }
}

static void write_to_logs(struct run *run, struct report report, struct event_list *news)
{
    report.events = &run->unlogged;
    logs_write(&run->logs, &report, news);
    run->ended |= logs_failing(&run->logs) == run->logs.count && run->options->quiet;
    /* At the end, logs_finish() says it. */
    if (!run->on_screen && !run->ended)
        complain_of(news);
}

static void write_report(struct run *run, bool to_logs_only)
{
    const struct options *options = run->options;
    int reset = monitor_find_mark(run->monitor, RESET_MARK);
    const struct row_query query = {
        .filter = options->filter, .order = options->order, .with_removed = options->summary};
    struct tree tree = {0};
    const struct report report = {
        .from = {run->monitor, reset == NO_MARK ? 0 : (size_t)reset, options->summary},
        .query = &query,
        .rows = &run->rows,
        .tree = options->tree ? &tree : NULL,
        .namespace_name = run->namespace_name,
        .exporter = run->exporter,
        /* Nothing can have changed within one dump. */
        .with_idle = options->all || options->list || (run->replay && !run->monitor->ticks_taken),
        .is_closing = options->summary || (run->replay && run->has_last_frame &&
                                           run->monitor->ticks_taken && !options->list),
        .with_meanings = options->list,
        .with_wire = options->wire,
    };
    struct event_list news = {0};
    struct nicstat_shard *timer = run->out || logs_are_on(&run->logs) ? run_timer(run) : NULL;
    span_begin(timer, "report");
    if (run->out || logs_are_on(&run->logs))
        rows_select(&run->rows, &report.from, &query);
    if (options->fail_if)
        fail_check_report(&run->fail_check, &report.from, options->fail_if);
    if (report.tree)
        tree = tree_build(&report.from, &(struct tree_query){.filter = options->filter,
                                                             .filters_by_stats = true,
                                                             .grouping = options->grouping});
    /* Logs come first, as standard output may block. */
    if (logs_are_on(&run->logs))
        write_to_logs(run, report, &news);
    event_list_free(&run->unlogged);
    if (!to_logs_only) {
        if (run->out)
            write_to_stdout(run, report);
        event_list_free(&run->unprinted);
    }
    take_events(run, &news);
    tree_free(&tree);
    span_end(timer);
}

/* Each mark puts off the next tick, so with many marks a report can fall due at one. */
static bool report_is_due(const struct run *run, const struct frame *frame)
{
    return frame->cause == FRAME_TICK ||
           (run_has_baseline(run) && !run->options->summary && !run->replay &&
            frame->time - run->reported_at >= 3 * frame->interval / 2);
}

static void take_frame(struct run *run, struct frame *frame)
{
    const struct options *options = run->options;
    bool is_first = !run_has_baseline(run);
    bool is_due = report_is_due(run, frame);
    /* See record/lead_in.h. */
    run->is_leading_in = is_first && frame->mark[0] && strcmp(frame->mark, START_MARK) != 0;
    monitor_consume(run->monitor, frame);
    if (is_first)
        monitor_mark(run->monitor, frame->mark, &frame->events);
    if (run->is_leading_in)
        return;
    if (is_first && run->replay && run->on_screen && run->monitor->mark_count == 1)
        monitor_mark_boot(run->monitor);
    if (run->exporter)
        exporter_follow(run->exporter, run->monitor, frame);
    take_events(run, &frame->events);

    run->reports += is_due;
    if (is_first || is_due)
        run->reported_at = frame->time;
    run->has_last_frame = (options->list && !run->replay) || frame->cause == FRAME_FINAL ||
                          (options->count && run->reports == options->count);
    /* The screen stays on the end of a replay. */
    run->ended = run->has_last_frame && !(run->replay && run->on_screen);
    if (run->has_last_frame || (is_due && !options->summary && !options->list))
        write_report(run, false);
    else if (!options->summary && strcmp(frame->mark, RESET_MARK) == 0)
        write_report(run, true); /* what the old baseline came to */

    if (!is_first && frame->cause == FRAME_MARK) {
        monitor_mark(run->monitor, frame->mark, &frame->events);
        take_events(run, &frame->events);
    }
}

static struct frame *next_frame(struct run *run)
{
    if (!run->replay)
        return sampler_next_frame(run->sampler);
    return run->has_last_frame ? NULL : replay_next_frame(run->replay);
}

bool run_take_frames(struct run *run)
{
    int64_t deadline = clock_monotonic() + LONGEST_TURN;
    bool taken = false;
    for (struct frame *frame; !run->ended && (frame = next_frame(run));) {
        struct frame *lead_in = run->monitor->mark_count ? NULL : since_lead_in(run, frame);
        struct nicstat_shard *timer = run_timer(run);
        span_begin(timer, "frame");
        if (lead_in)
            take_frame(run, lead_in);
        take_frame(run, frame);
        frame_free(lead_in);
        if (run->sampler)
            sampler_give_back(run->sampler, frame);
        else
            frame_free(frame);
        span_end(timer);
        taken = true;
        if (clock_monotonic() >= deadline)
            break;
    }
    return taken;
}

void run_wait_for_frames(struct run *run)
{
    if (!run->replay)
        (void)poll(&(struct pollfd){.fd = run_descriptor(run), .events = POLLIN}, 1, -1);
    run_take_frames(run);
}
