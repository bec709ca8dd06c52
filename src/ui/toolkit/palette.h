/* Reads the [colours] section of the settings file. */
#ifndef UI_TOOLKIT_PALETTE_H
#define UI_TOOLKIT_PALETTE_H

#include "ui/toolkit/theme.h"
#include "util/error.h"

/* Takes a line such as `cursor = bold white on 24`. Returns 0 or -1. */
int palette_choose(struct palette *palette, const char *role, const char *text,
                   struct error *error);

#endif
