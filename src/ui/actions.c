#include "ui/actions.h"

#include <curses.h>

#include "ui/terminal.h"
#include "util/alloc.h"

const struct action_spec action_specs[ACTION_COUNT] = {
    [ACTION_RESET] = {{'r'}, "r", "reset", "mark the reset baseline", true},
    [ACTION_MARK] = {{'m'}, "m", "mark", "add a named baseline", true},
    [ACTION_PREVIOUS_BASELINE] = {{'['}, "[", NULL, "previous baseline", false},
    [ACTION_NEXT_BASELINE] = {{']'}, "]", "baseline", "next baseline", false},
    [ACTION_SNAPSHOT] = {{'s'}, "s", "snapshot", "save a snapshot file", false},
    [ACTION_LOG] = {{'L'}, "L", "log", "start or stop logging", true},
    [ACTION_PAUSE] = {{' '}, "Space", "pause", "pause the display only", true},
    [ACTION_SLOWER] = {{'+', '='}, "+", NULL, "longer interval", true},
    [ACTION_FASTER] = {{'-'}, "-", NULL, "shorter interval", true},
    [ACTION_FILTER] = {{'/', SPECIAL(KEY_F(4))}, "/", "filter", "filter as you type", false},
    [ACTION_SORT_LEFT] = {{'<', SPECIAL(KEY_LEFT)}, "<", NULL, "sort by previous column", false},
    [ACTION_SORT_RIGHT] = {{'>', SPECIAL(KEY_RIGHT)}, ">", "sort", "sort by next column", false},
    [ACTION_INVERT] = {{'I'}, "I", "invert", "invert the sort", false},
    [ACTION_IDLE] = {{'z'}, "z", "idle", "show or hide idle rows", false},
    [ACTION_HEAT_MAP] = {{'v'}, "v", "map", "show or hide the heat map", false},
    [ACTION_GROUP] = {{'b'}, "b", "group", "devices by driver or type", false},
    [ACTION_EXPAND] = {{'e'}, "e", "queues", "every queue in the tree", false},
    [ACTION_UNITS] = {{'u'}, "u", "units", "bits or bytes a second", false},
    [ACTION_WIRE] = {{'w'}, "w", "wire", "show wire rates", false},
    [ACTION_EXACT] = {{'x'}, "x", "exact", "exact digits", false},
    [ACTION_PANE] = {{0}, "1-9", NULL, "go to that pane", false},
    [ACTION_NEXT_PANE] = {{'\t'}, "Tab", "pane", "next pane", false},
    [ACTION_PREVIOUS_PANE] = {{SPECIAL(KEY_BTAB)}, "Shift-Tab", NULL, "previous pane", false},
    [ACTION_UP] = {{SPECIAL(KEY_UP), 'k'}, "Up k", NULL, "row up", false},
    [ACTION_DOWN] = {{SPECIAL(KEY_DOWN), 'j'}, "Down j", NULL, "row down", false},
    [ACTION_PAGE_UP] = {{SPECIAL(KEY_PPAGE)}, "PgUp", NULL, "page up", false},
    [ACTION_PAGE_DOWN] = {{SPECIAL(KEY_NPAGE)}, "PgDn", "more", "page down", false},
    [ACTION_FIRST] = {{SPECIAL(KEY_HOME), 'g'}, "Home g", NULL, "first row", false},
    [ACTION_LAST] = {{SPECIAL(KEY_END), 'G'}, "End G", NULL, "last row", false},
    [ACTION_OPEN] =
        {{'\n', '\r', SPECIAL(KEY_ENTER)}, "Enter", "open", "details of the row", false},
    [ACTION_BACK] = {{KEY_ESCAPE}, "Esc", "back", "go back; clear the filter", false},
    [ACTION_REDRAW] = {{CONTROL('L')}, "Ctrl-L", NULL, "repaint", false},
    [ACTION_HELP] = {{'?', 'h', SPECIAL(KEY_F(1))}, "?", "help", "this help", false},
    [ACTION_QUIT] = {{'q', SPECIAL(KEY_F(10))}, "q", "quit", "quit", false},
};

enum action action_of_key(int key)
{
    if (key >= '1' && key <= '9')
        return ACTION_PANE;
    for (enum action action = ACTION_NONE; key && action < ACTION_COUNT; action++)
        for (size_t i = 0; i < COUNT_OF(action_specs[action].keys); i++)
            if (action_specs[action].keys[i] == key)
                return action;
    return ACTION_NONE;
}
