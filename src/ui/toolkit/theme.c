#include "ui/toolkit/theme.h"

#include <curses.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT = DEFAULT_COLOUR, BASIC_COLOURS = 8 };

/* Middle tones on the terminal's own background, which read on light and dark alike. */
static const struct {
    short rich, rich_background; /* of 256 colours */
    short basic, basic_background;
    attr_t with_colour, without_colour;
} styles[ROLE_COUNT] = {
    [ROLE_PLAIN] = {DEFAULT, DEFAULT, DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_STRONG] = {DEFAULT, DEFAULT, DEFAULT, DEFAULT, A_BOLD, A_BOLD},
    [ROLE_DIM] = {244, DEFAULT, DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_FRAME] = {242, DEFAULT, DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_ACCENT] = {31, DEFAULT, COLOR_CYAN, DEFAULT, A_BOLD, A_BOLD},
    [ROLE_GOOD] = {35, DEFAULT, COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_WARN] = {166, DEFAULT, COLOR_MAGENTA, DEFAULT, A_NORMAL, A_BOLD},
    [ROLE_BAD] = {197, DEFAULT, COLOR_RED, DEFAULT, A_BOLD, A_BOLD},
    [ROLE_CURSOR] = {231, 24, COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE},
    [ROLE_ALARM] = {231, 160, COLOR_WHITE, COLOR_RED, A_BOLD, A_REVERSE | A_BOLD},
    [ROLE_RX] = {32, DEFAULT, COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_RX + 1] = {38, DEFAULT, COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_RX + 2] = {37, DEFAULT, COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_TX] = {98, DEFAULT, COLOR_MAGENTA, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_TX + 1] = {134, DEFAULT, COLOR_MAGENTA, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_TX + 2] = {170, DEFAULT, COLOR_MAGENTA, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_HEAT] = {32, DEFAULT, COLOR_BLUE, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_HEAT + 1] = {36, DEFAULT, COLOR_CYAN, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_HEAT + 2] = {142, DEFAULT, COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL},
    [ROLE_HEAT + 3] = {208, DEFAULT, COLOR_YELLOW, DEFAULT, A_NORMAL, A_NORMAL},
};

// clang-format off
static const struct glyphs unicode_glyphs = {
    true, "╭", "╮", "╰", "╯", "─", "│", "┃", "·", "…", "≥", "▲", "▼", "·", "▸",
    {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
    {"▁", "▂", "▃", "▄", "▅", "▆", "▇"},
    {"░", "▒", "▓", "█"},
    {"│ ", "  ", "├ ", "└ "},
};

static const struct glyphs ascii_glyphs = {
    false, "+", "+", "+", "+", "-", "|", "#", ".", "~", ">=", "^", "v", "|", ">",
    {" ", "_", ".", ".", ":", ":", "=", "=", "#"},
    {" ", ":", ":", ":", "=", "=", "=", "=", "#"},
    {"1", "2", "3", "4", "5", "6", "7"},
    {".", ":", "*", "#"},
    {"| ", "  ", "+ ", "` "},
};
// clang-format on

static bool wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    return !(no_colour && no_colour[0]) && has_colors() && start_color() == OK &&
           use_default_colors() == OK;
}

/* A bright colour falls back on its plain one. Direct-colour terminals number only the first 8. */
static bool fit_colour(short *colour)
{
    int most = COLORS > 256 ? BASIC_COLOURS : COLORS;
    if (*colour >= most && *colour < 2 * BASIC_COLOURS)
        *colour = (short)(*colour - BASIC_COLOURS);
    return *colour < most;
}

static struct style style_of(int role, const struct palette *palette)
{
    struct style style = palette->styles[role];
    if (style.is_chosen && fit_colour(&style.foreground) && fit_colour(&style.background))
        return style;
    uint32_t attributes = (uint32_t)styles[role].with_colour;
    if (COLORS == 256)
        return (struct style){false, styles[role].rich, styles[role].rich_background, attributes};
    return (struct style){false, styles[role].basic, styles[role].basic_background, attributes};
}

void theme_init(struct theme *theme, const struct palette *palette)
{
    /* The Linux console speaks UTF-8, but its fonts lack the characters for graphs. */
    bool unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 && strcmp(termname(), "linux") != 0;
    theme->glyphs = unicode ? &unicode_glyphs : &ascii_glyphs;

    bool colour = wants_colour();
    for (int role = 0; role < ROLE_COUNT; role++) {
        short pair = (short)(role + 1);
        theme->attributes[role] = (uint32_t)styles[role].without_colour;
        if (!colour)
            continue;
        struct style style = style_of(role, palette);
        init_pair(pair, style.foreground, style.background);
        theme->attributes[role] = style.attributes | (uint32_t)COLOR_PAIR(pair);
    }
}

enum role role_of_dir(enum stat_dir dir)
{
    return dir == STAT_TX ? ROLE_TX : ROLE_RX;
}
