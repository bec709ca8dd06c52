/* The whole screen: header, tabs, the present pane and the footer. */
#ifndef UI_SCREEN_H
#define UI_SCREEN_H

#include "ui/view/view.h"

/* Draws in curses' memory; the terminal changes at the next refresh. */
void screen_draw(struct view *view);

#endif
