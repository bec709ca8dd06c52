/* Graphs of one stat, with their axes. */
#ifndef UI_CHART_H
#define UI_CHART_H

#include "ui/view.h"

void chart_history(const struct view *view, struct area area, const struct row *row);
void chart_sparkline(const struct view *view, struct pen pen, const struct row *row);
/* How the samples since the baseline are spread over rates, with their percentiles. */
void chart_rate_histogram(const struct view *view, struct area area, const struct row *row);

#endif
