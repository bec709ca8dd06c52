#include "ui/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recording/records.h"
#include "run/survey.h"
#include "util/alloc.h"
#include "util/io_thread.h"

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

/* The files hold every watched device. */
static const char *name_for_files(const struct view *view)
{
    return view->device && view_device_count(view) <= 1 ? view->device->device->name : "all";
}

/* Appends the file's name to `path`, and returns 0 or -1. */
static int create_file(const char *name, const char *extension, const char *text,
                       struct buffer *path, struct error *error)
{
    struct new_file *file = xcalloc(1, sizeof *file);
    file->device = format_short("%s", name);
    file->extension = extension;
    buffer_puts(&file->text, text);
    if (!io_thread_call(write_file, free_file, file, LONGEST_FILE_WAIT))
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
        .journal =
            view->paused || view_input_has(view, CAN_SEEK) ? NULL : view->run->pipeline.journal,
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
    if (create_file(name_for_files(view), ".txt", buffer_text(&text), &path, &error))
        view_notify(view, ROLE_BAD, "No snapshot. %s", error.text);
    else
        view_notify(view, ROLE_GOOD, "Saved %s", path.data);
    buffer_free(&text);
    buffer_free(&path);
}

void files_save_as(struct view *view, const char *name, const char *extension, const char *text)
{
    struct error error;
    struct buffer path = {0};
    if (create_file(name, extension, text, &path, &error))
        view_notify(view, ROLE_BAD, "Not saved. %s", error.text);
    else
        view_notify(view, ROLE_GOOD, "Saved %s", path.data);
    buffer_free(&path);
}

static void add_run(struct buffer *text, const struct pipeline *pipeline, struct baseline_view from,
                    bool knows_origin)
{
    const struct row_query query = {.with_removed = true};
    struct rows rows = {0};
    rows_select(&rows, &from, &query);
    const struct report report = {
        .from = from,
        .query = &query,
        .rows = &rows,
        .namespace_name = pipeline->origin.namespace_name,
        .journal = pipeline->journal,
        .origin = knows_origin ? &pipeline->origin : NULL,
    };
    html_format.write(text, &report, &(struct stream_state){.has_reports = text->length > 0});
    rows_free(&rows);
}

static void add_surveyed_run(void *text, const struct pipeline *pipeline)
{
    add_run(text, pipeline, survey_view(pipeline), true);
}

void files_save_document(struct view *view)
{
    const struct pipeline *pipeline = &view->run->pipeline;
    const struct options *options = view->run->options;
    struct buffer text = {0};
    struct error error = {"The recording could not be read to its end"};
    bool is_whole = true;
    if (view_input_has(view, CAN_SEEK)) {
        struct survey *survey = survey_open(options, options->targets, options->target_count,
                                            add_surveyed_run, &text, &error);
        is_whole = survey && survey_go_on(survey, INT64_MAX) == INPUT_ADVANCED;
        survey_close(survey);
    } else {
        journal_settle(pipeline->journal, pipeline->monitor);
        add_run(&text, pipeline,
                (struct baseline_view){pipeline->monitor, view->from.mark, true, 0},
                view_input_has(view, FOLLOWS_CLOCK | KNOWS_ORIGIN));
    }
    if (is_whole)
        files_save_as(view, name_for_files(view), ".html", buffer_text(&text));
    else
        view_notify(view, ROLE_BAD, "Not saved. %s", error.text);
    buffer_free(&text);
}

/* A table to read at once, and under the same name a recording of everything. */
static int start_new_logs(struct view *view, struct error *error)
{
    struct logs *logs = &view->run->reporter.logs;
    struct buffer path = {0};
    int result = create_file(name_for_files(view), ".csv", "", &path, error);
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
