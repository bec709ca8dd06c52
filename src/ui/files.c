#include "ui/files.h"

#include <unistd.h>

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
        .namespace_name = view->run->namespace_name,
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

static int start_logging(struct view *view, struct error *error)
{
    struct logs *logs = &view->run->logs;
    if (logs->count)
        return logs_restart(logs, error);
    struct sink *sink = create_file(view, ".csv", error);
    if (sink)
        logs_add(logs, sink);
    return sink ? 0 : -1;
}

void files_toggle_logging(struct view *view)
{
    struct logs *logs = &view->run->logs;
    struct error error;
    if (logs_are_on(logs)) {
        logs_stop(logs);
    } else if (start_logging(view, &error)) {
        view_notify(view, ROLE_BAD, "Not logging. %s", error.text);
        return;
    }
    view_notify(view, ROLE_GOOD, "%s to %s%s", logs_are_on(logs) ? "Logging" : "Stopped logging",
                logs->list[0].path,
                logs->count > 1 ? format_short(" and %zu more", logs->count - 1).text : "");
}
