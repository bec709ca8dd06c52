#include "ui/files.h"

#include <string.h>
#include <unistd.h>

#include "recording/records.h"

/* The files hold every watched device. */
static struct sink *create_file(const struct view *view, const char *extension, struct error *error)
{
    bool just_one = view->device && view_device_count(view) <= 1;
    return sink_create(just_one ? view->device->device.name : "all", clock_wall(), extension,
                       error);
}

static int write_snapshot(const struct view *view, struct sink *sink, struct error *error)
{
    const struct row_query query = {.with_removed = true};
    struct rows rows = {0};
    rows_select(&rows, &view->from, &query);
    const struct report report = {
        .from = view->from,
        .query = &query,
        .rows = &rows,
        .events = &view->from.monitor->events,
        .namespace_name = view->run->pipeline.origin.namespace_name,
        .with_idle = true,
        .is_closing = true,
        .with_wire = view->wire,
    };
    int result = sink_write(sink, &report, error);
    rows_free(&rows);
    return result;
}

void files_save_snapshot(struct view *view)
{
    struct error error;
    struct sink *sink = create_file(view, ".txt", &error);
    if (!sink) {
        view_notify(view, ROLE_BAD, "No snapshot. %s", error.text);
        return;
    }
    struct buffer path = {0};
    buffer_puts(&path, sink->path);
    bool failed = write_snapshot(view, sink, &error) != 0;
    if (sink_close(sink, &error) || failed) {
        unlink(path.data);
        view_notify(view, ROLE_BAD, "No snapshot. %s", error.text);
    } else {
        view_notify(view, ROLE_GOOD, "Saved %s", path.data);
    }
    buffer_free(&path);
}

/* A table to read at once, and under the same name a recording of everything. */
static int start_new_logs(struct view *view, struct error *error)
{
    struct logs *logs = &view->run->reporter.logs;
    struct sink *table = create_file(view, ".csv", error);
    if (!table)
        return -1;
    struct buffer recording = {0};
    buffer_printf(&recording, "%.*s" RECORDING_EXTENSION,
                  (int)(strrchr(table->path, '.') - table->path), table->path);
    int result = logs_add(logs, table->path, clock_wall(), error);
    if (result == 0 && (result = logs_add(logs, recording.data, clock_wall(), error)))
        logs_stop(logs);
    struct error nothing_written;
    (void)sink_close(table, &nothing_written);
    buffer_free(&recording);
    return result;
}

static int start_logging(struct view *view, struct error *error)
{
    struct run *run = view->run;
    if (run->reporter.is_closing_logs) {
        run->reporter.is_closing_logs = false;
        return 0;
    }
    return run->reporter.logs.count
               ? logs_restart(&run->reporter.logs, run->pipeline.monitor->wall, error)
               : start_new_logs(view, error);
}

void files_toggle_logging(struct view *view)
{
    const struct logs *logs = &view->run->reporter.logs;
    bool starts = !logs_are_on(logs) || view->run->reporter.is_closing_logs;
    struct error error;
    if (!starts) {
        run_ask_to_stop_logs(view->run);
    } else if (start_logging(view, &error)) {
        view_notify(view, ROLE_BAD, "Not logging. %s", error.text);
        return;
    }
    struct short_text more = format_short(" and %zu more", logs->count - 1);
    if (!view->run->options->log_count)
        more = format_short(" and " RECORDING_EXTENSION);
    view_notify(view, ROLE_GOOD, "%s to %s%s", starts ? "Logging" : "Stopped logging",
                log_name(logs->list), logs->count > 1 ? more.text : "");
}
