#include "run/reporter.h"

#include <string.h>

#include "analysis/episodes/journal.h"
#include "analysis/loss/verdict.h"
#include "analysis/tree/tree_sort.h"
#include "frame/frame_copy.h"
#include "marks/baseline_frame.h"
#include "output/exporter.h"
#include "output/formats.h"
#include "run/since.h"
#include "run/trouble_events.h"
#include "sampler/profile.h"
#include "util/io_thread.h"
#include "util/signals.h"

/* The sampler queues more frames than this, so the other outputs lose none meanwhile. */
enum { TIMEOUT_INTERVALS = 25 };
#define MIN_TIMEOUT SECOND
#define MAX_TIMEOUT (5 * SECOND)

static bool has(const struct reporter *reporter, enum input_ability ability)
{
    return reporter->abilities & ability;
}

bool reporter_exports(const struct options *options)
{
    bool is_wanted = options->format == &prometheus_format;
    struct error unused;
    for (size_t i = 0; i < options->log_count; i++)
        is_wanted |= report_format_of_file(options->logs[i], &unused) == &prometheus_format;
    return is_wanted;
}

bool reporter_writes_documents(const struct options *options)
{
    struct error unused;
    for (size_t i = 0; i < options->log_count; i++)
        if (report_format_of_file(options->logs[i], &unused)->is_document)
            return true;
    return false;
}

static void start_exporter(struct reporter *reporter)
{
    const struct options *options = reporter->options;
    if (reporter_exports(options))
        reporter->exporter = exporter_new((struct exporter_config){
            .counts_growth = options->since != NULL,
            .names_namespace = options->namespace_count || options->all_namespaces});
}

int reporter_open(struct reporter *reporter, struct error *error)
{
    const struct options *options = reporter->options;
    /* A replay can wait for its outputs for any length of time, and loses nothing. */
    bool has_live_logs = options->log_count && has(reporter, FOLLOWS_CLOCK);
    if (!reporter->on_screen && !options->quiet)
        reporter->out = printer_new(options->format ? options->format : &text_format,
                                    signals_stop_was_asked, has_live_logs);
    if (has_live_logs)
        log_errors_without_waiting();
    start_exporter(reporter);
    reporter->losses = has(reporter, FOLLOWS_CLOCK) ? loss_cache_new() : NULL;
    reporter->logs.stop_requested = signals_stop_was_asked;
    reporter->logs.ends_promptly = reporter->on_screen;
    reporter->logs.timeout_ns = NO_TIMEOUT;
    reporter->logs.size_limit = options->log_limit;
    reporter->logs.of_tree = options->tree;
    for (size_t i = 0; i < options->log_count; i++)
        if (logs_add(&reporter->logs, options->logs[i],
                     has(reporter, FOLLOWS_CLOCK) ? clock_wall() : NO_WALL_TIME, error))
            return -1;
    for (const struct log *log = reporter->logs.list;
         log && log < reporter->logs.list + reporter->logs.count; log++)
        if (options->wire && log->file->sink && csv_lacks_wire_rate(&log->file->sink->state))
            log_error("%s has no wire_rate column, and keeps the columns it has", log_name(log));
    if (reporter->on_screen)
        reporter->logs.timeout_ns = MIN_TIMEOUT;
    return 0;
}

int reporter_close(struct reporter *reporter, struct printer *out)
{
    bool failed = logs_finish(&reporter->logs) != 0;
    failed |= printer_finish(out) != 0;
    rows_free(&reporter->rows);
    loss_cache_free(reporter->losses);
    frame_free(reporter->baseline);
    exporter_free(reporter->exporter);
    event_list_free(&reporter->unprinted);
    event_list_free(&reporter->unlogged);
    event_list_free(&reporter->unrecorded);
    return failed ? -1 : 0;
}

void reporter_restart(struct reporter *reporter, struct monitor *monitor, struct journal *journal)
{
    reporter->monitor = monitor;
    reporter->journal = journal;
    reporter->frame_number = 0;
    frame_free(reporter->baseline);
    reporter->baseline = NULL;
    exporter_free(reporter->exporter);
    start_exporter(reporter);
}

