/* How many packets were offered where some were lost, which makes a count a share. */
#ifndef ANALYSIS_LOSS_SHARES_H
#define ANALYSIS_LOSS_SHARES_H

#include "analysis/loss/finding.h"

struct device_packets {
    double counts[STAT_TX + 1]; /* by direction; NAN if unknown */
    bool is_known;              /* to be cleared when the device changes */
    bool is_counted;            /* in the total of all devices */
};

/* Kept from one verdict to the next, as most devices of a large host do not change. */
struct traffic_cache {
    struct device_packets *devices; /* one for each of the monitor's device states */
    struct device_list *links;      /* for which `is_counted` was worked out; or NULL */
};

void traffic_cache_reset(struct traffic_cache *cache, size_t device_state_count);
void traffic_cache_free(struct traffic_cache *cache);

/* Whether its link's count of packets leaves these out. */
bool loss_is_outside_traffic(const struct finding *finding);
/* Sets each loss's share. */
void shares_set(struct findings *findings, const struct baseline_view *from);
/* What a loss of that owner, scope and direction would be a share of. */
double shares_offered_at(const struct finding_index *index, const struct baseline_view *from,
                         const struct device_state *owner, enum source_scope scope,
                         enum stat_dir dir);
/*
 * The packets offered to the device, or with NULL to all: in the directions that have harmful
 * losses, or else the busier one. A packet that IP forwards, or that passes between two
 * namespaces, counts once. NAN if not known.
 */
double shares_offered(const struct findings *findings, const struct baseline_view *from,
                      const struct device_state *device);
double shares_offered_cached(struct traffic_cache *cache, const struct findings *findings,
                             const struct baseline_view *from, const struct device_state *device);

#endif
