/* Turns the bodies of a segment, which may hold anything at all, back into frames. */
#ifndef RECORDING_DECODER_H
#define RECORDING_DECODER_H

#include "frame/frame.h"

struct decoder;

/* Frames borrow their sources' names and their meanings from it. */
struct decoder *decoder_new(void);
void decoder_free(struct decoder *decoder);

/* Begins a segment. `follows` says that its first frame comes right after the last one decoded. */
void decoder_restart(struct decoder *decoder, bool follows);
/* For the caller to free. After NULL, for a body that is no frame, only a restart helps. */
struct frame *decoder_get(struct decoder *decoder, const void *body, size_t size);

#endif
