/*
 * Where the wall clock was set during some recordings. A frame's steady time is its wall time
 * without the steps before it, so it never goes back, and durations in it are true.
 */
#ifndef RECORDING_CLOCK_STEPS_H
#define RECORDING_CLOCK_STEPS_H

#include "recording/format.h"

/* Steps that add up to more are ignored, so that no time can overflow. */
#define MAX_CLOCK_OFFSET (MAX_RECORDED_WALL / 4)

/* Frames with no step between them. */
struct clock_stretch {
    uint64_t first_index;
    int64_t first_wall, last_wall;
    int64_t offset; /* wall time less steady time */
};

/* All zeros has no frames. */
struct clock_steps {
    struct clock_stretch *stretches;
    size_t count, capacity;
};

/* How far the wall clock was set between two frames of a run. `before` may be NULL. */
int64_t clock_step_between(const struct frame *before, const struct frame *frame);

/* Takes each frame in turn, with the step that its label tells of. */
void clock_steps_add(struct clock_steps *steps, uint64_t index, int64_t wall, int64_t step);
/* What to take from that frame's wall time. */
int64_t clock_steps_offset(const struct clock_steps *steps, uint64_t index);
/* The steady time at which the clock first showed that, or else jumped past it. */
int64_t clock_steps_steady(const struct clock_steps *steps, int64_t wall);

#endif