/* How long an output that blocks may hold up the others. */
static int64_t output_timeout_ns(const struct reporter *reporter)
{
    if (reporter->on_screen)
        return MIN_TIMEOUT;
    size_t outputs = reporter->logs.count + !reporter->options->quiet;
    if (outputs == 1 || reporter->has_last_frame || !has(reporter, FOLLOWS_CLOCK))
        return NO_TIMEOUT;
    if (reporter->monitor->interval > MAX_TIMEOUT / TIMEOUT_INTERVALS)
        return MAX_TIMEOUT;
    int64_t timeout_ns = TIMEOUT_INTERVALS * reporter->monitor->interval;
    return timeout_ns > MIN_TIMEOUT ? timeout_ns : MIN_TIMEOUT;
}

static void log_events(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        log_error("%s", event_line(&events->events[i]).text);
}

void reporter_take_events(struct reporter *reporter, struct event_list *events)
{
    event_list_append(&reporter->monitor->events, events);
    event_list_append(&reporter->unprinted, events);
    event_list_take(&reporter->unlogged, events);
}

/* A stream cannot tell by itself after a new file, a new run or frames that were passed over. */
static const int64_t *previous_time(const struct reporter *reporter, const int64_t *time)
{
    return reporter->options->summary || reporter->options->list ? NULL : time;
}

/* False if it was skipped. */
static bool write_to_stdout(struct reporter *reporter, struct report report)
{
    report.events = &reporter->unprinted;
    report.previous_time = previous_time(reporter, &reporter->printed_at);
    bool is_taken = printer_print(reporter->out, &report, output_timeout_ns(reporter));
    if (is_taken && !reporter->out->sink->format->holds_events)
        log_events(report.events);
    else if (reporter->has_lost_stdout)
        tell_of_trouble(report.events);
    if (reporter->has_lost_stdout || !printer_has_ended(reporter->out))
        return is_taken;
    reporter->has_lost_stdout = true;
    reporter->has_ended |= logs_are_over(&reporter->logs);
    if (!reporter->has_ended)
        log_error("%s; the logs go on", reporter->out->fault.text);
    return is_taken;
}

static void take_log_events(struct reporter *reporter, const struct event_list *pending)
{
    reporter->has_ended |= logs_are_over(&reporter->logs) && reporter->options->quiet;
    /* At the end, logs_finish() says it. */
    if (!reporter->on_screen && !reporter->has_ended)
        log_events(pending);
    if (logs_take(&reporter->logs, true))
        event_list_append(&reporter->unrecorded, pending);
}

static void write_to_logs(struct reporter *reporter, struct report report,
                          struct event_list *pending)
{
    report.events = &reporter->unlogged;
    report.previous_time = previous_time(reporter, &reporter->logged_at);
    reporter->logs.timeout_ns = output_timeout_ns(reporter);
    logs_write(&reporter->logs, &report, pending);
    take_log_events(reporter, pending);
}

/* As it came, since a replay adds the monitor's own events again. */
static void record_frame(struct reporter *reporter, const struct frame *frame,
                         const struct frame *previous)
{
    struct frame whole = *frame;
    struct event_list pending = {0};
    event_list_append(&reporter->unrecorded, &frame->events);
    whole.events = reporter->unrecorded;
    reporter->unrecorded = (struct event_list){0};
    reporter->logs.timeout_ns = output_timeout_ns(reporter);
    logs_record(&reporter->logs,
                &(struct frame_to_write){&whole, previous, reporter->frame_number, reporter->origin,
                                         reporter->baseline, since_flag_lower_bounds,
                                         reporter->monitor},
                &pending);
    event_list_free(&whole.events);
    take_log_events(reporter, &pending);
    reporter_take_events(reporter, &pending);
}

static void end_report_period(struct reporter *reporter, bool to_logs_only)
{
    event_list_free(&reporter->unlogged);
    reporter->logged_at = reporter->monitor->time;
    if (to_logs_only)
        return;
    event_list_free(&reporter->unprinted);
    reporter->printed_at = reporter->monitor->time;
    reporter->has_unreported_frames = false;
}

/* Saved text does not tell where it was taken. */
static const struct origin *known_origin(const struct reporter *reporter)
{
    return has(reporter, FOLLOWS_CLOCK) || has(reporter, KNOWS_ORIGIN) ? reporter->origin : NULL;
}

