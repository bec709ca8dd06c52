/* Colours by role, the characters to draw with, and where they go. */
#ifndef UI_TOOLKIT_THEME_H
#define UI_TOOLKIT_THEME_H

#include <stdbool.h>
#include <stdint.h>

#include "stats/layout.h"

enum role {
    ROLE_PLAIN,
    ROLE_STRONG,
    ROLE_DIM,
    ROLE_FRAME,
    ROLE_ACCENT,
    ROLE_GOOD,
    ROLE_WARN,
    ROLE_BAD,
    ROLE_CURSOR,
    ROLE_ALARM,
    /* Each of these is followed by its shades for the middle and the top of a graph. */
    ROLE_RX,
    ROLE_TX = ROLE_RX + 3,
    ROLE_HEAT = ROLE_TX + 3, /* the coolest of HEAT_SHADES */
    ROLE_COUNT = ROLE_HEAT + 4,
};

enum { GRAPH_SHADES = 3, HEAT_SHADES = 4, HEAT_LEVELS = 7, DENSITIES = 4, EIGHTHS = 8 };

struct glyphs {
    bool unicode;
    const char *top_left, *top_right, *bottom_left, *bottom_right, *horizontal, *vertical;
    const char *thumb, *track, *ellipsis, *at_least, *ascending, *descending, *separator, *arrow;
    const char *rising[EIGHTHS + 1], *widening[EIGHTHS + 1];
    const char *heat[HEAT_LEVELS], *density[DENSITIES];
    const char *branches[4]; /* as tree_append_branches() takes them */
};

struct theme {
    uint32_t attributes[ROLE_COUNT];
    const struct glyphs *glyphs;
    struct canvas *canvas; /* to draw on; borrowed */
};

enum { DEFAULT_COLOUR = -1 };

struct style {
    bool is_chosen;
    short foreground, background;
    uint32_t attributes;
};

/* The colours that a settings file chooses, in place of the theme's own. */
struct palette {
    struct style styles[ROLE_COUNT];
};

/* Needs curses to be running. */
void theme_init(struct theme *theme, const struct palette *palette);
enum role role_of_dir(enum stat_dir dir);

#endif
