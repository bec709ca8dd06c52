/* Frames from recordings: the range asked for, as fast as it comes or along a timeline. */
#ifndef RUN_INPUT_RECORDING_H
#define RUN_INPUT_RECORDING_H

#include "recording/recording_stream.h"
#include "run/input.h"

/* Takes over the first operand. Returns NULL on failure. */
struct input *input_recording_open(struct pipeline *pipeline, struct opened_input first,
                                   struct error *error);

#endif
