/* A device's traffic by queue, from whichever counters cover most of it. */
#ifndef ANALYSIS_QUEUES_H
#define ANALYSIS_QUEUES_H

#include "analysis/filter.h"

enum queue_figure { QUEUE_PACKETS, QUEUE_BYTES, QUEUE_DROPS, QUEUE_FIGURES };

struct queue {
    enum stat_dir dir;
    int32_t number;
    /* Absent where the driver has no such counter. A sum of counters has no peak. */
    struct stat_value figures[QUEUE_FIGURES];
    struct row packet_counter; /* its decl is NULL unless one counter holds all the packets */
    bool passes_filter;        /* one of its counters does */
};

/* All zeros is empty. */
struct queue_table {
    struct queue *queues; /* by direction, then number */
    size_t count, capacity;
    struct queue totals[3]; /* by direction, whatever the filter; `number` is how many queues */
    bool xdp_path_only;     /* some queue counts only packets that went through XDP or GRO */
};

/* Replaces what `table` held. */
void queue_table_build(struct queue_table *table, const struct viewpoint *from,
                       const struct subject *device, const struct filter *filter);
void queue_table_free(struct queue_table *table);

bool queue_is_idle(const struct queue *queue);
/* Its part, from 0 to 1, of its direction's packets since the mark or now; NAN if unknown. */
double queue_share(const struct queue_table *table, const struct queue *queue, bool now);

#endif
