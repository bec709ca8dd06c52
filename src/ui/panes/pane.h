/* Panes draw the view. They never read a source and never see a key. */
#ifndef UI_PANES_PANE_H
#define UI_PANES_PANE_H

#include "ui/toolkit/heat_map.h"
#include "ui/view/view.h"

#define AWAITING_READING "Waiting for the next reading."

struct pane {
    const char *title;
    int number;  /* its key, with 10 for 0; 0 for none */
    char letter; /* its key instead, if its number is past those */
    bool needs_device;
    bool has_table;
    const struct column *columns; /* optional: those that settings may choose among */
    size_t column_count;
    enum filter_slot filter;
    enum action footer[10];                   /* most useful first */
    bool (*applies)(const struct view *view); /* optional: false leaves it out of the tabs */
    void (*draw)(struct view *view, struct area area);
};

extern const struct pane overview_pane, counters_pane, queues_pane, histograms_pane, loss_pane,
    cpus_pane, devices_pane, events_pane, spans_pane, bursts_pane, hardware_pane, details_pane,
    profile_pane, help_pane;

void counters_set_order(struct view *view, struct sort_order order);
void devices_sort_by_name(struct view *view);
/* Puts the Loss pane on the worst loss, and on its device unless the user has chosen one. */
void loss_lead_to_worst(struct view *view);
/* Folds or opens the namespace under the cursor. */
void devices_toggle_fold(struct view *view);

/* A row's name and figures stand out when it is trouble that has happened. */
enum role role_of_row(const struct row *row);
enum role role_of_state(const struct device_state *device);

/*
 * Takes lines off the bottom of the area to say which of the device's sources are failing, or
 * have a caveat. `state` may be NULL.
 */
void pane_source_notes(const struct view *view, struct area *area,
                       const struct device_state *state);
/* The same for those that its driver or the kernel lacks, which is usual and takes one line. */
void pane_unsupported_note(struct area *area, const struct device_state *state);

/* Takes a line in the same way if the device's counters move in steps. */
void pane_refresh_note(const struct view *view, struct area *area);

/* A map is shown for more than a table can take in at a glance, unless the user has said not. */
bool pane_wants_heat_map(const struct view *view, const struct heat_band *bands, size_t count);

#endif
