/* Copies of frames and blocks, which share what they can with the original. */
#ifndef FRAME_FRAME_COPY_H
#define FRAME_FRAME_COPY_H

#include "frame/frame.h"

struct frame *frame_copy(const struct frame *frame);
struct source_block *block_copy_without_set(const struct source_block *block);

#endif
