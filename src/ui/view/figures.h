/* Figures in the units that the user has chosen. What is absent is a dash, never 0. */
#ifndef UI_VIEW_FIGURES_H
#define UI_VIEW_FIGURES_H

#include "query/row.h"
#include "ui/toolkit/theme.h"
#include "util/format.h"

struct units {
    const struct glyphs *glyphs;
    bool bytes; /* for rates; otherwise bits */
    bool exact;
};

/* What a rate of this unit is multiplied by to be shown, and then what it is called. */
double units_scale(const struct units *units, enum stat_unit unit);
const char *units_rate_name(const struct units *units, enum stat_unit unit);

struct short_text figure_rate(const struct units *units, double per_second, enum stat_unit unit);
struct short_text figure_delta(const struct units *units, const struct stat_value *value,
                               enum stat_unit unit);
/* The delta shared out evenly, with a decimal while that is small. */
struct short_text figure_mean(const struct units *units, const struct stat_value *value,
                              size_t among, enum stat_unit unit);
struct short_text figure_of_row(const struct units *units, const struct row *row,
                                enum row_measure measure);
/* An estimate starts with a tilde. */
struct short_text figure_wire(const struct units *units, struct wire_figure wire);
struct short_text figure_percent(double fraction);
/* "10 Gb/s", "2.5 Gb/s". */
struct short_text figure_speed(const struct device_details *details);

#endif
