#include "ui/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recording/records.h"
#include "util/alloc.h"
#include "util/io_thread.h"

/* The screen stands still meanwhile. */
#define LONGEST_WAIT SECOND

struct new_file {
    struct short_text device;
    const char *extension;
    struct buffer text, path;
    bool failed;
    struct error error;
};

static void write_file(void *argument)
{
    struct new_file *file = argument;
    struct sink *sink = sink_create(file->device.text, clock_wall(), file->extension, &file->error);
    file->failed = !sink;
    if (!sink)
        return;
    buffer_puts(&file->path, sink->path);
    buffer_puts(&sink->text, buffer_text(&file->text));
    file->failed = sink_deliver(sink, &file->error) != 0;
    file->failed |= sink_close(sink, &file->error) != 0;
    if (file->failed)
        unlink(file->path.data);
}

static void free_file(void *argument)
{
    struct new_file *file = argument;
    buffer_free(&file->text);
    buffer_free(&file->path);
    free(file);
}

/* The files hold every watched device. Appends the name to `path`, and returns 0 or -1. */
static int create_file(const struct view *view, const char *extension, const char *text,
                       struct buffer *path, struct error *error)
{
    bool just_one = view->device && view_device_count(view) <= 1;
    struct new_file *file = xcalloc(1, sizeof *file);
    file->device = format_short("%s", just_one ? view->device->device.name : "all");
    file->extension = extension;
    buffer_puts(&file->text, text);
    if (!io_thread_call(write_file, free_file, file, LONGEST_WAIT))
        return FAIL(error, "The current directory is not answering");
    int result = file->failed ? -1 : 0;
    *error = file->error;
    buffer_puts(path, buffer_text(&file->path));
    free_file(file);
    return result;
}

static void compose_snapshot(const struct view *view, struct buffer *text)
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
    text_format.write(text, &report, &(struct stream_state){0});
    rows_free(&rows);
}

void files_save_snapshot(struct view *view)
{
    struct error error;
    struct buffer text = {0};
    struct buffer path = {0};
    compose_snapshot(view, &text);
    if (create_file(view, ".txt", buffer_text(&text), &path, &error))
        view_notify(view, ROLE_BAD, "No snapshot. %s", error.text);
    else
        view_notify(view, ROLE_GOOD, "Saved %s", path.data);
    buffer_free(&text);
    buffer_free(&path);
}

/* A table to read at once, and under the same name a recording of everything. */
static int start_new_logs(struct view *view, struct error *error)
{
    struct logs *logs = &view->run->reporter.logs;
    struct buffer path = {0};
    int result = create_file(view, ".csv", "", &path, error);
    if (result == 0)
        result = logs_add(logs, path.data, clock_wall(), error);
    if (result == 0) {
        path.length -= strlen(".csv");
        buffer_puts(&path, RECORDING_EXTENSION);
        if ((result = logs_add(logs, path.data, clock_wall(), error)))
            logs_stop(logs);
    }
    buffer_free(&path);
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
