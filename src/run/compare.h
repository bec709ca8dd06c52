/* --compare: reads the two recordings. */
#ifndef RUN_COMPARE_H
#define RUN_COMPARE_H

#include "analysis/compare/comparison.h"
#include "options/options.h"

/* Returns 0, or -1 having said why on stderr. Either way comparison_free() must follow. */
int compare_recordings(struct comparison *comparison, const struct options *options);

#endif
