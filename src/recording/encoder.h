/* Turns frames into bodies, each of which builds on those before it. */
#ifndef RECORDING_ENCODER_H
#define RECORDING_ENCODER_H

#include "frame/frame.h"

struct encoder;

struct encoder *encoder_new(void);
void encoder_free(struct encoder *encoder);

/*
 * Appends the body. `before` is the frame that came before it in the run, or NULL. False if the
 * body goes past a limit of the format; the encoder is then of no more use.
 */
bool encoder_put(struct encoder *encoder, struct buffer *out, const struct frame *frame,
                 const struct frame *before);

/* May say no of two that differ only in padding. `a` may be NULL. */
/* It, and any reader, holds every layout that it has written, and those have become many. */
bool encoder_is_crowded(const struct encoder *encoder);

bool device_lists_are_alike(const struct device_list *a, const struct device_list *b);

#endif
