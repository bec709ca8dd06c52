/* Where packets were lost since a baseline: each once, however many counters saw it. */
#ifndef ANALYSIS_LOSS_LOSSES_H
#define ANALYSIS_LOSS_LOSSES_H

#include "analysis/loss/finding.h"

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

/*
 * The same for one who asks again and again. The memo keeps what was found in each subject, so that
 * only those that have changed, or have losses, cost more than a glance.
 */
struct loss_memo *loss_memo_new(void);
void loss_memo_free(struct loss_memo *memo);
/* Needed only where a monitor may have been replaced by another at the same address. */
void loss_memo_forget(struct loss_memo *memo);
struct findings losses_recall(struct loss_memo *memo, const struct viewpoint *from,
                              const struct subject *device);
bool losses_recall_all_read(struct loss_memo *memo, const struct viewpoint *from,
                            const struct subject *device);

#endif