/* A document among the logs sums up the run, whatever the other outputs get. */
static void write_documents(struct reporter *reporter)
{
    if (!reporter_writes_documents(reporter->options) || !logs_are_on(&reporter->logs))
        return;
    int reset = monitor_find_mark(reporter->monitor, RESET_MARK);
    int mark = reset == NO_MARK ? monitor_find_mark(reporter->monitor, RANGE_MARK) : reset;
    const struct row_query query = {.filter = reporter->options->filter,
                                    .order = reporter->options->order,
                                    .with_removed = true};
    const struct report report = {
        .from = {reporter->monitor, mark == NO_MARK ? 0 : (size_t)mark, true, 0},
        .query = &query,
        .rows = &reporter->rows,
        .namespace_name = reporter->origin->namespace_name,
        .journal = reporter->journal,
        .origin = known_origin(reporter),
        .is_for_documents = true,
    };
    struct event_list pending = {0};
    journal_settle(reporter->journal, reporter->monitor);
    rows_select(&reporter->rows, &report.from, &query);
    write_to_logs(reporter, report, &pending);
    reporter_take_events(reporter, &pending);
}

static void write_report(struct reporter *reporter, bool to_logs_only)
{
    const struct options *options = reporter->options;
    int reset = monitor_find_mark(reporter->monitor, RESET_MARK);
    const struct row_query query = {
        .filter = options->filter, .order = options->order, .with_removed = options->summary};
    struct tree tree = {0};
    struct sort_order order = options->order;
    struct report report = {
        .from = {.monitor = reporter->monitor,
                 .mark = reset == NO_MARK ? 0 : (size_t)reset,
                 .mean_rates = options->summary},
        .query = &query,
        .rows = &reporter->rows,
        .tree = options->tree ? &tree : NULL,
        .namespace_name = reporter->origin->namespace_name,
        .exporter = reporter->exporter,
        .losses = reporter->losses,
        /* Nothing can have changed within one dump. */
        .with_idle = options->all || options->list ||
                     (has(reporter, COMES_AT_ONCE) && !reporter->monitor->ticks_taken),
        .is_closing =
            options->summary || (has(reporter, COMES_AT_ONCE) && reporter->has_last_frame &&
                                 reporter->monitor->ticks_taken && !options->list),
        .with_meanings = options->list,
        .with_wire = options->wire,
        .origin = known_origin(reporter),
    };
    if (options->summary) {
        journal_settle(reporter->journal, reporter->monitor);
        report.journal = reporter->journal;
    }
    struct event_list pending = {0};
    bool is_written = reporter->out || logs_take(&reporter->logs, false);
    struct nicstat_shard *timer =
        is_written && reporter->profile ? profile_timer(reporter->profile, PROFILE_WHOLE) : NULL;
    span_begin(timer, "report");
    if ((reporter->out && options->format != &prometheus_format) || logs_take_rows(&reporter->logs))
        rows_select(&reporter->rows, &report.from, &query);
    if (options->fail_if)
        fail_check_report(&reporter->fail_check, &report.from, options->fail_if);
    if (report.tree)
        tree = tree_build(&report.from, &(struct tree_query){.filter = options->filter,
                                                             .filters_by_stats = true,
                                                             .grouping = options->grouping,
                                                             .compare = tree_compare_by_order,
                                                             .context = &order});
    /* Logs come first, as standard output may block. */
    if (logs_take(&reporter->logs, false))
        write_to_logs(reporter, report, &pending);
    if (!to_logs_only && reporter->out)
        to_logs_only = !write_to_stdout(reporter, report);
    end_report_period(reporter, to_logs_only);
    reporter_take_events(reporter, &pending);
    tree_free(&tree);
    span_end(timer);
}

/* Each mark puts off the next tick, so with many marks a report can fall due at one. */
static bool report_is_due(const struct reporter *reporter, const struct frame *frame)
{
    return frame->cause == FRAME_TICK ||
           (!reporter->options->summary && !has(reporter, COMES_AT_ONCE) &&
            frame->time - reporter->reported_at >= 3 * frame->interval / 2);
}

