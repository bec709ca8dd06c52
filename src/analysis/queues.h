/* A device's traffic by queue, each figure from the source that measures it best. */
#ifndef ANALYSIS_QUEUES_H
#define ANALYSIS_QUEUES_H

#include "analysis/interrupts.h"
#include "query/filter.h"

enum queue_figure { QUEUE_PACKETS, QUEUE_BYTES, QUEUE_DROPS, QUEUE_FIGURES };

struct queue {
    enum stat_dir dir;
    int32_t number;
    struct stat_value figures[QUEUE_FIGURES]; /* absent where no source has such a counter */
    struct row packet_counter;                /* the first, if several are added; or no decl */
    struct interrupt interrupt;
    bool is_sum;
    bool passes_filter; /* one of its counters does */
};

/* All the queues of one direction, whatever the filter. */
struct queue_side {
    struct queue total;
    size_t count;
    size_t in_use; /* some drivers also list the queues that more channels would bring */
    bool is_guess; /* of `in_use`, as the channels are unknown */
    const struct source_track *packets_from, *bytes_from; /* or NULL */
    bool xdp_path_only;                                   /* only XDP and GRO traffic is counted */
};

/* All zeros is empty. */
struct queue_table {
    struct queue *queues; /* by direction, then number */
    size_t count, capacity;
    struct queue_side sides[3]; /* by direction */
};

/* The hottest queue's packets over the mean of those in use: 1 is even. */
struct imbalance {
    double ratio; /* NAN if unknown, or if there is only one queue */
    int32_t queue;
};

/* Replaces what `table` held. */
void queue_table_build(struct queue_table *table, const struct baseline_view *from,
                       const struct device_state *device, const struct filter *filter);
void queue_table_free(struct queue_table *table);

bool queue_is_idle(const struct queue *queue);
/* These are since the mark, or with `now` over the last interval. Unknown is NAN. */
double queue_share(const struct queue_table *table, const struct queue *queue, bool now);
struct imbalance queue_imbalance(const struct queue_table *table, enum stat_dir dir, bool now);
/* In bytes, since the mark. */
double queue_mean_size(const struct queue_table *table, const struct queue *queue);

#endif
