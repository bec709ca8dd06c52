#include "ui/panes/registry.h"

const struct pane *const panes[PANE_COUNT] = {
    [PANE_OVERVIEW] = &overview_pane, [PANE_COUNTERS] = &counters_pane,
    [PANE_QUEUES] = &queues_pane,     [PANE_HISTOGRAMS] = &histograms_pane,
    [PANE_LOSS] = &loss_pane,         [PANE_CPUS] = &cpus_pane,
    [PANE_DEVICES] = &devices_pane,   [PANE_EVENTS] = &events_pane,
    [PANE_SPANS] = &spans_pane,       [PANE_BURSTS] = &bursts_pane,
    [PANE_PROFILE] = &profile_pane,   [PANE_DETAILS] = &details_pane,
    [PANE_HARDWARE] = &hardware_pane, [PANE_HELP] = &help_pane,
};

bool pane_has_tab(const struct view *view, enum pane_id id)
{
    return !panes[id]->applies || id == view->pane || panes[id]->applies(view);
}
