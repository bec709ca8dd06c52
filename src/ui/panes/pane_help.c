/* The keys, the filter language and the signs used in figures. */
#include "ui/panes/pane.h"
#include "util/alloc.h"

enum { KEY_WIDTH = 10, ENTRY_WIDTH = 38, MOST_COLUMNS = 3, EXAMPLE_WIDTH = 24 };

static const struct {
    const char *example, *meaning;
} notes[] = {
    {"", ""},
    {"Filters", "words that must all match, ignoring case"},
    {"  drop  rx_*  /^tx.*s$/", "in the name: text, a glob, a regular expression"},
    {"  !xdp  \"pkts rx\"", "not this; text with blanks or signs"},
    {"  dev:eth0  queue:0-3", "also netns, source, name, dir, trouble, kind,"},
    {"", "unit, cpu and priority"},
    {"  is:NAME", "a filter named in the settings file"},
    {"  rate>1k  delta>0", "also value and peak; byte counters are in bytes"},
    {"", ""},
    {"Figures", "DELTA, PEAK and totals are since the baseline"},
    {"  -", "absent, which is not zero"},
    {"  >=", "at least: it was reset, or out of view for a time"},
    {"  ~", "an estimate"},
    {"", ""},
    {"Mouse", "click tabs, headings and rows; the wheel scrolls"},
};

/* The timeline's keys come last, and are listed only where there is one. */
static int end_of_keys(const struct view *view)
{
    return view_input_has(view, CAN_SEEK) ? ACTION_COUNT : ACTION_STEP_BACK;
}

static void draw_keys(const struct view *view, struct pen line, int first, int per_column)
{
    for (int action = first + 1; action < end_of_keys(view); action += per_column) {
        struct pen entry = pen_take(&line, ENTRY_WIDTH);
        struct pen key = pen_take(&entry, KEY_WIDTH);
        bool applies = view_allows(view, (enum action)action);
        pen_put(&key, applies ? ROLE_ACCENT : ROLE_DIM, action_specs[action].key_name);
        pen_put(&entry, applies ? ROLE_PLAIN : ROLE_DIM,
                view_action(view, (enum action)action).help);
    }
}

static void draw(struct view *view, struct area area)
{
    struct box box = draw_box(area, ROLE_ACCENT, "Help");
    box_caption(&box.top, ROLE_DIM, "nicstat-tui " VERSION);
    int columns = box.inside.width / ENTRY_WIDTH;
    columns = columns < MOST_COLUMNS ? columns : MOST_COLUMNS;
    int key_lines = (end_of_keys(view) - 1 + columns - 1) / columns;
    int last_top = key_lines + (int)COUNT_OF(notes) - box.inside.height;
    if (view->help_top > last_top)
        view->help_top = last_top;
    if (view->help_top < 0)
        view->help_top = 0;
    if (view->help_top < last_top)
        box_caption(&box.bottom, ROLE_ACCENT, "more below");

    for (int i = 0; i < key_lines; i++)
        draw_keys(view, area_line(box.inside, i - view->help_top), i, key_lines);
    for (int i = 0; i < (int)COUNT_OF(notes); i++) {
        struct pen line = area_line(box.inside, key_lines + i - view->help_top);
        struct pen example = pen_take(&line, EXAMPLE_WIDTH);
        pen_put(&example, notes[i].example[0] == ' ' ? ROLE_ACCENT : ROLE_STRONG, notes[i].example);
        pen_put(&line, ROLE_PLAIN, notes[i].meaning);
    }
}

const struct pane help_pane = {
    .title = "Help",
    .footer = {ACTION_BACK, ACTION_PAGE_DOWN},
    .draw = draw,
};
