/* The colours that a settings file chooses, in place of the theme's own. */
#ifndef UI_TOOLKIT_PALETTE_H
#define UI_TOOLKIT_PALETTE_H

#include "ui/toolkit/theme.h"
#include "util/error.h"

enum { DEFAULT_COLOUR = -1 };

struct style {
    bool is_chosen;
    short foreground, background;
    uint32_t attributes;
};

struct palette {
    struct style styles[ROLE_COUNT];
};

/* Takes a line such as `cursor = bold white on 24`. Returns 0 or -1. */
int palette_choose(struct palette *palette, const char *role, const char *text,
                   struct error *error);

#endif
