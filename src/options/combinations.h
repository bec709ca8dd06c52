/* Which options cannot go together. */
#ifndef OPTIONS_COMBINATIONS_H
#define OPTIONS_COMBINATIONS_H

#include "options/options.h"

int options_check_combinations(const struct options *options, struct error *error);

#endif
