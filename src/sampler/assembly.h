/* Puts the workers' harvests together into a frame. */
#ifndef SAMPLER_ASSEMBLY_H
#define SAMPLER_ASSEMBLY_H

#include "sampler/worker.h"

struct assembly_part {
    struct harvest harvest;
    size_t merged;
    struct device_list *joined; /* the devices of its own that `devices` holds */
};

/* All zeros, and then a part for each worker in order, is the start. */
struct assembly {
    struct assembly_part *parts;
    size_t count;
    /* The links and every worker's own devices; made anew only when one of those lists changes. */
    struct device_list *links, *devices;
};

/* The frame comes with the kernel's links as its devices. */
void assembly_finish(struct assembly *assembly, struct frame *frame);
void assembly_free(struct assembly *assembly);

#endif
