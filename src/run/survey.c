#include "run/survey.h"

#include <stdlib.h>
#include <unistd.h>

#include "run/input_recording.h"
#include "util/alloc.h"
#include "util/signals.h"

enum { FRAMES_PER_LOOK_AT_CLOCK = 16 };

struct survey {
    struct options options; /* it borrows all that it points to */
    struct pipeline pipeline;
    struct input *input;
};

struct survey *survey_open(const struct options *options, char **paths, size_t count,
                           void (*take_run)(void *context, const struct pipeline *pipeline),
                           void *context, struct error *error)
{
    struct opened_input first;
    if (input_open(&first, paths[0], error))
        return NULL;
    if (!first.is_recording) {
        close(first.descriptor);
        error_set(error,
                  "%.512s is no recording; -r FILE -q -w NEW.nicstat makes one of saved text",
                  paths[0]);
        return NULL;
    }
    struct survey *survey = xcalloc(1, sizeof *survey);
    survey->options = (struct options){
        .targets = paths,
        .target_count = count,
        .from = options->from,
        .to = options->to,
        .since = options->since,
        .speed_mbit = options->speed_mbit,
        .replay = true,
        .summary = true,
    };
    pipeline_init(&survey->pipeline, &survey->options, false);
    survey->pipeline.take_run = take_run;
    survey->pipeline.context = context;
    if (since_load(&survey->pipeline.since, error))
        close(first.descriptor);
    else
        survey->input = input_recording_open(&survey->pipeline, first, error);
    if (survey->input)
        return survey;
    survey_close(survey);
    return NULL;
}

enum input_status survey_go_on(struct survey *survey, int64_t deadline)
{
    for (unsigned frames = 1; !survey->pipeline.has_last_frame; frames++) {
        if (frames % FRAMES_PER_LOOK_AT_CLOCK == 0 &&
            (clock_monotonic() >= deadline || signals_stop_was_asked()))
            return INPUT_WAITS;
        enum input_status status = survey->input->ops->advance(survey->input);
        if (status == INPUT_FAILED)
            return status;
        if (status == INPUT_WAITS)
            input_wait(survey->input);
    }
    return INPUT_ADVANCED;
}

void survey_close(struct survey *survey)
{
    if (!survey)
        return;
    pipeline_free(&survey->pipeline);
    if (survey->input)
        survey->input->ops->close(survey->input);
    free(survey);
}

struct baseline_view survey_view(const struct pipeline *pipeline)
{
    int mark = monitor_find_mark(pipeline->monitor, RANGE_MARK);
    if (mark == NO_MARK)
        mark = monitor_find_mark(pipeline->monitor, START_MARK);
    return (struct baseline_view){pipeline->monitor, mark == NO_MARK ? 0 : (size_t)mark, true, 0};
}
