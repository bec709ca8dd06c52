/*
 * Prometheus keeps every series that it has ever seen, and each new qdisc or page pool has a new
 * number. So once a device has had many more instances than it has at one time, later ones share
 * their series. Sockets always do, as their names are private.
 */
#ifndef OUTPUT_SERIES_POOL_H
#define OUTPUT_SERIES_POOL_H

#include "output/metric_names.h"
#include "query/filter.h"

struct pooled_series {
    struct metric_name name;
    uint64_t value;  /* a counter's growth in all its members, or a gauge's highest */
    uint64_t offset; /* of sockets: what they had dropped by the first baseline */
    bool has_value;  /* the caller clears this of a gauge, once it has written it */
};

/* For one source on one device. All zeros is empty. */
struct series_pool {
    uint64_t *admitted; /* hashes of the instances that have series of their own, in order */
    size_t admitted_count, admitted_capacity;
    size_t most_at_once;
    struct pooled_series *series;
    size_t count, capacity;
};

/* What is known of one stat. All zeros is nothing. */
struct pool_member {
    bool is_admitted, is_pooled;
    uint64_t added; /* how much of its count the pool has */
};

/* Comes before the rows of each report. */
void series_pool_begin(struct series_pool *pool, const struct source_track *track);
/* False if the row has a series of its own. It must be seen from the first baseline. */
bool series_pool_take(struct series_pool *pool, struct pool_member *member, const struct row *row,
                      const struct metric_name *name);
/* Sets the series of the `sockets` source. `with_offsets` adds what came before the baseline. */
void series_pool_sum_sockets(struct series_pool *pool, const struct baseline_view *from,
                             const struct device_state *owner, const struct source_track *track,
                             const struct filter *filter, bool with_offsets);
/* Takes one from the heap, or NULL. */
void series_pool_free(struct series_pool *pool);

#endif
