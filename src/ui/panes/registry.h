/* The list of panes. */
#ifndef UI_PANES_REGISTRY_H
#define UI_PANES_REGISTRY_H

#include "ui/panes/pane.h"

extern const struct pane *const panes[PANE_COUNT];

bool pane_has_tab(const struct view *view, enum pane_id id);

#endif
