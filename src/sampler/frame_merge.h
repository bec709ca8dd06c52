/* Puts the workers' results together into a frame. */
#ifndef SAMPLER_FRAME_MERGE_H
#define SAMPLER_FRAME_MERGE_H

#include "sampler/worker.h"

struct frame_merge_part {
    struct worker_result result;
    size_t merged;
    struct device_list *joined; /* the devices of its own that `devices` holds */
};

/* All zeros, and then a part for each worker in order, is the start. */
struct frame_merge {
    struct frame_merge_part *parts;
    size_t count;
    /* The links and every worker's own devices; made anew only when one of those lists changes. */
    struct device_list *links, *devices;
};

/* The frame comes with the kernel's links as its devices. */
void frame_merge_finish(struct frame_merge *merge, struct frame *frame);
void frame_merge_free(struct frame_merge *merge);

#endif
