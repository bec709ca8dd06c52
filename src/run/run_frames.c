/* What a run does with each frame: it records it, consumes it, and writes the reports that are due.
 */
#include "run/run.h"

#include <poll.h>
#include <string.h>

#include "output/exporter.h"
#include "run/player.h"
#include "util/clock.h"
#include "util/io_thread.h"

/* Frames can come as fast as they are written, and keys and signals need their turn. */
#define LONGEST_TURN (50 * MILLISECOND)

/* The sampler queues more frames than this, so the other outputs lose none meanwhile. */
enum { TIMEOUT_INTERVALS = 25 };
#define MIN_TIMEOUT SECOND
#define MAX_TIMEOUT (5 * SECOND)

/* How long an output that blocks may hold up the others. */
static int64_t output_timeout_ns(const struct run *run)
{
    size_t outputs = run->logs.count + (run->on_screen || !run->options->quiet);
    if (outputs == 1 || (run->has_last_frame && !run->on_screen))
        return NO_TIMEOUT;
    if (run->monitor->interval > MAX_TIMEOUT / TIMEOUT_INTERVALS)
        return MAX_TIMEOUT;
    int64_t timeout_ns = TIMEOUT_INTERVALS * run->monitor->interval;
    return timeout_ns > MIN_TIMEOUT ? timeout_ns : MIN_TIMEOUT;
}

static void log_error_of(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        log_error("%s", event_line(&events->events[i]).text);
}

static void take_events(struct run *run, struct event_list *events)
{
    event_list_append(&run->monitor->events, events);
    event_list_append(&run->unprinted, events);
    event_list_take(&run->unlogged, events);
}

/* A stream cannot tell by itself after a new file, a new run or frames that were passed over. */
static const int64_t *previous_time(const struct run *run, const int64_t *time)
{
    return run->options->summary || run->options->list ? NULL : time;
}

/* False if it was skipped. */
static bool write_to_stdout(struct run *run, struct report report)
{
    report.events = &run->unprinted;
    report.previous_time = previous_time(run, &run->printed_at);
    bool is_taken = printer_print(run->out, &report, output_timeout_ns(run));
    if (is_taken && !run->out->sink->format->holds_events)
        log_error_of(report.events);
    run->ended |= printer_has_ended(run->out);
    return is_taken;
}

static void take_log_changes(struct run *run, const struct event_list *pending)
{
    run->ended |= logs_have_all_failed(&run->logs) && run->options->quiet;
    /* At the end, logs_finish() says it. */
    if (!run->on_screen && !run->ended)
        log_error_of(pending);
    if (logs_take(&run->logs, true))
        event_list_append(&run->unrecorded, pending);
}

static void write_to_logs(struct run *run, struct report report, struct event_list *pending)
{
    report.events = &run->unlogged;
    report.previous_time = previous_time(run, &run->logged_at);
    run->logs.timeout_ns = output_timeout_ns(run);
    logs_write(&run->logs, &report, pending);
    take_log_changes(run, pending);
}

/* As it came, since a replay adds the monitor's own events again. */
static void record_frame(struct run *run, const struct frame *frame, bool follows)
{
    struct frame whole = *frame;
    struct event_list pending = {0};
    event_list_append(&run->unrecorded, &frame->events);
    whole.events = run->unrecorded;
    run->unrecorded = (struct event_list){0};
    run->logs.timeout_ns = output_timeout_ns(run);
    logs_record(&run->logs,
                &(struct frame_to_write){&whole, follows ? run->previous : NULL, run->frame_number,
                                         &run->origin},
                &pending);
    event_list_free(&whole.events);
    take_log_changes(run, &pending);
    take_events(run, &pending);
}

static void pass_report(struct run *run, bool to_logs_only)
{
    event_list_free(&run->unlogged);
    run->logged_at = run->monitor->time;
    if (to_logs_only)
        return;
    event_list_free(&run->unprinted);
    run->printed_at = run->monitor->time;
    run->owes_report = false;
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
    struct event_list pending = {0};
    struct nicstat_shard *timer = run->out || logs_take(&run->logs, false) ? run_timer(run) : NULL;
    span_begin(timer, "report");
    if (run->out || logs_take(&run->logs, false))
        rows_select(&run->rows, &report.from, &query);
    if (options->fail_if)
        fail_check_report(&run->fail_check, &report.from, options->fail_if);
    if (report.tree)
        tree = tree_build(&report.from, &(struct tree_query){.filter = options->filter,
                                                             .filters_by_stats = true,
                                                             .grouping = options->grouping});
    /* Logs come first, as standard output may block. */
    if (logs_take(&run->logs, false))
        write_to_logs(run, report, &pending);
    if (!to_logs_only && run->out)
        to_logs_only = !write_to_stdout(run, report);
    pass_report(run, to_logs_only);
    take_events(run, &pending);
    tree_free(&tree);
    span_end(timer);
}

/* Each mark puts off the next tick, so with many marks a report can fall due at one. */
static bool report_is_due(const struct run *run, const struct frame *frame)
{
    return frame->cause == FRAME_TICK ||
           (!run->options->summary && !run->replay &&
            frame->time - run->reported_at >= 3 * frame->interval / 2);
}

/* The monitor's own events take their frame's time, so that a replay gives them the same. */
static void date_events(struct event_list *events, size_t from, int64_t wall)
{
    for (size_t i = from; i < events->count; i++)
        events->events[i].wall = wall;
}

