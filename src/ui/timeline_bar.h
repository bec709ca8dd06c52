/* The line that shows where in a recording the screen stands. */
#ifndef UI_TIMELINE_BAR_H
#define UI_TIMELINE_BAR_H

#include "ui/view/view.h"

/* Takes its lines off the bottom of the area, if there is a timeline. */
void timeline_bar_draw(struct view *view, struct area *area);
/* The frame that a column of a bar of this width stands for. */
uint64_t timeline_bar_index(const struct timeline *timeline, int column, int width);

#endif
