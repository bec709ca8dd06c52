/* Where packets were lost since a baseline: each once, however many counters saw it. */
#ifndef ANALYSIS_LOSSES_H
#define ANALYSIS_LOSSES_H

#include "analysis/finding.h"

/*
 * Those of the device, the namespace and the host, or with NULL of every device. Harmful losses
 * come first, then those that may be intended, intended ones and warnings; the largest first.
 */
struct findings losses_find(const struct viewpoint *from, const struct subject *device);
/* Keeps, in order, what losses_find() gives for this device. */
void losses_narrow(struct findings *findings, const struct monitor *monitor,
                   const struct subject *device);

/* False if a source is failing, or `link` or `snmp` is left out, so that losses may have gone
 * uncounted. */
bool losses_are_all_read(const struct monitor *monitor, const struct subject *device);

#endif
