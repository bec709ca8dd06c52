/* The boxes under the Overview's graphs. */
#ifndef UI_PANES_OVERVIEW_BOXES_H
#define UI_PANES_OVERVIEW_BOXES_H

#include "ui/view/view.h"

/* `is_clear` is what loss_verdict_draw() says of the device. */
void overview_trouble(const struct view *view, struct area area, bool is_clear);
void overview_device(const struct view *view, struct area area);
void overview_events(const struct view *view, struct area area);

#endif
