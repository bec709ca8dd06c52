/* Choosing, among counters that may count the same packets, those that count each once. */
#ifndef ANALYSIS_COVER_H
#define ANALYSIS_COVER_H

#include "query/row.h"

/* Unicast, multicast and broadcast. */
enum { CAST_COUNT = 3 };

struct cover {
    struct row first; /* its decl is NULL if no counter will do */
    struct stat_value value;
    size_t parts; /* how many counters were added */
};

/* How good a measure of all the traffic in this unit the counter is; 0 for none. */
int cover_rank(const struct row *row, enum stat_unit unit);

/* The rows are of one queue or device, one way. Only those of `track` count, unless it is NULL. */
struct cover cover_traffic(const struct row *rows, size_t count, const struct source_track *track,
                           enum stat_unit unit);
/* All that is sure of two counts that may overlap. */
struct stat_value cover_larger(struct stat_value a, struct stat_value b);
/* The packets that met with this trouble, or at least so many. */
struct stat_value cover_trouble(const struct row *rows, size_t count, enum stat_trouble trouble);

#endif
