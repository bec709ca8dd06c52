/* A table's columns as a settings file names them. */
#ifndef UI_COLUMN_NAMES_H
#define UI_COLUMN_NAMES_H

#include "ui/panes/pane.h"

/* These return 0 or -1. This takes "name, rate, delta", or "-value, -trend" for all but those. */
int columns_parse_choice(const struct pane *pane, const char *text, struct table *table,
                         struct error *error);
/* "drops", "name:desc". */
int columns_parse_sort(const struct pane *pane, const char *text, struct table *table,
                       struct error *error);
struct short_text columns_format_sort(const struct pane *pane, const struct table *table);

#endif
