/* Turns a stat's name into the middle of a metric's, by Prometheus's conventions. */
#ifndef OUTPUT_METRIC_STEM_H
#define OUTPUT_METRIC_STEM_H

#include "stats/layout.h"
#include "util/buffer.h"

/*
 * Appends "_drops" for "rxq3: Drops": lower case, without what the labels say, in base units. Sets
 * the decimal places by which values must be shifted for that. False if nothing usable is left.
 */
bool metric_stem_append(struct buffer *out, const struct stat_decl *decl, int *decimals);

#endif
