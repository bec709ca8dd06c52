#include "ui/toolkit/graph.h"

#include <math.h>

#include "util/alloc.h"

enum { DOTS_PER_CELL = 4 };

int graph_samples_per_column(const struct theme *theme)
{
    return theme->glyphs->unicode ? 2 : 1;
}

/* Anything above zero shows, however small. */
static int steps_of(double fraction, int steps)
{
    if (!(fraction > 0))
        return 0;
    return (int)fmax(1, round(fmin(fraction, 1) * steps));
}

static int part_in_cell(int filled, int cell, int steps_per_cell)
{
    int part = filled - cell * steps_per_cell;
    if (part > steps_per_cell)
        return steps_per_cell;
    return part < 0 ? 0 : part;
}

static enum role shade(enum role role, int cell, int height)
{
    return (enum role)((int)role + cell * GRAPH_SHADES / height);
}

static void put_braille(struct pen *pen, enum role role, int left_dots, int right_dots)
{
    static const unsigned left[] = {0, 0x40, 0x44, 0x46, 0x47};
    static const unsigned right[] = {0, 0x80, 0xa0, 0xb0, 0xb8};
    unsigned dots = left[left_dots] | right[right_dots];
    /* U+2800 plus the dots, in UTF-8. */
    const char glyph[] = {'\xe2', (char)(0xa0 | dots >> 6), (char)(0x80 | (dots & 0x3f)), '\0'};
    if (dots)
        pen_put_whole(pen, role, glyph);
}

static void draw_braille_column(struct area area, enum role role, const float *pair)
{
    int left = steps_of(pair[0], area.height * DOTS_PER_CELL);
    int right = steps_of(pair[1], area.height * DOTS_PER_CELL);
    for (int cell = 0; cell < area.height; cell++) {
        if (cell > 0 && cell * DOTS_PER_CELL >= left && cell * DOTS_PER_CELL >= right)
            break;
        struct pen pen = area_line(area, area.height - 1 - cell);
        /* A faint floor tells a measured zero from no measurement. */
        if (cell == 0 && !left && !right)
            put_braille(&pen, ROLE_FRAME, !isnan(pair[0]), !isnan(pair[1]));
        else
            put_braille(&pen, shade(role, cell, area.height),
                        part_in_cell(left, cell, DOTS_PER_CELL),
                        part_in_cell(right, cell, DOTS_PER_CELL));
    }
}

void graph_column(struct area area, enum role role, double fraction)
{
    int filled = steps_of(fraction, area.height * EIGHTHS);
    for (int cell = 0; cell * EIGHTHS < filled; cell++) {
        struct pen pen = area_line(area, area.height - 1 - cell);
        pen_fill(&pen, shade(role, cell, area.height),
                 area.theme->glyphs->rising[part_in_cell(filled, cell, EIGHTHS)]);
    }
}

void graph_area(struct area area, enum role role, const float *fractions)
{
    for (; area.width > 0; fractions += graph_samples_per_column(area.theme)) {
        struct area column = area_take_left(&area, 1);
        if (area.theme->glyphs->unicode)
            draw_braille_column(column, role, fractions);
        else
            graph_column(column, role, *fractions);
    }
}

void graph_sparkline(struct pen pen, enum role role, const float *fractions)
{
    /* The top of each cell stays free, so that neighbouring rows do not merge. */
    while (
        pen_put_whole(&pen, role, pen.theme->glyphs->rising[steps_of(*fractions, EIGHTHS - 2)]) &&
        pen_room(&pen) > 0)
        fractions++;
}

void graph_bar(struct pen pen, enum role role, double fraction)
{
    if (isnan(fraction))
        return;
    int filled = steps_of(fraction, pen_room(&pen) * EIGHTHS);
    for (int cell = 0; cell * EIGHTHS < filled; cell++)
        pen_put_whole(&pen, role, pen.theme->glyphs->widening[part_in_cell(filled, cell, EIGHTHS)]);
    pen_fill(&pen, ROLE_FRAME, pen.theme->glyphs->track);
}

double graph_round_up(double value)
{
    static const double steps[] = {1, 1.2, 1.6, 2, 3, 4, 5, 6, 8};
    if (!(value > 0))
        return 10;
    double power = pow(10, floor(log10(value)));
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i] * power >= value)
            return steps[i] * power;
    return 10 * power;
}
