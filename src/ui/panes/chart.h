/* Graphs of one stat, with their axes. */
#ifndef UI_PANES_CHART_H
#define UI_PANES_CHART_H

#include "ui/view/view.h"

enum { CHART_AXIS_WIDTH = 6 };

/* The stretches of time that so many columns stand for. */
struct time_columns chart_columns(const struct view *view, size_t count);
/* The line below them, with the row's unit under the axis of values. */
void chart_time_axis(const struct view *view, struct pen time_axis, const struct row *row,
                     size_t count);

void chart_history(const struct view *view, struct area area, const struct row *row);
void chart_sparkline(const struct view *view, struct pen pen, const struct row *row);
/* How the samples since the baseline are spread over rates, with their percentiles. */
void chart_rate_histogram(const struct view *view, struct area area, const struct row *row);

#endif
