/* No output of a run may be one of its inputs. */
#ifndef RUN_OVERLAP_H
#define RUN_OVERLAP_H

#include "options/options.h"

/* Returns 0, or -1 if a log or standard output would write to an input, or delete one. */
int overlap_check(const struct options *options, struct error *error);

#endif
