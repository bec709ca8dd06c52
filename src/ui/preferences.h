/* The view as a settings file holds it. */
#ifndef UI_PREFERENCES_H
#define UI_PREFERENCES_H

#include "ui/view/view.h"

/* Checks what the file says of the screen, its columns and its colours. Returns 0 or -1. */
int preferences_check(const struct options *options, struct error *error);
/* Applies all that no flag overrides, and starts the theme. */
void preferences_apply(struct view *view);
/* Writes the view to the file, and says how that went. */
void preferences_save(struct view *view);

/* Only the colours, for a screen that has no panes. */
void preferences_apply_theme(struct theme *theme, const struct options *options);

#endif