void run_mark(struct run *run, const char *name)
{
    struct event_list events = {0};
    monitor_mark(run->monitor, name, &events);
    date_events(&events, 0, run->monitor->wall);
    take_events(run, &events);
}

static void report_on(struct run *run, const struct frame *frame, bool is_first, bool is_reported)
{
    const struct options *options = run->options;
    bool closes_logs = frame->cause == FRAME_MARK && !frame->mark[0];
    bool is_due = !is_first && (closes_logs || report_is_due(run, frame));
    if (is_first || is_due)
        run->reported_at = frame->time;
    run->reports += is_due && is_reported && !closes_logs;
    run->owes_report |= is_reported;
    /* In a recording, another run may follow a final frame. */
    run->has_last_frame = (options->list && run->sampler) ||
                          (frame->cause == FRAME_FINAL && !run->player) ||
                          (options->count && run->reports == options->count && !run_timeline(run));
    /* The screen stays on the end of a replay. */
    run->ended |= run->has_last_frame && !(options->replay && run->on_screen);
    bool is_whole = run->has_last_frame || frame->cause == FRAME_FINAL ||
                    (is_due && !options->summary && !options->list);
    /* Logs also get what the old baseline came to. */
    if (is_whole || (!options->summary && strcmp(frame->mark, RESET_MARK) == 0))
        (is_reported ? write_report : pass_report)(run, !is_whole);
    if (closes_logs && run->is_closing_logs) {
        run->is_closing_logs = false;
        logs_stop(&run->logs);
    }
}

/* See marks/lead_in.h. */
static bool is_baseline_frame(const struct frame *frame)
{
    return !frame->ticks_taken && frame->mark[0] && strcmp(frame->mark, START_MARK) != 0;
}

static void consume(struct run *run, struct frame *frame, bool is_reported)
{
    bool is_first = !run_has_baseline(run);
    run->is_leading_in = run->monitor->mark_count == 0 && is_baseline_frame(frame);
    size_t own_events = frame->events.count;
    monitor_consume(run->monitor, frame);
    date_events(&frame->events, own_events, frame->wall);
    if (run->monitor->mark_count == 0)
        run->printed_at = run->logged_at = frame->time;
    /* A recording may begin at any frame of its run. */
    if (is_first)
        monitor_mark(run->monitor, run->is_leading_in ? frame->mark : START_MARK, &frame->events);
    if (run->is_leading_in)
        return;
    if (is_first && run->replay && run->on_screen && run->monitor->mark_count == 1)
        monitor_mark_boot(run->monitor);
    if (run->exporter)
        exporter_follow(run->exporter, run->monitor, frame);
    take_events(run, &frame->events);
    report_on(run, frame, is_first, is_reported);
    if (!is_first && frame->cause == FRAME_MARK && frame->mark[0])
        run_mark(run, frame->mark);
}

static void take_one(struct run *run, struct frame *frame, uint64_t missing, bool is_reported)
{
    run->frame_number += missing;
    if (is_reported && logs_take(&run->logs, true))
        record_frame(run, frame, missing == 0);
    run->frame_number++;
    consume(run, frame, is_reported);
    if (run->previous && run->sampler)
        sampler_give_back(run->sampler, run->previous);
    else
        frame_free(run->previous);
    run->previous = frame;
}

void run_take_frame(struct run *run, struct frame *frame, uint64_t missing, bool is_reported)
{
    /* --since takes the place of the one that a recording was made with. */
    if (run->options->since && run->monitor->mark_count == 0 && is_baseline_frame(frame)) {
        frame_free(frame);
        return;
    }
    struct frame *baseline_frame = run->monitor->mark_count || is_baseline_frame(frame)
                                       ? NULL
                                       : since_baseline_frame(&run->since, frame);
    if (baseline_frame)
        take_one(run, baseline_frame, 0, is_reported);
    take_one(run, frame, missing, is_reported);
}

void run_settle_reports(struct run *run)
{
    if (run->owes_report && (run->options->summary || run->options->list))
        write_report(run, false);
}

void run_warn(struct run *run, struct event_list *warnings)
{
    if (!run->on_screen)
        log_error_of(warnings);
    event_list_append(&run->monitor->events, warnings);
    if (run->out && run->out->sink->format->holds_events)
        event_list_append(&run->unprinted, warnings);
    event_list_take(&run->unlogged, warnings);
}

static bool take_next(struct run *run)
{
    if (run->player)
        return player_advance(run->player);
    struct frame *frame = NULL;
    if (run->sampler)
        frame = sampler_next_frame(run->sampler);
    else if (!run->has_last_frame)
        frame = text_import_next_frame(run->replay);
    if (!frame)
        return false;
    struct nicstat_shard *timer = run_timer(run);
    span_begin(timer, "frame");
    run_take_frame(run, frame, 0, true);
    span_end(timer);
    return true;
}

bool run_take_frames(struct run *run)
{
    int64_t deadline = clock_monotonic() + LONGEST_TURN;
    bool taken = false;
    while (!run->ended && take_next(run)) {
        taken = true;
        if (clock_monotonic() >= deadline)
            break;
    }
    return taken;
}

void run_wait_for_frames(struct run *run)
{
    (void)poll(&(struct pollfd){.fd = run_descriptor(run), .events = POLLIN}, 1,
               run_timeout_ms(run));
    run_take_frames(run);
}
