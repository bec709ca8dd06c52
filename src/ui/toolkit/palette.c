#include "ui/toolkit/palette.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

enum { BRIGHTER = 8, LAST_COLOUR = 255 };

static const struct {
    const char *name;
    enum role first;
    size_t shades;
} roles[] = {
    {"plain", ROLE_PLAIN, 1},         {"strong", ROLE_STRONG, 1},    {"dim", ROLE_DIM, 1},
    {"frame", ROLE_FRAME, 1},         {"accent", ROLE_ACCENT, 1},    {"good", ROLE_GOOD, 1},
    {"warn", ROLE_WARN, 1},           {"bad", ROLE_BAD, 1},          {"cursor", ROLE_CURSOR, 1},
    {"alarm", ROLE_ALARM, 1},         {"rx", ROLE_RX, GRAPH_SHADES}, {"tx", ROLE_TX, GRAPH_SHADES},
    {"heat", ROLE_HEAT, HEAT_SHADES},
};

static const char *const colour_names[] = {
    [COLOR_BLACK] = "black",   [COLOR_RED] = "red",     [COLOR_GREEN] = "green",
    [COLOR_YELLOW] = "yellow", [COLOR_BLUE] = "blue",   [COLOR_MAGENTA] = "magenta",
    [COLOR_CYAN] = "cyan",     [COLOR_WHITE] = "white",
};

static const struct {
    const char *name;
    attr_t attribute;
} attributes[] = {
    {"bold", A_BOLD}, {"faint", A_DIM}, {"underline", A_UNDERLINE}, {"reverse", A_REVERSE}};

static int parse_colour(const char *word, short *colour, struct error *error)
{
    bool is_bright = text_glob("bright-*", word);
    for (size_t i = 0; i < COUNT_OF(colour_names); i++) {
        *colour = (short)(i + (is_bright ? BRIGHTER : 0));
        if (strcasecmp(word + (is_bright ? strlen("bright-") : 0), colour_names[i]) == 0)
            return 0;
    }
    char *end;
    unsigned long number = strtoul(word, &end, 10);
    bool is_number = !*end && number <= LAST_COLOUR;
    *colour = (short)(is_number ? (int)number : DEFAULT_COLOUR);
    if (is_number || strcasecmp(word, "default") == 0)
        return 0;
    return FAIL(error,
                "no colour '%s' (there are default, black, red, green, yellow, blue, magenta, "
                "cyan, white, bright-red and the like, and 0 to 255)",
                word);
}

static attr_t attribute_named(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (strcasecmp(word, attributes[i].name) == 0)
            return attributes[i].attribute;
    return A_NORMAL;
}

static int parse_style(char *text, struct style *style, struct error *error)
{
    *style = (struct style){false, DEFAULT_COLOUR, DEFAULT_COLOUR, 0};
    short *next = &style->foreground;
    char *rest;
    for (const char *word = strtok_r(text, " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest)) {
        style->is_chosen = true;
        if (attribute_named(word))
            style->attributes |= (uint32_t)attribute_named(word);
        else if (strcasecmp(word, "on") == 0)
            next = &style->background;
        else if (!next)
            return FAIL(error, "'%s' is a colour too many; a background follows 'on'", word);
        else if (parse_colour(word, next, error))
            return -1;
        else
            next = NULL;
    }
    if (!style->is_chosen || next == &style->background)
        return FAIL(error, "a colour is missing; write it as in 'bold white on 24', with no #");
    return 0;
}

static int parse_shades(char *text, struct style *styles, size_t shades, struct error *error)
{
    size_t count = 0;
    for (; text && count < shades; count++)
        if (parse_style(strsep(&text, ","), &styles[count], error))
            return -1;
    if (text && shades == 1)
        return FAIL(error, "this takes one colour, with no commas");
    if (text || (count != 1 && count != shades))
        return FAIL(error, "this takes one colour, or %zu with commas between", shades);
    for (; count < shades; count++)
        styles[count] = styles[0];
    return 0;
}

int palette_choose(struct palette *palette, const char *role, const char *text, struct error *error)
{
    size_t at = 0;
    while (at < COUNT_OF(roles) && strcmp(role, roles[at].name) != 0)
        at++;
    if (at < COUNT_OF(roles)) {
        char *copy = xstrdup(text);
        struct style *styles = &palette->styles[roles[at].first];
        int result = parse_shades(copy, styles, roles[at].shades, error);
        free(copy);
        return result;
    }
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", roles[i].name);
    error_set(error, "[colours] has no such setting (there are %s)", buffer_text(&known));
    buffer_free(&known);
    return -1;
}
