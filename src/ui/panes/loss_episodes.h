/* The Loss pane's list of episodes, of every device. */
#ifndef UI_PANES_LOSS_EPISODES_H
#define UI_PANES_LOSS_EPISODES_H

#include "ui/view/view.h"

/* The list, with the whole pane to itself. */
void loss_episodes_draw(struct view *view, struct area area);
/* Says on the box how many there are. In a tall one, the latest also take its bottom lines. */
void loss_episodes_draw_brief(const struct view *view, struct box *box);

#endif
