/* --compare, off the screen. */
#ifndef CLI_COMPARE_COMMAND_H
#define CLI_COMPARE_COMMAND_H

#include "analysis/compare/comparison.h"
#include "options/options.h"

/* Returns 0 or -1. */
int comparison_print(const struct comparison *comparison, const struct options *options,
                     struct error *error);

#endif
