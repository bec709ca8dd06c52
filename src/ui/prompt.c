#include "ui/prompt.h"

#include <curses.h>
#include <limits.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "options/table.h"
#include "ui/panes/registry.h"
#include "ui/timeline_keys.h"
#include "ui/toolkit/terminal.h"
#include "util/text.h"

enum { DELETE = 127 };

static const struct {
    const char *question, *keys;
} wordings[] = {
    [PROMPT_FILTER] = {"Filter: ", "  Enter keeps, Esc clears"},
    [PROMPT_MARK] = {"Name of the new baseline: ", "  Enter marks, Esc cancels"},
    [PROMPT_THRESHOLD] = {"Bursts above (pps, or auto): ", "  Enter sets, Esc cancels"},
    [PROMPT_TIME] = {"Go to: ", "  such as 03:10, +5m or -30s; Esc cancels"},
};

void prompt_for_filter(struct view *view)
{
    view->prompt = (struct prompt){.kind = PROMPT_FILTER};
    text_copy(view->prompt.text, sizeof view->prompt.text,
              filter_text(view->filters[panes[view->pane]->filter]));
}

void prompt_for_mark(struct view *view)
{
    view->prompt = (struct prompt){.kind = PROMPT_MARK};
}

void prompt_for_threshold(struct view *view)
{
    view->prompt = (struct prompt){.kind = PROMPT_THRESHOLD};
}

static void set_threshold(struct view *view)
{
    struct prompt *prompt = &view->prompt;
    if (options_parse_burst(prompt->text[0] ? prompt->text : "auto", &view->burst_threshold,
                            &prompt->fault) == 0)
        input_set_sampling(view->run->input, view->sample, view->burst_threshold);
}

void prompt_for_time(struct view *view)
{
    view->prompt = (struct prompt){.kind = PROMPT_TIME};
}

/* While the text is no filter, the last one that was stays in force. */
static void apply_filter(struct view *view)
{
    struct filter *filter = filter_parse_with(view->prompt.text, &view->run->options->named_filters,
                                              &view->prompt.fault);
    if (filter)
        view_set_filter(view, panes[view->pane]->filter, filter);
}

static struct short_text unused_mark_name(const struct monitor *monitor)
{
    struct short_text name;
    int number = 0;
    do
        name = format_short("mark%d", ++number);
    while (monitor_find_mark(monitor, name.text) != NO_MARK);
    return name;
}

static void make_mark(struct view *view)
{
    const struct monitor *monitor = view->run->pipeline.monitor;
    struct prompt *prompt = &view->prompt;
    struct short_text unused = unused_mark_name(monitor);
    const char *name = prompt->text[0] ? prompt->text : unused.text;
    if (strcmp(name, START_MARK) == 0 || strcmp(name, monitor->marks[0].name) == 0)
        error_set(&prompt->fault, "the baseline '%.31s' cannot be moved", name);
    else if (!monitor_has_room_for_mark(monitor, name))
        error_set(&prompt->fault, "there are %d baselines at most; reuse a name", MAX_MARKS);
    else
        input_mark(view->run->input, name);
    view_catch_up(view);
}

static void erase_character(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && (text[--length] & 0xc0) == 0x80)
        continue;
    text[length] = '\0';
}

static void erase_word(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    while (length > 0 && text[length - 1] != ' ')
        length--;
    text[length] = '\0';
}

static void add_character(struct prompt *prompt, int key)
{
    char bytes[MB_LEN_MAX + 1] = {0};
    size_t size = wcrtomb(bytes, (wchar_t)key, &(mbstate_t){0});
    size_t length = strlen(prompt->text);
    size_t room = prompt->kind == PROMPT_MARK ? MARK_NAME_SIZE : sizeof prompt->text;
    if (size != (size_t)-1 && length + size < room)
        memcpy(prompt->text + length, bytes, size + 1);
}

bool prompt_key(struct view *view, int key)
{
    struct prompt *prompt = &view->prompt;
    enum action action = action_of_key(key);
    if (key == DELETE || key == '\b' || key == SPECIAL(KEY_BACKSPACE))
        erase_character(prompt->text);
    else if (key == CONTROL('W'))
        erase_word(prompt->text);
    else if (key == CONTROL('U') || action == ACTION_BACK)
        prompt->text[0] = '\0';
    else if (key < SPECIAL(0) && iswprint((wint_t)key))
        add_character(prompt, key);
    else if (action != ACTION_OPEN)
        return action < ACTION_UP || action > ACTION_LAST;

    prompt->fault.text[0] = '\0';
    if (prompt->kind == PROMPT_FILTER)
        apply_filter(view);
    else if (action == ACTION_OPEN && prompt->kind == PROMPT_THRESHOLD)
        set_threshold(view);
    else if (action == ACTION_OPEN && prompt->kind == PROMPT_MARK)
        make_mark(view);
    else if (action == ACTION_OPEN)
        (void)timeline_go_to_typed(view, prompt->text, &prompt->fault);
    if (action == ACTION_BACK || (action == ACTION_OPEN && !prompt->fault.text[0]))
        prompt->kind = PROMPT_NONE;
    return true;
}

void prompt_draw(const struct view *view, struct pen line, struct pen above)
{
    const struct prompt *prompt = &view->prompt;
    if (prompt->fault.text[0])
        pen_printf(&above, ROLE_BAD, " %s ", prompt->fault.text);
    pen_put(&line, ROLE_ACCENT, wordings[prompt->kind].question);
    struct pen text = line;
    text.end--;
    pen_put_name(&text, ROLE_STRONG, prompt->text);
    line.x = text.x;
    pen_put(&line, ROLE_CURSOR, " ");
    pen_put_right(&line, ROLE_DIM, wordings[prompt->kind].keys);
}
