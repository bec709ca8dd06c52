#include "ui/toolkit/actions.h"

#include <curses.h>

#include "ui/toolkit/terminal.h"
#include "util/alloc.h"

const struct action_spec action_specs[ACTION_COUNT] = {
    [ACTION_RESET] = {{'r'}, "r", "reset", "mark the reset baseline"},
    [ACTION_MARK] = {{'m'}, "m", "mark", "add a named baseline"},
    [ACTION_PREVIOUS_BASELINE] = {{'['}, "[", NULL, "previous baseline"},
    [ACTION_NEXT_BASELINE] = {{']'}, "]", "baseline", "next baseline"},
    [ACTION_SNAPSHOT] = {{'s'}, "s", "snapshot", "save a snapshot file"},
    [ACTION_DOCUMENT] = {{'D'}, "D", "document", "save a report as HTML"},
    [ACTION_LOG] = {{'L'}, "L", "log", "start or stop logging"},
    [ACTION_PAUSE] = {{' '}, "Space", "pause", "pause the display only"},
    [ACTION_SLOWER] = {{'+', '='}, "+", NULL, "longer interval"},
    [ACTION_FASTER] = {{'-'}, "-", NULL, "shorter interval"},
    [ACTION_SAMPLE_FASTER] = {{'f'}, "f", "faster", "sample faster, for bursts"},
    [ACTION_SAMPLE_SLOWER] = {{'F'}, "F", "slower", "sample more slowly"},
    [ACTION_THRESHOLD] = {{'B'}, "B", "threshold", "set what counts as a burst"},
    [ACTION_REASONS] = {{'y'}, "y", "why", "ask the kernel for reasons"},
    [ACTION_FILTER] = {{'/', SPECIAL(KEY_F(4))}, "/", "filter", "filter as you type"},
    [ACTION_SORT_LEFT] = {{'<', SPECIAL(KEY_LEFT)}, "<", NULL, "sort by previous column"},
    [ACTION_SORT_RIGHT] = {{'>', SPECIAL(KEY_RIGHT)}, ">", "sort", "sort by next column"},
    [ACTION_INVERT] = {{'I'}, "I", "invert", "invert the sort"},
    [ACTION_IDLE] = {{'z'}, "z", "idle", "show or hide idle rows"},
    [ACTION_HEAT_MAP] = {{'v'}, "v", "map", "show or hide the heat map"},
    [ACTION_GROUP] = {{'b'}, "b", "group", "devices by driver or type"},
    [ACTION_EXPAND] = {{'e'}, "e", "queues", "every queue in the tree"},
    [ACTION_EPISODES] = {{'E'}, "E", "episodes", "list the episodes of loss"},
    [ACTION_UNITS] = {{'u'}, "u", "units", "bits or bytes a second"},
    [ACTION_WIRE] = {{'w'}, "w", "wire", "show wire rates"},
    [ACTION_EXACT] = {{'x'}, "x", "exact", "exact digits"},
    [ACTION_SAVE_VIEW] = {{'W'}, "W", NULL, "save this view as settings"},
    [ACTION_PANE] = {{0}, "0-9", NULL, "go to that pane"},
    [ACTION_HARDWARE] = {{'H'}, "H", NULL, "the Hardware pane"},
    [ACTION_NEXT_PANE] = {{'\t'}, "Tab", "pane", "next pane"},
    [ACTION_PREVIOUS_PANE] = {{SPECIAL(KEY_BTAB)}, "Shift-Tab", NULL, "previous pane"},
    [ACTION_UP] = {{SPECIAL(KEY_UP), 'k'}, "Up k", NULL, "row up"},
    [ACTION_DOWN] = {{SPECIAL(KEY_DOWN), 'j'}, "Down j", NULL, "row down"},
    [ACTION_PAGE_UP] = {{SPECIAL(KEY_PPAGE)}, "PgUp", NULL, "page up"},
    [ACTION_PAGE_DOWN] = {{SPECIAL(KEY_NPAGE)}, "PgDn", "more", "page down"},
    [ACTION_FIRST] = {{SPECIAL(KEY_HOME), 'g'}, "Home g", NULL, "first row"},
    [ACTION_LAST] = {{SPECIAL(KEY_END), 'G'}, "End G", NULL, "last row"},
    [ACTION_OPEN] = {{'\n', '\r', SPECIAL(KEY_ENTER)}, "Enter", "open", "details of the row"},
    [ACTION_BACK] = {{KEY_ESCAPE}, "Esc", "back", "go back; clear the filter"},
    [ACTION_REDRAW] = {{CONTROL('L')}, "Ctrl-L", NULL, "repaint"},
    [ACTION_PROFILE] = {{'P'}, "P", NULL, "this program's own cost"},
    [ACTION_HELP] = {{'?', 'h', SPECIAL(KEY_F(1))}, "?", "help", "this help"},
    [ACTION_QUIT] = {{'q', SPECIAL(KEY_F(10))}, "q", "quit", "quit"},
    [ACTION_STEP_BACK] = {{','}, ",", NULL, "one frame back"},
    [ACTION_STEP_ON] = {{'.'}, ".", "step", "one frame on"},
    [ACTION_GO_TO] = {{'t'}, "t", "time", "go to a time"},
    [ACTION_NEXT_LOSS] = {{'n'}, "n", "loss", "next loss"},
    [ACTION_PREVIOUS_LOSS] = {{'N'}, "N", NULL, "previous loss"},
    [ACTION_NEXT_BURST] = {{')'}, ")", NULL, "next burst"},
    [ACTION_PREVIOUS_BURST] = {{'('}, "(", NULL, "previous burst"},
    [ACTION_NEXT_MARK] = {{'}'}, "}", NULL, "next mark"},
    [ACTION_PREVIOUS_MARK] = {{'{'}, "{", NULL, "previous mark"},
};

struct action_spec action_on_timeline(enum action action)
{
    static const struct action_spec other[ACTION_COUNT] = {
        [ACTION_PAUSE] = {.label = "play", .help = "play or pause"},
        [ACTION_SLOWER] = {.label = "speed", .help = "play faster"},
        [ACTION_FASTER] = {.help = "play more slowly"},
    };
    struct action_spec spec = action_specs[action];
    if (other[action].help) {
        spec.label = other[action].label;
        spec.help = other[action].help;
    }
    return spec;
}

enum action action_of_key(int key)
{
    if (key >= '0' && key <= '9')
        return ACTION_PANE;
    for (enum action action = ACTION_NONE; key && action < ACTION_COUNT; action++)
        for (size_t i = 0; i < COUNT_OF(action_specs[action].keys); i++)
            if (action_specs[action].keys[i] == key)
                return action;
    return ACTION_NONE;
}

void actions_print(FILE *out)
{
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        const struct action_spec *spec = &action_specs[action];
        fputs(spec->key_name, out);
        for (size_t i = 0; i < COUNT_OF(spec->keys) && spec->keys[i]; i++)
            fprintf(out, "\t%s", keyname(spec->keys[i] & ~SPECIAL(0)));
        fputc('\n', out);
    }
}
