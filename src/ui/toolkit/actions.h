/* What keys do. One table serves dispatch, the help pane and the footer. */
#ifndef UI_TOOLKIT_ACTIONS_H
#define UI_TOOLKIT_ACTIONS_H

#include <stdio.h>

enum action {
    ACTION_NONE,
    ACTION_RESET,
    ACTION_MARK,
    ACTION_PREVIOUS_BASELINE,
    ACTION_NEXT_BASELINE,
    ACTION_SNAPSHOT,
    ACTION_DOCUMENT,
    ACTION_LOG,
    ACTION_PAUSE,
    ACTION_SLOWER,
    ACTION_FASTER,
    ACTION_SAMPLE_FASTER,
    ACTION_SAMPLE_SLOWER,
    ACTION_THRESHOLD,
    ACTION_REASONS,
    ACTION_FILTER,
    ACTION_SORT_LEFT,
    ACTION_SORT_RIGHT,
    ACTION_INVERT,
    ACTION_IDLE,
    ACTION_HEAT_MAP,
    ACTION_GROUP,
    ACTION_EXPAND,
    ACTION_EPISODES,
    ACTION_UNITS,
    ACTION_WIRE,
    ACTION_EXACT,
    ACTION_SAVE_VIEW,
    ACTION_PANE, /* its argument is the pane's number */
    ACTION_HARDWARE,
    ACTION_NEXT_PANE,
    ACTION_PREVIOUS_PANE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_OPEN,
    ACTION_BACK,
    ACTION_REDRAW,
    ACTION_PROFILE,
    ACTION_HELP,
    ACTION_QUIT,
    ACTION_STEP_BACK, /* this and those after it are for the timeline of a recording */
    ACTION_STEP_ON,
    ACTION_GO_TO,
    ACTION_NEXT_LOSS,
    ACTION_PREVIOUS_LOSS,
    ACTION_NEXT_BURST,
    ACTION_PREVIOUS_BURST,
    ACTION_NEXT_MARK,
    ACTION_PREVIOUS_MARK,
    ACTION_COUNT,
};

struct action_spec {
    int keys[3];
    const char *key_name;
    const char *label; /* for the footer */
    const char *help;
};

extern const struct action_spec action_specs[ACTION_COUNT];

/* As a timeline has it, where a few keys mean something else. */
struct action_spec action_on_timeline(enum action action);
enum action action_of_key(int key);

/* Not for users: the tests hold the manual page to what this prints. */
#define KEY_TABLE_FLAG "--key-table"

/* A line for each action: its keys as help names them, then each as curses does, parted by tabs. */
void actions_print(FILE *out);

#endif
