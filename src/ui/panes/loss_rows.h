/* The rows of the Loss pane: findings and gaps in the order that they matter, each explained. */
#ifndef UI_PANES_LOSS_ROWS_H
#define UI_PANES_LOSS_ROWS_H

#include "ui/view/view.h"

/* Draws the table, and below it the explanation of the row under the cursor. */
void loss_rows_draw(struct view *view, const struct verdict *verdict, struct area area);

#endif
