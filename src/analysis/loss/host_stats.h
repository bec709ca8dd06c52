/* Stats of the namespace and the host by name alone, as no two of their sources share one. */
#ifndef ANALYSIS_LOSS_HOST_STATS_H
#define ANALYSIS_LOSS_HOST_STATS_H

#include "frame/ip_balance.h"
#include "query/row.h"

enum { LEVEL_UNKNOWN = -1 };

/* Between two counters of one reading. */
#define SECONDS_WITHIN_READING 10e-6

/* Moves a view that starts at home on to the next namespace. False after the last. */
bool next_namespace(struct baseline_view *view);

/* Its decl is NULL if no source lists it. */
struct row host_row(const struct baseline_view *from, const char *name);
/* A counter's growth since the mark; 0 if there is none. */
uint64_t host_count(const struct baseline_view *from, const char *name);
/* A gauge now, and its highest since the mark; or LEVEL_UNKNOWN. */
int64_t row_level(struct row gauge);
int64_t row_highest_level(struct row gauge);

struct host_sum {
    struct stat_value value; /* absent if its first counter is, and never below 0 */
    struct row first;
    bool has_all_terms, is_exact;
};

struct host_sum host_sum_of(const struct baseline_view *from, const struct counter_sum *terms);

#endif
