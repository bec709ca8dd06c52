/* Where packets were lost since a baseline: each once, however many counters saw it. */
#ifndef ANALYSIS_LOSS_LOSSES_H
#define ANALYSIS_LOSS_LOSSES_H

#include "analysis/loss/finding.h"

/*
 * Those of the device, the namespace and the host, or with NULL of every device. Harmful losses
 * come first, then those that may be intended, intended ones and warnings; the largest first.
 */
struct findings losses_find(const struct baseline_view *from, const struct device_state *device);
/* Keeps, in order, what losses_find() gives for this device. */
void losses_narrow(struct findings *findings, const struct monitor *monitor,
                   const struct device_state *device);

/* False if a source is failing, or `link` or `snmp` is left out, so that losses may have gone
 * uncounted. */
bool losses_are_all_read(const struct monitor *monitor, const struct device_state *device);

/*
 * The same for one who asks again and again. The cache keeps what was found in each device state,
 * so that only those that have changed, or have losses, cost more than a glance.
 */
struct loss_cache *loss_cache_new(void);
void loss_cache_free(struct loss_cache *cache);
/* Needed only where a monitor may have been replaced by another at the same address. */
void loss_cache_forget(struct loss_cache *cache);
struct findings losses_cached(struct loss_cache *cache, const struct baseline_view *from,
                              const struct device_state *device);
bool losses_cached_all_read(struct loss_cache *cache, const struct baseline_view *from,
                            const struct device_state *device);

#endif
