/* What keys do to the timeline of a recording. */
#ifndef UI_TIMELINE_KEYS_H
#define UI_TIMELINE_KEYS_H

#include "ui/view/view.h"

/* False for an action that is not the timeline's, or if there is none. */
bool timeline_act(struct view *view, enum action action);
/* False for a click beside its bar. */
bool timeline_click(struct view *view, int y, int x);
/* Goes to the time that was typed. Returns 0 or -1. */
int timeline_go_to_typed(struct view *view, const char *text, struct error *error);

/* Pauses there. It does nothing without a timeline. */
void timeline_show_frame(struct view *view, uint64_t index);

#endif
