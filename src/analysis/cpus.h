/* The network load of each CPU. All of it is the whole host's, but for the device's interrupts. */
#ifndef ANALYSIS_CPUS_H
#define ANALYSIS_CPUS_H

#include "query/filter.h"

enum cpu_figure {
    CPU_PROCESSED,
    CPU_DROPPED,
    CPU_SQUEEZED,
    CPU_BACKLOG,
    CPU_NET_RX,
    CPU_NET_TX,
    CPU_INTERRUPTS,
    CPU_DEVICE_INTERRUPTS,
    CPU_FIGURES,
};

struct cpu {
    int32_t number; /* STAT_NONE for the total */
    struct stat_value figures[CPU_FIGURES];
    struct row first_counter;
    bool passes_filter; /* one of its counters does */
};

/* All zeros is empty. */
struct cpu_table {
    struct cpu *cpus; /* by number */
    size_t count, capacity;
    struct cpu total;
};

/* `device` may be NULL. */
void cpu_table_build(struct cpu_table *table, const struct baseline_view *from,
                     const struct device_state *device, const struct filter *filter);
void cpu_table_free(struct cpu_table *table);

bool cpu_is_idle(const struct cpu *cpu);

#endif
