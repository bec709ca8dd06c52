/* The screen. */
#ifndef UI_UI_H
#define UI_UI_H

#include "run/run.h"

/* The main loop with a screen. Returns 0, or -1 if the terminal cannot be used. */
int ui_loop(struct run *run, struct error *error);

#endif
