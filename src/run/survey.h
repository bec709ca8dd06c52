/* A pass through recordings that writes nothing, and hands each run over at its end. */
#ifndef RUN_SURVEY_H
#define RUN_SURVEY_H

#include "run/input.h"

struct survey;

/* `options` gives --from, --to and --speed, and must outlast it. Returns NULL on failure. */
struct survey *survey_open(const struct options *options, char **paths, size_t count,
                           void (*take_run)(void *context, const struct pipeline *pipeline),
                           void *context, struct error *error);
/* Goes on until that monotonic time. INPUT_ADVANCED once it has reached the end. */
enum input_status survey_go_on(struct survey *survey, int64_t deadline);
void survey_close(struct survey *survey);

/* The whole of a run that was handed over, or its part from --from on, whatever its resets. */
struct baseline_view survey_view(const struct pipeline *pipeline);

#endif
