#include "output/logs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "util/alloc.h"

void logs_add(struct logs *logs, struct sink *sink)
{
    for (size_t i = 0; i < logs->count; i++) {
        if (sink_is_same_file(logs->list[i].sink, sink)) {
            struct error nothing_written;
            (void)sink_close(sink, &nothing_written);
            return;
        }
    }
    struct log *log = APPEND(logs->list, logs->count, logs->capacity);
    log->path = xstrdup(sink->path);
    log->sink = sink;
}

bool logs_are_on(const struct logs *logs)
{
    return logs->count > 0 && logs->list[0].sink;
}

size_t logs_failing(const struct logs *logs)
{
    size_t failing = 0;
    for (size_t i = 0; i < logs->count; i++)
        failing += logs->list[i].failing;
    return failing;
}

void logs_write(struct logs *logs, const struct report *report, struct event_list *events)
{
    for (size_t i = 0; logs_are_on(logs) && i < logs->count; i++) {
        struct log *log = &logs->list[i];
        log->sink->is_hurried = logs->is_hurried;
        bool failed = sink_write(log->sink, report, &log->last_fault) != 0;
        if (failed && !log->failing)
            event_add(events, EVENT_LOG, NULL, "%s", log->last_fault.text);
        else if (!failed && log->failing)
            event_add(events, EVENT_LOG, NULL, "%s is being written again", log->path);
        log->failing = failed;
        log->lost_reports += failed;
    }
}

void logs_stop(struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++) {
        struct log *log = &logs->list[i];
        log->lost_reports += sink_close(log->sink, &log->last_fault) != 0;
        log->sink = NULL;
        log->failing = false;
    }
}

int logs_restart(struct logs *logs, struct error *error)
{
    for (size_t i = 0; i < logs->count; i++) {
        logs->list[i].sink = sink_open(logs->list[i].path, error);
        if (!logs->list[i].sink) {
            logs_stop(logs);
            return -1;
        }
    }
    return 0;
}

int logs_finish(struct logs *logs)
{
    logs_stop(logs);
    int result = 0;
    for (size_t i = 0; i < logs->count; i++) {
        const struct log *log = &logs->list[i];
        if (log->lost_reports) {
            complain("%s; it lacks %" PRIu64 " report%s", log->last_fault.text, log->lost_reports,
                     log->lost_reports == 1 ? "" : "s");
            result = -1;
        }
        free(log->path);
    }
    free(logs->list);
    *logs = (struct logs){0};
    return result;
}
