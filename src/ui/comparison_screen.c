#include "ui/comparison_screen.h"

#include <poll.h>
#include <string.h>

#include "output/compare/comparison_formats.h"
#include "ui/files.h"
#include "ui/preferences.h"
#include "ui/toolkit/terminal.h"
#include "util/alloc.h"
#include "util/signals.h"

enum { WHEEL_ROWS = 3, SIDE_STEP = 16, UNREADY_WAIT_MS = 100 };

struct page {
    struct view view; /* for its theme and its notice */
    const struct comparison *comparison;
    struct buffer text;
    int line_count, longest, top, left;
};

static void compose(struct page *page)
{
    buffer_clear(&page->text);
    comparison_write(&page->text, page->comparison, &text_format, page->view.show_idle);
    page->line_count = page->longest = 0;
    for (char *at = page->text.data, *end; (end = strchr(at, '\n')); at = end + 1) {
        *end = '\0';
        page->line_count++;
        page->longest = end - at > page->longest ? (int)(end - at) : page->longest;
    }
}

static enum role role_of_line(const char *line)
{
    static const struct {
        const char *start;
        enum role role;
    } roles[] = {
        {"# ", ROLE_ACCENT},   {"better", ROLE_GOOD},  {"worse", ROLE_BAD},
        {"unsure", ROLE_WARN}, {"same:", ROLE_STRONG}, {"intended", ROLE_DIM},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strncmp(line, roles[i].start, strlen(roles[i].start)) == 0)
            return roles[i].role;
    return ROLE_PLAIN;
}

static int within(int value, int most)
{
    value = value < most ? value : most;
    return value > 0 ? value : 0;
}

static void draw(struct page *page)
{
    struct view *view = &page->view;
    canvas_clear(&view->canvas);
    struct area area = {&view->theme, 0, 0, view->canvas.height, view->canvas.width};
    struct pen footer = area_line(area_take_bottom(&area, 1), 0);
    page->top = within(page->top, page->line_count - area.height);
    page->left = within(page->left, page->longest - area.width);
    const char *line = page->text.data;
    for (int i = 0; i < page->line_count; i++, line += strlen(line) + 1) {
        struct pen pen = area_line(area, i - page->top);
        enum role role = role_of_line(line);
        if (i >= page->top && i < page->top + area.height)
            pen_put(&pen, role,
                    line + (role == ROLE_ACCENT ? 2 : strnlen(line, (size_t)page->left)));
    }
    if (page->line_count > page->top + area.height)
        pen_put_right(&footer, ROLE_WARN, " more below");
    if (view->notice.until)
        pen_put(&footer, view->notice.role, view->notice.message.text);
    else
        pen_put(&footer, ROLE_DIM, "Arrows scroll  z all stats  D save as HTML  q quit");
    canvas_show(&view->canvas);
}

static void save(struct page *page)
{
    struct buffer text = {0};
    comparison_write(&text, page->comparison, &html_format, page->view.show_idle);
    files_save_as(&page->view, "comparison", ".html", buffer_text(&text));
    buffer_free(&text);
}

static void take_event(struct page *page, const struct key_event *event)
{
    int height = page->view.canvas.height - 2;
    const int lines[ACTION_COUNT] = {
        [ACTION_UP] = -1,
        [ACTION_DOWN] = 1,
        [ACTION_PAGE_UP] = -height,
        [ACTION_PAGE_DOWN] = height,
        [ACTION_PAUSE] = height,
        [ACTION_FIRST] = -page->line_count,
        [ACTION_LAST] = page->line_count,
    };
    enum action action = event->type == KEY_PRESS ? action_of_key(event->key) : ACTION_NONE;
    page->view.notice.until = 0;
    page->view.quitting |= action == ACTION_QUIT;
    page->top += event->type == MOUSE_WHEEL ? event->turn * WHEEL_ROWS : lines[action];
    page->left += SIDE_STEP * ((action == ACTION_SORT_RIGHT) - (action == ACTION_SORT_LEFT));
    if (action == ACTION_IDLE) {
        page->view.show_idle = !page->view.show_idle;
        compose(page);
    }
    if (action == ACTION_DOCUMENT)
        save(page);
    if (action == ACTION_REDRAW)
        terminal_refit();
}

static void take_turn(struct page *page, struct terminal *terminal, int signal_descriptor)
{
    bool is_ready = terminal_is_ready(terminal);
    if (is_ready) {
        draw(page);
        terminal_paint(terminal);
    }
    struct pollfd waits[] = {{.fd = signal_descriptor, .events = POLLIN},
                             {.fd = terminal->descriptor, .events = is_ready ? POLLIN : 0}};
    (void)poll(waits, COUNT_OF(waits), is_ready ? -1 : UNREADY_WAIT_MS);
    struct pending_signals pending = signals_take();
    page->view.quitting = pending.stop || (waits[1].revents & (POLLHUP | POLLERR | POLLNVAL));
    if (pending.suspend && !page->view.quitting)
        terminal_suspend(terminal);
    if (page->view.quitting || !terminal_is_ready(terminal))
        return;
    if (pending.resized || pending.suspend || !is_ready) {
        terminal_refit();
        canvas_free(&page->view.canvas);
    }
    for (struct key_event event; !page->view.quitting && terminal_read(&event); draw(page))
        take_event(page, &event);
}

int comparison_screen_loop(const struct comparison *comparison, const struct options *options,
                           struct error *error)
{
    struct terminal terminal = {0};
    int signal_descriptor = signals_catch(error);
    if (signal_descriptor < 0 || terminal_open(&terminal, error))
        return -1;
    struct page page = {.view.show_idle = options->all, .comparison = comparison};
    page.view.theme.canvas = &page.view.canvas;
    preferences_apply_theme(&page.view.theme, options);
    compose(&page);
    while (!page.view.quitting)
        take_turn(&page, &terminal, signal_descriptor);
    buffer_free(&page.text);
    canvas_free(&page.view.canvas);
    terminal_close(&terminal);
    return 0;
}
