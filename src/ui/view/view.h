/* What the user has chosen to see, and how. */
#ifndef UI_VIEW_VIEW_H
#define UI_VIEW_VIEW_H

#include "analysis/loss/verdict.h"
#include "run/run.h"
#include "ui/toolkit/canvas.h"
#include "ui/toolkit/table.h"
#include "ui/view/episode_scan.h"
#include "ui/view/figures.h"

enum pane_id {
    PANE_OVERVIEW,
    PANE_COUNTERS,
    PANE_QUEUES,
    PANE_HISTOGRAMS,
    PANE_LOSS,
    PANE_CPUS,
    PANE_DEVICES,
    PANE_EVENTS,
    PANE_SPANS,
    PANE_BURSTS,
    PANE_HARDWARE,
    PANE_DETAILS, /* this and those after it lie over another pane, and have no tab */
    PANE_PROFILE,
    PANE_HELP,
    PANE_COUNT,
};

enum filter_slot {
    FILTER_STATS,
    FILTER_DEVICES,
    FILTER_EVENTS,
    FILTER_SPANS,
    FILTER_BURSTS,
    FILTER_PROFILE,
    FILTER_SLOTS
};

enum { PROMPT_SIZE = 1024, MAX_HOTSPOTS = 32 };

struct prompt {
    enum { PROMPT_NONE, PROMPT_FILTER, PROMPT_MARK, PROMPT_THRESHOLD, PROMPT_TIME } kind;
    char text[PROMPT_SIZE];
    struct error fault; /* empty while the text is good */
};

/* Shown in place of the footer for a while. */
struct notice {
    struct error message;
    enum role role;
    int64_t until; /* 0 for none */
};

/* A place on the screen that acts when clicked. */
struct hotspot {
    struct pen place;
    enum action action;
    int argument;
};

enum { MAX_FOLDS = 64 };

/* Whether a namespace's row hides its links. */
struct fold {
    uint64_t key;
    bool is_folded;
};

struct view {
    struct run *run;
    struct canvas canvas;
    struct theme theme;
    struct units units;
    bool show_idle, wire, quitting;
    int64_t interval;
    int64_t sample; /* 0 for once an interval */
    double burst_threshold;

    struct monitor *paused; /* a still copy, or NULL */
    struct episodes paused_episodes;
    struct episode_scan scan;
    struct baseline_view from;
    uint64_t monitors_seen, marks_seen, events_seen;
    struct tree_cache *tree;
    struct loss_cache *losses;
    uint32_t device_id;
    const struct device_state *device; /* NULL if there is none */

    enum pane_id pane, covered_pane;
    struct table tables[PANE_COUNT];
    struct filter *filters[FILTER_SLOTS];
    bool flips_heat_map[PANE_COUNT]; /* from what suits the number of rows */
    enum tree_grouping grouping;
    bool every_queue;
    bool loss_in_full;           /* the findings have the whole pane */
    bool shows_episodes;         /* in their place */
    uint64_t episode_position;   /* of the one under the cursor, when last drawn */
    uint32_t device_of_tree_row; /* under the cursor, when the tree was last drawn */
    enum pane_id pane_of_tree_row;
    struct fold fold_of_tree_row; /* its key is 0 unless that row is a namespace */
    struct fold folds[MAX_FOLDS]; /* the latest first */
    uint64_t details_key;
    int help_top;

    struct prompt prompt;
    struct notice notice;
    struct hotspot hotspots[MAX_HOTSPOTS];
    size_t hotspot_count;
    struct pen timeline_bar; /* where it was last drawn */
};

void view_free(struct view *view);

/* Must follow every change to the monitor, or to which one is shown. */
void view_catch_up(struct view *view);
void view_select_device(struct view *view, uint32_t id);
/* Whether the input has any of these abilities. */
bool view_input_has(const struct view *view, unsigned abilities);
/* True from a mark until the next reading, when nothing can be said to be idle. */
bool view_awaits_reading(const struct view *view);
/* False for saved dumps that cannot give any. */
bool view_has_rates(const struct view *view);
struct action_spec view_action(const struct view *view, enum action action);
bool view_allows(const struct view *view, enum action action);
/* Says why a key that is not allowed does nothing. */
void view_refuse(struct view *view, enum action action);
/* What holds the stats of the selected device's namespace; or NULL. */
const struct device_state *view_namespace(const struct view *view);
size_t view_device_count(const struct view *view);
/* Lets columns shrink again, after a change to what they hold or to the window. */
void view_forget_widths(struct view *view);
/* Takes over the filter, which may be NULL. */
void view_set_filter(struct view *view, enum filter_slot slot, struct filter *filter);
void view_notify(struct view *view, enum role role, const char *format, ...) PRINTF_LIKE(3);
enum role role_of_event(const struct event *event);

#endif
