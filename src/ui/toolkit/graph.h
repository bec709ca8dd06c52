/* Graphs of plain numbers. Fractions run from 0 to 1, and NAN draws nothing. */
#ifndef UI_TOOLKIT_GRAPH_H
#define UI_TOOLKIT_GRAPH_H

#include "ui/toolkit/draw.h"

int graph_samples_per_column(const struct theme *theme);

/* `role` must be one that has shades. There is a fraction for each sample that the area holds. */
void graph_area(struct area area, enum role role, const float *fractions);
/* One upright bar that fills the area's width. */
void graph_column(struct area area, enum role role, double fraction);
/* One fraction for each column of the pen. */
void graph_sparkline(struct pen pen, enum role role, const float *fractions);
void graph_bar(struct pen pen, enum role role, double fraction);

/* A round number at or above this one, for the top of an axis. */
double graph_round_up(double value);

#endif
