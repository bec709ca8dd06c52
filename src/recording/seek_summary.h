/*
 * A seek summary is a few frames that leave every baseline as all the frames of a segment would. It
 * lets a replay pass over the segment, and still have true peaks and histograms.
 */
#ifndef RECORDING_SEEK_SUMMARY_H
#define RECORDING_SEEK_SUMMARY_H

#include "frame/frame.h"

struct seek_summary;

struct seek_summary *seek_summary_new(void);
void seek_summary_free(struct seek_summary *summary);

/* `before` is the frame that came before it in the run, or NULL. */
void seek_summary_add(struct seek_summary *summary, const struct frame *frame,
                      const struct frame *before);
/* The bodies, each as a group; NULL if they would save little. Nothing can be added after it. */
const struct buffer *seek_summary_finish(struct seek_summary *summary);

#endif
