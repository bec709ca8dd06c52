/* The stages that packets pass, with what was lost at each. */
#ifndef UI_PANES_LOSS_PATH_H
#define UI_PANES_LOSS_PATH_H

#include "analysis/loss/finding.h"
#include "ui/view/view.h"

/* Takes the lines that it needs off the top of the area. */
void loss_path_draw(const struct view *view, struct area *area, const struct findings *findings,
                    enum stat_dir dir, bool is_brief);

enum role role_of_finding(const struct finding *finding);
/* It says nothing of any one device, so it never leads what is said of one. */
bool is_host_warning(const struct finding *finding);
/* The worst finding or gap of the device, or with NULL of any. True for a full all-clear. */
bool loss_verdict_draw(const struct view *view, struct pen line, const struct device_state *device);

#endif
