/* Finds the frame-size bucket, if any, that a counter's name describes. */
#ifndef NAMES_NAME_BUCKETS_H
#define NAMES_NAME_BUCKETS_H

#include "names/name_tokens.h"
#include "stats/layout.h"

/* For names that give only one bound. */
struct bucket_hints {
    struct stat_bucket previous; /* the latest of the same direction */
    uint64_t largest;            /* the highest bound so far, in any direction */
    bool among_queues;           /* after rx_63_bytes, rx_64_bytes is a queue too */
};

/* Marks the numbers that it takes as used. */
struct stat_bucket name_bucket(struct tokens *tokens, const struct bucket_hints *hints);

#endif
