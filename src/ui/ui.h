/* The screen. */
#ifndef UI_UI_H
#define UI_UI_H

#include "ui/view/view.h"

/* The main loop with a screen. Returns 0, or -1 if the terminal cannot be used. */
int ui_loop(struct run *run, struct error *error);
/* The view that the options and settings ask for. Needs curses; view_free() must follow. */
void ui_init_view(struct view *view, struct run *run);

#endif
