#include "output/logs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/formats.h"
#include "util/alloc.h"
#include "util/io_thread.h"
#include "util/paths.h"

#define LAST_WAIT (2 * SECOND)

static void find(void *file)
{
    log_file_find(file);
}

static void turn(void *file)
{
    log_file_turn(file);
}

static void deliver(void *file)
{
    log_file_deliver(file);
}

static void close_file(void *file)
{
    log_file_close(file);
}

const char *log_name(const struct log *log)
{
    return buffer_text(&log->name);
}

static void copy_name(struct log *log)
{
    buffer_clear(&log->name);
    buffer_puts(&log->name, log_file_name(log->file));
}

static void free_file(void *argument)
{
    struct log_file *file = argument;
    log_file_close(file);
    rotation_free(&file->files);
    free(file);
}

static bool is_logged_to(const struct logs *logs, const struct log_file *file)
{
    for (size_t i = 0; i < logs->count; i++) {
        const struct log_file *other = logs->list[i].file;
        if (strcmp(other->files.pattern, file->files.pattern) == 0 ||
            (other->sink && file->found.st_mode && is_same_file(&other->sink->file, &file->found)))
            return true;
    }
    return false;
}

int logs_add(struct logs *logs, const char *pattern, int64_t wall, struct error *error)
{
    const struct report_format *format = report_format_of_file(pattern, error);
    if (!format)
        return -1;
    uint64_t limit = strcmp(pattern, "-") == 0 ? 0 : logs->size_limit;
    struct log_file *file = xcalloc(1, sizeof *file);
    *file = (struct log_file){.files = rotation_start(pattern, format, limit),
                              .stop_requested = logs->stop_requested,
                              .of_tree = logs->of_tree,
                              .wall = wall};
    struct io_thread *writer = io_thread_new("log", logs->stop_requested);
    bool waits = wall == NO_WALL_TIME && rotation_is_dated(pattern);
    bool answers = waits || io_thread_run(writer, find, file, logs->timeout_ns);
    bool is_known = answers && is_logged_to(logs, file);
    if (answers && !is_known && !waits)
        answers = io_thread_run(writer, turn, file, logs->timeout_ns);
    if (!answers) {
        io_thread_abandon(writer, free_file);
        return FAIL(error, "cannot open log %s: it is not answering", pattern);
    }
    if (is_known || file->result) {
        *error = file->fault;
        io_thread_free(writer);
        free_file(file);
        return is_known ? 0 : -1;
    }
    struct log *log = APPEND(logs->list, logs->count, logs->capacity);
    log->file = file;
    log->takes_frames = !format->write;
    log->takes_rows = format->write && format != &prometheus_format;
    log->is_document = format->is_document;
    log->writer = writer;
    copy_name(log);
    logs->are_on = true;
    return 0;
}

bool logs_are_on(const struct logs *logs)
{
    return logs->are_on;
}

bool logs_take_rows(const struct logs *logs)
{
    for (size_t i = 0; logs->are_on && i < logs->count; i++)
        if (logs->list[i].takes_rows)
            return true;
    return false;
}

bool logs_take(const struct logs *logs, bool frames)
{
    for (size_t i = 0; logs->are_on && i < logs->count; i++)
        if (logs->list[i].takes_frames == frames)
            return true;
    return false;
}

size_t logs_failing(const struct logs *logs)
{
    size_t failing = 0;
    for (size_t i = 0; logs->are_on && i < logs->count; i++)
        failing += logs->list[i].failing;
    return failing;
}

bool logs_are_over(const struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        if (!logs->list[i].lost_its_reader)
            return false;
    return true;
}

static void say_it_is_stuck(struct log *log)
{
    error_set(&log->last_fault, "%s is not taking what is written to it",
              log_file_is_stdout(log->file) ? "standard output" : log_name(log));
}

/* Leaves `later` empty. */
static void extend_gap(struct log_gap *gap, struct log_gap *later)
{
    if (!gap->reports)
        gap->first_wall = later->first_wall;
    gap->reports += later->reports;
    event_list_take(&gap->events, &later->events);
    *later = (struct log_gap){0};
}

static void count_lost_report(struct log *log, struct log_gap *gap, int64_t wall)
{
    log->lost_reports += !log->lost_its_reader;
    extend_gap(gap, &(struct log_gap){.reports = 1, .first_wall = wall});
}