void reporter_record(struct reporter *reporter, const struct frame *frame,
                     const struct frame *previous, uint64_t missing, bool is_reported)
{
    reporter->frame_number += missing;
    if (is_reported && logs_take(&reporter->logs, true))
        record_frame(reporter, frame, missing ? NULL : previous);
    if (reporter->frame_number == 0 && is_baseline_frame(frame))
        reporter->baseline = frame_copy(frame);
    reporter->frame_number++;
}

void reporter_start_at(struct reporter *reporter, int64_t time)
{
    reporter->printed_at = reporter->logged_at = time;
}

void reporter_take_frame(struct reporter *reporter, struct frame *frame, bool is_first,
                         bool is_reported)
{
    const struct options *options = reporter->options;
    if (reporter->exporter)
        exporter_follow(reporter->exporter, reporter->monitor, frame);
    /* The far end of `--log -` shows them, and may have the terminal. */
    if (options->quiet && !options->records_to_stdout && has(reporter, FOLLOWS_CLOCK))
        tell_of_trouble(&frame->events);
    reporter_take_events(reporter, &frame->events);
    bool closes_logs = frame->cause == FRAME_MARK && strcmp(frame->mark, CLOSE_LOGS_MARK) == 0;
    bool is_due = !is_first && (closes_logs || report_is_due(reporter, frame));
    if (is_first || is_due)
        reporter->reported_at = frame->time;
    reporter->reports += is_due && is_reported && !closes_logs;
    reporter->has_unreported_frames |= is_reported;
    reporter->has_unjudged_frames |= is_reported;
    reporter->has_last_frame =
        (options->list && has(reporter, FOLLOWS_CLOCK)) ||
        (frame->cause == FRAME_FINAL && !has(reporter, HOLDS_MANY_RUNS)) ||
        (options->count && reporter->reports == options->count && !has(reporter, CAN_SEEK));
    /* The screen stays on the end of a replay. */
    reporter->has_ended |=
        reporter->has_last_frame && (has(reporter, FOLLOWS_CLOCK) || !reporter->on_screen);
    bool is_whole = reporter->has_last_frame || frame->cause == FRAME_FINAL ||
                    (is_due && !options->summary && !options->list);
    /* Logs also get what the old baseline came to. */
    if (is_whole || (!options->summary && strcmp(frame->mark, RESET_MARK) == 0))
        (is_reported ? write_report : end_report_period)(reporter, !is_whole);
    if (strcmp(frame->mark, RESET_MARK) == 0)
        fail_check_end_baseline(&reporter->fail_check);
    if (closes_logs && reporter->is_closing_logs) {
        reporter->is_closing_logs = false;
        write_documents(reporter);
        logs_stop(&reporter->logs);
    }
}

void reporter_warn(struct reporter *reporter, struct event_list *warnings)
{
    if (warnings->count) {
        reporter->cut_short = "part of the recording is missing";
        logs_cut(&reporter->logs);
    }
    if (!reporter->on_screen)
        log_events(warnings);
    event_list_append(&reporter->monitor->events, warnings);
    if (reporter->out && reporter->out->sink->format->holds_events)
        event_list_append(&reporter->unprinted, warnings);
    event_list_take(&reporter->unlogged, warnings);
}

static void settle(struct reporter *reporter)
{
    if (reporter->has_unreported_frames && (reporter->options->summary || reporter->options->list))
        write_report(reporter, false);
}

void reporter_judge_run(struct reporter *reporter)
{
    const struct options *options = reporter->options;
    if (!reporter->has_unjudged_frames)
        return;
    reporter->has_unjudged_frames = false;
    write_documents(reporter);
    fail_check_end_run(&reporter->fail_check);
    int range = options->from.kind ? monitor_find_mark(reporter->monitor, RANGE_MARK) : NO_MARK;
    if (options->loss_limit.text)
        loss_gate_add_run(&reporter->loss_gate, reporter->monitor,
                          range == NO_MARK ? 0 : (size_t)range, options->strict);
}

void reporter_leave_run(struct reporter *reporter)
{
    settle(reporter);
    reporter_judge_run(reporter);
}

void reporter_end(struct reporter *reporter)
{
    reporter->has_last_frame = true;
    settle(reporter);
    reporter->has_ended |= !reporter->on_screen;
}
