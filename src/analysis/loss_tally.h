/* Applies the loss rules to one device, or to the host and the namespace. */
#ifndef ANALYSIS_LOSS_TALLY_H
#define ANALYSIS_LOSS_TALLY_H

#include "analysis/finding.h"

/* Adds a finding for each cause that has counted since the mark. */
void loss_tally(struct findings *findings, const struct viewpoint *from,
                const struct subject *subject);

/* A bit for each stage at which the subject has any counter of losses this way. */
unsigned loss_stages_seen(const struct viewpoint *from, const struct subject *subject,
                          enum stat_dir dir);
/* The cause that this counter counts; NO_LOSS for none. */
enum loss_cause loss_cause_of(const struct viewpoint *from, const struct row *row);

#endif
