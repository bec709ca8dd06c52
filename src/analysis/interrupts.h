/* A device's interrupts: the queue that each serves, and the CPU that takes it. */
#ifndef ANALYSIS_INTERRUPTS_H
#define ANALYSIS_INTERRUPTS_H

#include "query/row.h"

struct interrupt {
    int32_t number; /* STAT_NONE if there is none */
    int32_t queue;
    enum stat_dir dir; /* none if it serves both */
    struct stat_value value;
    /* The CPU that takes most of them now, or else took most since the mark; or STAT_NONE. */
    int32_t cpu;
    bool has_other_cpus;
};

/* All zeros is empty. */
struct device_interrupts {
    struct interrupt *list;
    size_t count, capacity;
};

void device_interrupts_list(struct device_interrupts *interrupts, const struct baseline_view *from,
                            const struct device_state *device);
void device_interrupts_free(struct device_interrupts *interrupts);

struct interrupt interrupt_none(void);
struct interrupt interrupt_of_queue(const struct device_interrupts *interrupts, enum stat_dir dir,
                                    int32_t queue);

#endif
