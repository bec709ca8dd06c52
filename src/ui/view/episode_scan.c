#include "ui/view/episode_scan.h"

#include <stdlib.h>

#include "run/survey.h"
#include "run/timeline.h"

#define SLICE (10 * MILLISECOND)

/* A file that grows is surveyed again, after this many times as long as the last survey took. */
enum { REST_FACTOR = 20 };

static void take_run(void *context, const struct pipeline *pipeline)
{
    const struct baseline_view from = survey_view(pipeline);
    episodes_list(context, &pipeline->journal->growth.episodes, &from);
}

static bool go_on(struct episode_scan *scan, const struct run *run, bool to_the_end)
{
    const struct timeline *timeline = run->input->timeline;
    if (!timeline || scan->has_failed)
        return false;
    int64_t now = clock_monotonic();
    if (!scan->survey) {
        struct error unused;
        if (scan->has_ended &&
            (scan->last_index == timeline->last || (now < scan->next_at && !to_the_end)))
            return false;
        scan->last_index = timeline->last;
        scan->begun_at = now;
        scan->survey = survey_open(run->options, run->options->targets, run->options->target_count,
                                   take_run, &scan->found, &unused);
        scan->has_failed = !scan->survey;
    }
    if (!scan->survey ||
        survey_go_on(scan->survey, to_the_end ? INT64_MAX : now + SLICE) == INPUT_WAITS)
        return false;
    survey_close(scan->survey);
    scan->survey = NULL;
    free(scan->episodes.list);
    scan->episodes = scan->found;
    scan->found = (struct episode_listing){0};
    scan->has_ended = true;
    now = clock_monotonic();
    scan->next_at = now + REST_FACTOR * (now - scan->begun_at);
    return true;
}

bool episode_scan_go_on(struct episode_scan *scan, const struct run *run)
{
    return go_on(scan, run, false);
}

void episode_scan_finish(struct episode_scan *scan, const struct run *run)
{
    go_on(scan, run, true);
}

uint64_t episode_scan_find(const struct episode_scan *scan, uint64_t index, bool forward)
{
    const struct episode_listing *episodes = &scan->episodes;
    for (size_t i = 0; i < episodes->count; i++) {
        uint64_t at = episodes->list[forward ? i : episodes->count - 1 - i].first_position;
        if (forward ? at > index : at < index)
            return at;
    }
    return NO_FRAME;
}

void episode_scan_free(struct episode_scan *scan)
{
    survey_close(scan->survey);
    free(scan->episodes.list);
    free(scan->found.list);
}
