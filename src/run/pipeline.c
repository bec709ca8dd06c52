#include "run/pipeline.h"

#include <string.h>

#include "analysis/loss/forgotten.h"
#include "analysis/sum_measure.h"
#include "util/text.h"

static struct monitor *new_monitor(const struct pipeline *pipeline, uint32_t speed_mbit)
{
    return monitor_new((struct monitor_config){pipeline->on_screen, speed_mbit, sums_measure,
                                               forgotten_keep, pipeline->origin.entered_path});
}

/* Other runs report no episodes, and need only the events of changed settings. */
static struct journal *new_journal(const struct pipeline *pipeline)
{
    const struct options *options = pipeline->options;
    return journal_new(options->summary || (pipeline->on_screen && !pipeline->seeks) ||
                       reporter_writes_documents(options));
}

static void leave_run(struct pipeline *pipeline)
{
    if (!pipeline_has_baseline(pipeline))
        return;
    journal_settle(pipeline->journal, pipeline->monitor);
    if (pipeline->take_run && pipeline->has_reported_frames)
        pipeline->take_run(pipeline->context, pipeline);
    pipeline->has_reported_frames = false;
}

void pipeline_init(struct pipeline *pipeline, const struct options *options, bool on_screen)
{
    *pipeline = (struct pipeline){.options = options,
                                  .on_screen = on_screen,
                                  .origin = origin_here("", options->speed_mbit),
                                  .since.options = options};
    pipeline->monitor = new_monitor(pipeline, options->speed_mbit);
    pipeline->journal = new_journal(pipeline);
}

void pipeline_free(struct pipeline *pipeline)
{
    since_free(&pipeline->since);
    frame_free(pipeline->previous);
    journal_free(pipeline->journal);
    monitor_free(pipeline->monitor);
}

void pipeline_restart(struct pipeline *pipeline, const struct origin *origin)
{
    leave_run(pipeline);
    if (pipeline->reporter)
        reporter_leave_run(pipeline->reporter);
    const struct options *options = pipeline->options;
    uint32_t speed_mbit = options->speed_mbit ? options->speed_mbit : origin->speed_mbit;
    pipeline->origin = origin_here(origin->namespace_name, speed_mbit);
    text_copy(pipeline->origin.host, sizeof pipeline->origin.host, origin->host);
    text_copy(pipeline->origin.kernel, sizeof pipeline->origin.kernel, origin->kernel);
    text_copy(pipeline->origin.entered_path, sizeof pipeline->origin.entered_path,
              origin->entered_path);
    frame_free(pipeline->previous);
    pipeline->previous = NULL;
    pipeline->awaits_start = false;
    monitor_free(pipeline->monitor);
    pipeline->monitor = new_monitor(pipeline, speed_mbit);
    pipeline->monitors_made++;
    journal_free(pipeline->journal);
    pipeline->journal = new_journal(pipeline);
    if (pipeline->reporter)
        reporter_restart(pipeline->reporter, pipeline->monitor, pipeline->journal);
}

bool pipeline_has_baseline(const struct pipeline *pipeline)
{
    return pipeline->monitor->mark_count > 0 && !pipeline->awaits_start;
}

/* The monitor's own events take their frame's time, so that a replay gives them the same. */
static void date_events(struct event_list *events, size_t from, int64_t wall)
{
    for (size_t i = from; i < events->count; i++)
        events->events[i].wall = wall;
}

static void take_events(struct pipeline *pipeline, struct event_list *events)
{
    if (pipeline->reporter)
        reporter_take_events(pipeline->reporter, events);
    else
        event_list_take(&pipeline->monitor->events, events);
}

void pipeline_mark(struct pipeline *pipeline, const char *name)
{
    struct event_list events = {0};
    journal_mark(pipeline->journal, pipeline->monitor, name);
    monitor_mark(pipeline->monitor, name, &events);
    date_events(&events, 0, pipeline->monitor->wall);
    take_events(pipeline, &events);
}

void pipeline_warn(struct pipeline *pipeline, struct event_list *warnings)
{
    if (pipeline->reporter)
        reporter_warn(pipeline->reporter, warnings);
    else
        event_list_take(&pipeline->monitor->events, warnings);
}

void pipeline_end(struct pipeline *pipeline)
{
    leave_run(pipeline);
    pipeline->has_last_frame = true;
    if (pipeline->reporter)
        reporter_end(pipeline->reporter);
}

static void consume(struct pipeline *pipeline, struct frame *frame, bool is_reported)
{
    struct monitor *monitor = pipeline->monitor;
    struct reporter *reporter = pipeline->reporter;
    bool is_first = !pipeline_has_baseline(pipeline);
    pipeline->awaits_start = monitor->mark_count == 0 && is_baseline_frame(frame);
    size_t own_events = frame->events.count;
    journal_expect(pipeline->journal, monitor, frame, pipeline->previous);
    monitor_consume(monitor, frame);
    date_events(&frame->events, own_events, frame->wall);
    if (reporter && monitor->mark_count == 0)
        reporter_start_at(reporter, frame->time);
    /* A recording may begin at any frame of its run. */
    if (is_first)
        monitor_mark(monitor, pipeline->awaits_start ? frame->mark : START_MARK, &frame->events);
    if (pipeline->awaits_start)
        return;
    if (is_first && pipeline->starts_at_zero && pipeline->on_screen && monitor->mark_count == 1)
        monitor_mark_boot(monitor);
    pipeline->has_reported_frames |= is_reported;
    struct event_list changes = {0};
    pipeline->journal->position = pipeline->position;
    journal_take(pipeline->journal, monitor, frame, &changes);
    if (changes.count)
        take_events(pipeline, &changes);
    if (reporter) {
        reporter_take_frame(reporter, frame, is_first, is_reported);
        pipeline->has_last_frame = reporter->has_last_frame;
    } else {
        event_list_take(&monitor->events, &frame->events);
    }
    if (!is_first && frame->cause == FRAME_MARK && strcmp(frame->mark, CLOSE_LOGS_MARK) != 0)
        pipeline_mark(pipeline, frame->mark);
}

static struct frame *take_one(struct pipeline *pipeline, struct frame *frame, uint64_t missing,
                              bool is_reported)
{
    struct frame *previous = pipeline->previous;
    if (pipeline->reporter)
        reporter_record(pipeline->reporter, frame, previous, missing, is_reported);
    consume(pipeline, frame, is_reported);
    pipeline->previous = frame;
    return previous;
}

struct frame *pipeline_take_frame(struct pipeline *pipeline, struct frame *frame, uint64_t missing,
                                  bool is_reported)
{
    if (pipeline->options->since && pipeline->monitor->mark_count == 0) {
        /* --since takes the place of the one that a recording was made with. */
        if (is_baseline_frame(frame))
            return frame;
        struct frame *baseline_frame = since_baseline_frame(&pipeline->since, frame);
        if (baseline_frame)
            frame_free(take_one(pipeline, baseline_frame, 0, is_reported));
    }
    return take_one(pipeline, frame, missing, is_reported);
}
