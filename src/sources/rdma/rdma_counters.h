/* What the counters of an RDMA port mean, by their names in sysfs. */
#ifndef SOURCES_RDMA_RDMA_COUNTERS_H
#define SOURCES_RDMA_RDMA_COUNTERS_H

#include "sources/api/listing.h"

struct rdma_counter {
    struct field field; /* its name is a pattern for text_matches() */
    uint8_t stops_at;   /* the bits at whose maximum it stops, if it does */
    bool is_in_words;   /* of four bytes */
};

/* Never NULL: the last fits any name. */
const struct rdma_counter *rdma_counter_named(const char *name);

/* A total of two counters that a driver keeps apart. The list ends with a NULL name. */
extern const struct rdma_sum {
    const char *name, *parts;
} rdma_sums[];

#endif
