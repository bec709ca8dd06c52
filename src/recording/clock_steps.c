#include "recording/clock_steps.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/clock.h"

/* Less than this is drift, or a delay between reading the two clocks. */
#define LEAST_CLOCK_STEP (100 * MILLISECOND)

/* A saved baseline has the date of the frame after it, but an earlier time. */
int64_t clock_step_between(const struct frame *before, const struct frame *frame)
{
    if (!before || frame->is_untimed || before->is_untimed || frame->wall == before->wall ||
        frame->wall == NO_WALL_TIME || before->wall == NO_WALL_TIME)
        return 0;
    int64_t step = (frame->wall - before->wall) - (frame->time - before->time);
    return llabs(step) >= LEAST_CLOCK_STEP ? step : 0;
}

void clock_steps_add(struct clock_steps *steps, uint64_t index, int64_t wall, int64_t step)
{
    if (wall == NO_WALL_TIME)
        return;
    int64_t offset = 0;
    if (steps->count) {
        struct clock_stretch *last = &steps->stretches[steps->count - 1];
        /* Labels tell of no step between runs, nor do those of older recordings. */
        if (step > wall - last->last_wall)
            step = wall - last->last_wall;
        if (!step || llabs(last->offset + step) >= MAX_CLOCK_OFFSET) {
            last->last_wall = wall;
            return;
        }
        offset = last->offset + step;
    }
    *APPEND(steps->stretches, steps->count, steps->capacity) =
        (struct clock_stretch){index, wall, wall, offset};
}

int64_t clock_steps_offset(const struct clock_steps *steps, uint64_t index)
{
    size_t low = 0;
    for (size_t high = steps->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (steps->stretches[middle].first_index <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? steps->stretches[low - 1].offset : 0;
}

int64_t clock_steps_steady(const struct clock_steps *steps, int64_t wall)
{
    /* Times are shown to the second, so the one shown for a frame may be a little before it. */
    for (size_t i = 0; i < steps->count; i++) {
        const struct clock_stretch *stretch = &steps->stretches[i];
        if (wall > stretch->first_wall - SECOND && wall <= stretch->last_wall)
            return wall - stretch->offset;
    }
    for (size_t i = 0; i < steps->count; i++) {
        const struct clock_stretch *stretch = &steps->stretches[i];
        if (wall < stretch->first_wall)
            return i ? stretch->first_wall - stretch->offset - MICROSECOND : wall;
    }
    return wall - clock_steps_offset(steps, UINT64_MAX);
}
