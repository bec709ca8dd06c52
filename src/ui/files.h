/* The files that keys write. */
#ifndef UI_FILES_H
#define UI_FILES_H

#include "ui/view/view.h"

/* Every stat and event, whatever the filter, as seen from the baseline on display. */
void files_save_snapshot(struct view *view);
void files_toggle_logging(struct view *view);

#endif
