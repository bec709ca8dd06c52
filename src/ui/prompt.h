/* The line at the bottom where a filter, a name, a number or a time is typed. */
#ifndef UI_PROMPT_H
#define UI_PROMPT_H

#include "ui/view/view.h"

void prompt_for_filter(struct view *view);
void prompt_for_mark(struct view *view);
void prompt_for_time(struct view *view);
void prompt_for_threshold(struct view *view);
/* False for a key that is not the prompt's, such as an arrow. */
bool prompt_key(struct view *view, int key);
/* A fault in the text is shown on the line above. */
void prompt_draw(const struct view *view, struct pen line, struct pen above);

#endif
