/* Frames from saved text, such as the output of `ethtool -S`. */
#ifndef RUN_INPUT_TEXT_H
#define RUN_INPUT_TEXT_H

#include "recording/recording_stream.h"
#include "run/input.h"

/* Takes over the first operand. Returns NULL on failure. */
struct input *input_text_open(struct pipeline *pipeline, struct opened_input first,
                              struct error *error);

#endif
