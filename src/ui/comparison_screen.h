/* A comparison on the screen. It is a page to scroll, as nothing in it changes. */
#ifndef UI_COMPARISON_SCREEN_H
#define UI_COMPARISON_SCREEN_H

#include "analysis/compare/comparison.h"
#include "options/options.h"

/* Returns 0 or -1. */
int comparison_screen_loop(const struct comparison *comparison, const struct options *options,
                           struct error *error);

#endif
