/* Values that have been read. */
#ifndef LIB_SNAPSHOT_H
#define LIB_SNAPSHOT_H

#include "lib/schema.h"
#include "stats/set.h"

struct nicstat_snapshot {
    struct stat_layout *declared;
    struct stat_set *set; /* the declared stats, then those of spans */
};

/* Takes the set, even on failure; NULL is a failure to make it. */
struct nicstat_snapshot *snapshot_new(struct stat_layout *declared, struct stat_set *set);
/* False if it is absent. */
bool snapshot_value(const struct nicstat_snapshot *snapshot, size_t id, int64_t *value);

#endif
