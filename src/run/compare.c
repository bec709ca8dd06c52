#include "run/compare.h"

#include "run/survey.h"

struct reading_side {
    struct comparison *comparison;
    enum side side;
    const struct filter *filter;
};

static void take_run(void *context, const struct pipeline *pipeline)
{
    const struct reading_side *reading = context;
    const struct event_list *events = &pipeline->monitor->events;
    const struct baseline_view from = survey_view(pipeline);
    for (size_t i = 0; i < events->count; i++)
        if (events->events[i].type == EVENT_REPLAY)
            log_error("%s", event_line(&events->events[i]).text);
    comparison_add_run(reading->comparison, reading->side, &from, reading->filter,
                       pipeline->origin.kernel);
}

int compare_recordings(struct comparison *comparison, const struct options *options)
{
    struct error error;
    *comparison = (struct comparison){0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        struct reading_side reading = {comparison, side, options->filter};
        comparison->recordings[side].path = options->targets[side];
        struct survey *survey =
            survey_open(options, &options->targets[side], 1, take_run, &reading, &error);
        if (!survey) {
            log_error("%s: %s", side == BEFORE ? "BEFORE" : "AFTER", error.text);
            return -1;
        }
        enum input_status status = survey_go_on(survey, INT64_MAX);
        survey_close(survey);
        if (status != INPUT_ADVANCED)
            return -1;
    }
    for (size_t i = 0; i < options->pair_count; i++) {
        if (comparison_pair(comparison, options->pairs[i], &error)) {
            log_error("%s", error.text);
            return -1;
        }
    }
    comparison_finish(comparison);
    return 0;
}
