/* Frames from the sampler, which reads the devices now. */
#ifndef RUN_INPUT_LIVE_H
#define RUN_INPUT_LIVE_H

#include "run/input.h"

/* Enters the namespace that --netns names, so no thread may exist yet. Returns NULL on failure. */
struct input *input_live_open(struct pipeline *pipeline, struct error *error);
/* Waits for the next frame, and gives it to the caller in place of the pipeline. */
struct frame *input_live_read(struct input *input,
                              int signal_descriptor); /* NULL on a stop signal */

#endif
