/* The files that keys write. */
#ifndef UI_FILES_H
#define UI_FILES_H

#include "ui/view/view.h"

/* The screen stands still meanwhile. */
#define LONGEST_FILE_WAIT SECOND

/* Every stat and event, whatever the filter, as seen from the baseline on display. */
void files_save_snapshot(struct view *view);
/* As HTML: from the baseline on display until now, or all of a recording that is in a file. */
void files_save_document(struct view *view);
/* Makes nicstat-NAME-TIME with that extension, and tells the user. */
void files_save_as(struct view *view, const char *name, const char *extension, const char *text);
void files_toggle_logging(struct view *view);

#endif
