/* The warnings that no one counter gives. */
#ifndef ANALYSIS_LOSS_WARNINGS_H
#define ANALYSIS_LOSS_WARNINGS_H

#include "analysis/finding.h"

void loss_add_warnings(struct findings *findings, const struct viewpoint *from,
                       const struct subject *device);

#endif
