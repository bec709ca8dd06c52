#include "output/logs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static bool is_recording(const struct log *log)
{
    return log->files.format == &recording_format;
}

static bool is_stdout(const struct log *log)
{
    return strcmp(log->files.pattern, "-") == 0;
}

const char *log_name(const struct log *log)
{
    return log->files.path.length ? log->files.path.data : log->files.pattern;
}

static void end_segment(struct log *log)
{
    struct buffer records = {0};
    struct error costs_only_speed;
    if (log->recorder && !log->failing)
        recorder_end_segment(log->recorder, &records);
    if (records.length && !sink_was_emptied(log->sink))
        (void)sink_write_records(log->sink, &records, &costs_only_speed);
    buffer_free(&records);
}

static void close_file(struct log *log)
{
    end_segment(log);
    recorder_free(log->recorder);
    log->lost_reports += sink_close(log->sink, &log->last_fault) != 0;
    log->recorder = NULL;
    log->sink = NULL;
}

static int open_file(const struct logs *logs, struct log *log, struct error *error)
{
    struct sink *sink =
        is_stdout(log) ? sink_for_stdout(&recording_format) : sink_open(log_name(log), error);
    struct error reason;
    if (sink && csv_check_contents(&sink->state, logs->of_tree, &reason)) {
        error_set(error, "will not append to %s: %.256s", sink->path, reason.text);
        (void)sink_close(sink, &reason);
        return -1;
    }
    if (!sink)
        return -1;
    sink->is_hurried = logs->is_hurried;
    log->sink = sink;
    return 0;
}

/* Has the file open that this time belongs in. */
static int turn(const struct logs *logs, struct log *log, int64_t wall, struct error *error)
{
    if (rotation_turn(&log->files, wall, log->sink ? sink_size(log->sink) : 0))
        close_file(log);
    return log->sink ? 0 : open_file(logs, log, error);
}

static bool is_logged_to(const struct logs *logs, const struct log *log)
{
    for (size_t i = 0; i < logs->count; i++)
        if (strcmp(logs->list[i].files.pattern, log->files.pattern) == 0 ||
            (logs->list[i].sink && sink_is_at(logs->list[i].sink, log_name(log))))
            return true;
    return false;
}

int logs_add(struct logs *logs, const char *pattern, int64_t wall, struct error *error)
{
    const struct report_format *format = report_format_of_file(pattern, error);
    if (!format)
        return -1;
    uint64_t limit = strcmp(pattern, "-") == 0 ? 0 : logs->size_limit;
    struct log log = {.files = rotation_start(pattern, format, limit)};
    bool waits = wall == NO_WALL_TIME && rotation_is_dated(pattern);
    if (!waits)
        rotation_turn(&log.files, wall, 0);
    bool is_known = is_logged_to(logs, &log);
    if (is_known || (!waits && open_file(logs, &log, error))) {
        rotation_free(&log.files);
        return is_known ? 0 : -1;
    }
    *APPEND(logs->list, logs->count, logs->capacity) = log;
    logs->are_on = true;
    return 0;
}

bool logs_are_on(const struct logs *logs)
{
    return logs->are_on;
}

bool logs_take(const struct logs *logs, bool frames)
{
    for (size_t i = 0; logs->are_on && i < logs->count; i++)
        if (is_recording(&logs->list[i]) == frames)
            return true;
    return false;
}

size_t logs_failing(const struct logs *logs)
{
    size_t failing = 0;
    for (size_t i = 0; i < logs->count; i++)
        failing += logs->list[i].failing;
    return failing;
}

static void take_result(struct log *log, int result, struct event_list *events)
{
    bool failed = result != 0;
    /* A viewer that has had enough is no failure. */
    log->lost_its_reader = result == -EPIPE && is_stdout(log);
    if (failed && !log->failing && !log->lost_its_reader)
        event_add(events, EVENT_LOG, NULL, "%s", log->last_fault.text);
    else if (!failed && log->failing)
        event_add(events, EVENT_LOG, NULL, "%s is being written again", log_name(log));
    log->failing = failed;
    log->lost_reports += failed && !log->lost_its_reader;
    if (log->sink)
        rotation_prune(&log->files, sink_size(log->sink));
}

void logs_write(struct logs *logs, const struct report *report, struct event_list *events)
{
    for (size_t i = 0; logs->are_on && i < logs->count; i++) {
        struct log *log = &logs->list[i];
        if (is_recording(log))
            continue;
        int result = turn(logs, log, report->from.monitor->wall, &log->last_fault);
        take_result(log, result ? result : sink_write(log->sink, report, &log->last_fault), events);
    }
}

static int record(struct log *log, const struct take *take)
{
    /* A file that was emptied, as by logrotate's copytruncate, has nothing to build on. */
    if (log->recorder && sink_was_emptied(log->sink)) {
        recorder_free(log->recorder);
        log->recorder = NULL;
    }
    if (!log->recorder)
        log->recorder = recorder_new();
    struct buffer records = {0};
    int result = recorder_put(log->recorder, &records, take, &log->last_fault);
    if (result == 0)
        result = sink_write_records(log->sink, &records, &log->last_fault);
    if (result)
        recorder_drop_segment(log->recorder);
    buffer_free(&records);
    return result;
}

void logs_record(struct logs *logs, const struct take *take, struct event_list *events)
{
    for (size_t i = 0; logs->are_on && i < logs->count; i++) {
        struct log *log = &logs->list[i];
        if (!is_recording(log) || log->lost_its_reader)
            continue;
        int result = turn(logs, log, take->frame->wall, &log->last_fault);
        take_result(log, result ? result : record(log, take), events);
    }
}

void logs_stop(struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        end_segment(log);
        if (log->sink)
            rotation_prune(&log->files, sink_size(log->sink));
        close_file(log);
        log->failing = false;
    }
    logs->are_on = false;
}

int logs_restart(struct logs *logs, int64_t wall, struct error *error)
{
    for (size_t i = 0; i < logs->count; i++) {
        if (turn(logs, &logs->list[i], wall, error)) {
            logs_stop(logs);
            return -1;
        }
    }
    logs->are_on = true;
    return 0;
}

int logs_finish(struct logs *logs)
{
    logs_stop(logs);
    int result = 0;
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        if (log->lost_reports) {
            complain("%s; it lacks %" PRIu64 " report%s", log->last_fault.text, log->lost_reports,
                     log->lost_reports == 1 ? "" : "s");
            result = -1;
        }
        rotation_free(&log->files);
    }
    free(logs->list);
    *logs = (struct logs){0};
    return result;
}
