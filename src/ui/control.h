/* Turns keys and clicks into changes of the view. */
#ifndef UI_CONTROL_H
#define UI_CONTROL_H

#include "ui/toolkit/terminal.h"
#include "ui/view/view.h"

/* The view must have been drawn since the last event, as tables go by what they showed. */
void control_take_event(struct view *view, const struct key_event *event);

#endif
