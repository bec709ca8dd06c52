/* Finds the frame-size bucket, if any, that a counter's name describes. */
#ifndef SOURCES_NAME_BUCKETS_H
#define SOURCES_NAME_BUCKETS_H

#include "sources/name_tokens.h"
#include "stats/layout.h"

struct bucket_hints {
    /* The previous bucket of the same direction, for names that give only an upper bound. */
    struct stat_bucket previous;
    /* The list has counted up through rx_62_..., rx_63_..., so rx_64_bytes is a queue too. */
    bool queues_reach_here;
};

/* Marks the numbers that it takes as used. */
struct stat_bucket name_bucket(struct tokens *tokens, const struct bucket_hints *hints);

#endif