static void end_delivery(struct log *log)
{
    if (log->file->result) {
        count_lost_report(log, &log->in_flight, log->file->wall);
        extend_gap(&log->in_flight, &log->gap);
        log->gap = log->in_flight;
    } else {
        event_list_free(&log->in_flight.events);
    }
    log->in_flight = (struct log_gap){0};
}

static void take_outcome(struct log *log, void (*step)(void *))
{
    struct log_file *file = log->file;
    /* A viewer that has had enough is no failure. */
    log->lost_its_reader |= file->result == -EPIPE && log_file_is_stdout(file);
    if (file->result || file->failed_closes)
        log->last_fault = file->fault;
    log->lost_reports += file->failed_closes;
    if (step == deliver)
        end_delivery(log);
    file->failed_closes = 0;
    copy_name(log);
}

/* False while an earlier step has still not ended. */
static bool wait_for_late_step(struct log *log, int64_t timeout_ns)
{
    if (log->late_step && io_thread_wait(log->writer, timeout_ns)) {
        take_outcome(log, log->late_step);
        log->late_step = NULL;
    }
    return !log->late_step;
}

static void begin_step(struct log *log, void (*step)(void *))
{
    log->file->missed = log->gap.reports;
    log->file->is_cut = log->is_cut;
    log->late_step = step;
    io_thread_start(log->writer, step, log->file);
}

/* Logs tend to share a mount, so those that follow one that got stuck are given less time. */
static int64_t patience(const struct logs *logs, int64_t now)
{
    bool follows_stuck =
        logs->timeout_ns != NO_TIMEOUT && logs->stuck_at && now - logs->stuck_at < logs->timeout_ns;
    return follows_stuck ? logs->timeout_ns / 4 : logs->timeout_ns;
}

/* The due logs take it at the same time. Those that fail, or do not end in time, stop being due. */
static void take_step(struct logs *logs, void (*step)(void *))
{
    int64_t begun = clock_monotonic();
    int64_t timeout_ns = patience(logs, begun);
    for (size_t i = 0; i < logs->count; i++)
        if (logs->list[i].is_due)
            begin_step(&logs->list[i], step);
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        if (!log->is_due)
            continue;
        if (!wait_for_late_step(log, logs->stuck_at > begun ? 0 : timeout_ns)) {
            say_it_is_stuck(log);
            logs->stuck_at = clock_monotonic();
        }
        log->is_due = !log->late_step && log->file->result == 0;
    }
}

/* The chosen logs that have their files open are then due. */
static void turn_to(struct logs *logs, int64_t wall)
{
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        log->is_due = log->is_chosen && wait_for_late_step(log, 0);
        if (log->is_due)
            log->file->wall = wall;
    }
    take_step(logs, turn);
}

/* The events to write now, to be freed: those of the missed reports too, and a note of the gap. */
static struct event_list events_to_write(const struct log *log)
{
    struct event_list events = {0};
    event_list_append(&events, &log->gap.events);
    if (log->gap.reports)
        event_add(&events, EVENT_LOG, NULL, "this log lacks %" PRIu64 " report%s, from %s on",
                  log->gap.reports, log->gap.reports == 1 ? "" : "s",
                  format_utc(log->gap.first_wall).text);
    return events;
}

static void compose_report(struct log *log, const void *report, struct event_list *events)
{
    struct report own = *(const struct report *)report;
    own.events = events;
    own.missed = &log->lost_reports;
    log_file_compose_report(log->file, &own);
}

static void compose_frame(struct log *log, const void *to_write, struct event_list *events)
{
    struct frame_to_write own = *(const struct frame_to_write *)to_write;
    struct frame frame = *own.frame;
    frame.events = *events;
    own.frame = &frame;
    log_file_compose_frame(log->file, &own);
}

/* A report or a frame. */
struct log_entry {
    int64_t wall;
    const struct event_list *events;
    const void *contents;
    void (*compose)(struct log *log, const void *contents, struct event_list *events);
};

static void compose(struct log *log, const struct log_entry *entry, struct event_list *events)
{
    event_list_append(&log->gap.events, entry->events);
    if (log->is_due && log->file->was_moved) {
        log->file->was_moved = false;
        event_add(events, EVENT_LOG, NULL, "%s was deleted or renamed, and has been opened anew",
                  log_name(log));
    }
    if (log->is_due) {
        struct event_list own_events = events_to_write(log);
        entry->compose(log, entry->contents, &own_events);
        event_list_free(&own_events);
        take_outcome(log, NULL);
        log->is_due = log->file->result == 0;
    }
    if (log->is_due)
        extend_gap(&log->in_flight, &log->gap);
    else
        count_lost_report(log, &log->gap, entry->wall);
}

