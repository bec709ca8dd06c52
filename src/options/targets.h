/* Sorting the operands into interfaces and others, and choosing the sources that serve them. */
#ifndef OPTIONS_TARGETS_H
#define OPTIONS_TARGETS_H

#include "options/options.h"

/* Once, when every option has been taken. */
void options_settle_targets(struct options *options);

#endif
