/* Declared stats. The layout knows each by its whole name, such as rx[3].size[0-63], alone. */
#ifndef LIB_SCHEMA_H
#define LIB_SCHEMA_H

#include <errno.h>

#include "lib/labels.h"

struct stat_facts {
    unsigned labels;
    int32_t queue;
    uint32_t buckets; /* on a histogram's first */
};

struct nicstat_schema {
    struct stat_layout *layout;
    struct stat_layout *taken; /* the names as declared, with no bucket */
    /* By id. The upper bounds lie together so that they can serve as a histogram's shape. */
    struct stat_facts *facts;
    uint64_t *highs;
    size_t capacity;
    int failure;
};

/* These mark a path, a shard, and a queue, bucket or span in the names that we make. */
#define RESERVED_IN_OBJECTS "/@"
#define RESERVED_IN_STATS "/@[]"

/* No part between dots is empty, or has a blank or a control at an end. Takes NULL. */
bool name_is_well_formed(const char *name, const char *reserved);

/* Of NULL, an empty one. NULL when out of memory. */
struct nicstat_schema *schema_copy(const struct nicstat_schema *schema);
/* Adds the first `count` stats of `from`. Returns 0 or -errno. */
int schema_copy_stats(struct stat_layout *to, const struct stat_layout *from, size_t count);

/* For functions that return a pointer; `error` is negative. */
static inline void *fail_with(int error)
{
    errno = -error;
    return NULL;
}

#endif
