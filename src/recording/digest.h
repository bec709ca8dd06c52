/*
 * A digest is a few frames that leave every baseline as all the frames of a segment would. It lets
 * a replay pass over the segment, and still have true peaks and histograms.
 */
#ifndef RECORDING_DIGEST_H
#define RECORDING_DIGEST_H

#include "frame/frame.h"

struct digest;

struct digest *digest_new(void);
void digest_free(struct digest *digest);

/* `before` is the frame that came before it in the run, or NULL. */
void digest_add(struct digest *digest, const struct frame *frame, const struct frame *before);
/* The bodies, each as a group; NULL if they would save little. Nothing can be added after it. */
const struct buffer *digest_finish(struct digest *digest);

#endif
