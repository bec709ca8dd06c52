/* What --profile prints at the end. */
#ifndef OUTPUT_OWN_COST_H
#define OUTPUT_OWN_COST_H

#include "monitor/monitor.h"

/* A table of the spans since the start. Nothing if there has been no profile. */
void own_cost_write(struct buffer *out, const struct monitor *monitor);

#endif
