/* A heat map of rate over time: each column shows how the samples of its interval were spread. */
#ifndef UI_PANES_RATE_MAP_H
#define UI_PANES_RATE_MAP_H

#include "ui/view/view.h"

void rate_map_draw(const struct view *view, struct area area, const struct row *row);

#endif