static void tell_of_change(struct log *log, struct event_list *events)
{
    bool failed = !log->is_due;
    if (failed && !log->failing && !log->lost_its_reader)
        event_add(events, EVENT_LOG, NULL, "%s", log->last_fault.text);
    else if (!failed && log->failing)
        event_add(events, EVENT_LOG, NULL,
                  "%s is being written again, and missed %" PRIu64 " report%s", log_name(log),
                  log->made_up_for, log->made_up_for == 1 ? "" : "s");
    log->failing = failed;
}

static void write_to_chosen(struct logs *logs, const struct log_entry *entry,
                            struct event_list *events)
{
    turn_to(logs, entry->wall);
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        log->made_up_for = log->gap.reports;
        if (log->is_chosen)
            compose(log, entry, events);
    }
    take_step(logs, deliver);
    for (size_t i = 0; i < logs->count; i++)
        if (logs->list[i].is_chosen)
            tell_of_change(&logs->list[i], events);
}

void logs_write(struct logs *logs, const struct report *report, struct event_list *events)
{
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        log->is_chosen =
            logs->are_on && !log->takes_frames && log->is_document == report->is_for_documents;
    }
    write_to_chosen(
        logs,
        &(struct log_entry){report->from.monitor->wall, report->events, report, compose_report},
        events);
}

void logs_record(struct logs *logs, const struct frame_to_write *to_write,
                 struct event_list *events)
{
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        log->is_chosen = logs->are_on && log->takes_frames && !log->lost_its_reader;
    }
    const struct frame *frame = to_write->frame;
    write_to_chosen(logs, &(struct log_entry){frame->wall, &frame->events, to_write, compose_frame},
                    events);
    for (size_t i = 0; i < logs->count; i++)
        logs->list[i].is_cut = false;
}

void logs_cut(struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        logs->list[i].is_cut = true;
}

/* One that is stuck stays open, until it is next stopped. */
void logs_stop(struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++) {
        logs->list[i].is_due = wait_for_late_step(&logs->list[i], 0);
        logs->list[i].failing = false;
    }
    take_step(logs, close_file);
    logs->are_on = false;
}

int logs_restart(struct logs *logs, int64_t wall, struct error *error)
{
    for (size_t i = 0; i < logs->count; i++)
        logs->list[i].is_chosen = true;
    turn_to(logs, wall);
    for (size_t i = 0; i < logs->count; i++) {
        if (!logs->list[i].is_due && !logs->list[i].late_step) {
            *error = logs->list[i].last_fault;
            logs_stop(logs);
            return -1;
        }
    }
    logs->are_on = true;
    return 0;
}

/* What is stuck is left to its thread. */
static void finish_log(struct logs *logs, struct log *log, int64_t deadline)
{
    bool has_limit = logs->ends_promptly || logs->stop_requested();
    if (log->late_step && !has_limit)
        log_error("waiting for %s; Ctrl-C gives it up", log_name(log));
    if (log->late_step &&
        wait_for_late_step(log, has_limit ? deadline - clock_monotonic() : NO_TIMEOUT)) {
        begin_step(log, close_file);
        if (!wait_for_late_step(log, has_limit ? LAST_WAIT : NO_TIMEOUT))
            say_it_is_stuck(log);
    }
    event_list_free(&log->gap.events);
    event_list_free(&log->in_flight.events);
    if (log->late_step) {
        log->lost_reports += log->late_step == deliver;
        io_thread_abandon(log->writer, free_file);
        return;
    }
    io_thread_free(log->writer);
    free_file(log->file);
}

int logs_finish(struct logs *logs)
{
    logs_stop(logs);
    int64_t deadline = clock_monotonic() + LAST_WAIT;
    int result = 0;
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        finish_log(logs, log, deadline);
        if (log->lost_reports)
            log_error("%s; it lacks %" PRIu64 " report%s", log->last_fault.text, log->lost_reports,
                      log->lost_reports == 1 ? "" : "s");
        else if (log->late_step)
            log_error("%s", log->last_fault.text);
        if (log->lost_reports || log->late_step)
            result = -1;
        buffer_free(&log->name);
    }
    free(logs->list);
    *logs = (struct logs){0};
    return result;
}
