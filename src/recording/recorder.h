/* Turns a run's frames into the records of one file or stream. It does no I/O. */
#ifndef RECORDING_RECORDER_H
#define RECORDING_RECORDER_H

#include "recording/format.h"

/* A frame, and its place in its run. */
struct frame_to_write {
    const struct frame *frame;
    const struct frame *before; /* the one numbered one less, or NULL */
    uint64_t number;
    const struct origin *origin;
    /* The frame of --since, which the run began with; or NULL. */
    const struct frame *baseline;
    /* Copies `before`, with each count flagged that has become a lower bound since `baseline`. */
    struct frame *(*with_lower_bounds)(const void *context, const struct frame *before);
    const void *context;
};

struct recorder;

/* Draws the run's id at random, and finds the host's name. */
struct origin origin_here(const char *namespace_name, uint32_t speed_mbit);

struct recorder *recorder_new(void);
void recorder_free(struct recorder *recorder);

/*
 * Appends records; the caller writes the signature. The first call also records the frame
 * before, so that the first interval has a baseline, and any saved baseline. Returns 0, or -1 for a
 * frame past the limits.
 */
int recorder_put(struct recorder *recorder, struct buffer *out,
                 const struct frame_to_write *to_write, struct error *error);
/* Appends what closes the present segment, and says that no later frame is missing. */
void recorder_end(struct recorder *recorder, struct buffer *out);
/* Leaves the present segment without an end, as frames are missing from it or after it. */
void recorder_drop_segment(struct recorder *recorder);

#endif
