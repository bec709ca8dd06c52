#include "ui/ui.h"

#include <poll.h>

#include "ui/control.h"
#include "ui/panes/pane.h"
#include "ui/preferences.h"
#include "ui/screen.h"
#include "util/alloc.h"
#include "util/signals.h"

enum { WAIT_SIGNALS, WAIT_FRAMES, WAIT_KEYBOARD, KEYS_PER_TURN = 256, UNREADY_WAIT_MS = 100 };

/* Frames may come faster than anyone can read them. */
#define SHORTEST_REDRAW (40 * MILLISECOND)
/* Ages and notices change between slow frames. It is over 1 s, so that a frame comes first. */
#define LONGEST_REDRAW (1050 * MILLISECOND)

struct loop {
    struct view view;
    struct terminal terminal;
    int64_t drawn_at;
    bool outdated, keys_waiting, resized, is_ready;
};

static int milliseconds_to_draw(const struct loop *loop)
{
    if (!loop->is_ready)
        return UNREADY_WAIT_MS;
    if (loop->keys_waiting)
        return 0;
    int64_t deadline = loop->drawn_at + (loop->outdated ? SHORTEST_REDRAW : LONGEST_REDRAW);
    int64_t left = deadline - clock_monotonic();
    return left > 0 ? (int)(left / MILLISECOND) + 1 : 0;
}

static int milliseconds_to_wait(const struct loop *loop)
{
    int milliseconds = loop->view.scan.survey ? 0 : milliseconds_to_draw(loop);
    int timeout_ms = input_timeout_ms(loop->view.run->input);
    return timeout_ms >= 0 && timeout_ms < milliseconds ? timeout_ms : milliseconds;
}

static void take_signals(struct loop *loop)
{
    struct pending_signals pending = signals_take();
    loop->view.quitting |= pending.stop != 0;
    if (pending.mark) {
        input_mark(loop->view.run->input, RESET_MARK);
        view_catch_up(&loop->view);
    }
    if (pending.suspend && !loop->view.quitting)
        terminal_suspend(&loop->terminal);
    loop->resized |= pending.resized || pending.suspend;
}

static void refit(struct loop *loop)
{
    loop->resized = false;
    terminal_refit();
    /* Curses may have lost cells, even if the size has since come back to what it was. */
    canvas_free(&loop->view.canvas);
    view_forget_widths(&loop->view);
    loop->outdated = true;
}

/* True if there was any. */
static bool take_keys(struct loop *loop)
{
    int taken = 0;
    for (struct key_event event;
         taken < KEYS_PER_TURN && !loop->view.quitting && terminal_read(&event); taken++) {
        control_take_event(&loop->view, &event);
        screen_draw(&loop->view);
    }
    /* Curses may hold more that poll() cannot see. */
    loop->keys_waiting = taken == KEYS_PER_TURN;
    return taken > 0;
}

static void serve_terminal(struct loop *loop, bool has_keys)
{
    struct view *view = &loop->view;
    if (loop->resized)
        refit(loop);
    int64_t now = clock_monotonic();
    if (now >= view->notice.until)
        view->notice.until = 0;
    loop->outdated |= now >= loop->drawn_at + LONGEST_REDRAW;
    bool drawn = (has_keys || loop->keys_waiting) && take_keys(loop);
    if (!drawn && !(loop->outdated && now >= loop->drawn_at + SHORTEST_REDRAW))
        return;
    struct nicstat_shard *timer = input_begin_span(view->run->input, "draw");
    if (!drawn)
        screen_draw(view);
    canvas_show(&view->canvas);
    terminal_paint(&loop->terminal);
    input_end_span(timer);
    loop->drawn_at = now;
    loop->outdated = false;
}

static void take_turn(struct loop *loop)
{
    struct view *view = &loop->view;
    loop->is_ready = terminal_is_ready(&loop->terminal);
    struct pollfd waits[] = {
        [WAIT_SIGNALS] = {.fd = view->run->signal_descriptor, .events = POLLIN},
        [WAIT_FRAMES] = {.fd = input_descriptor(view->run->input), .events = POLLIN},
        [WAIT_KEYBOARD] = {.fd = loop->terminal.descriptor, .events = loop->is_ready ? POLLIN : 0},
    };
    (void)poll(waits, COUNT_OF(waits), milliseconds_to_wait(loop));
    if (waits[WAIT_KEYBOARD].revents & (POLLHUP | POLLERR | POLLNVAL)) {
        view->quitting = true;
        return;
    }
    take_signals(loop);
    if (run_take_frames(view->run)) {
        view_catch_up(view);
        loop->outdated = true;
    }
    if (!view->quitting && terminal_is_ready(&loop->terminal))
        serve_terminal(loop, waits[WAIT_KEYBOARD].revents != 0);
    loop->outdated |= episode_scan_go_on(&view->scan, view->run);
}

void ui_init_view(struct view *view, struct run *run)
{
    const struct options *options = run->options;
    *view = (struct view){
        .run = run,
        .theme.canvas = &view->canvas,
        .show_idle = options->all,
        .wire = options->wire,
        .grouping = options->grouping,
        .interval = options->interval,
        .sample = options->sample,
        .burst_threshold = options->burst_threshold,
        .from = {.monitor = run->pipeline.monitor},
        .tree = tree_cache_new(),
        .losses = loss_cache_new(),
    };
    struct error impossible;
    view->filters[FILTER_STATS] =
        filter_parse_with(filter_text(options->filter), &options->named_filters, &impossible);
    counters_set_order(view, options->order);
    view->tables[PANE_EVENTS].descending = view->tables[PANE_BURSTS].descending = true;
    if (!view_input_has(view, KNOWS_SYSTEM))
        devices_sort_by_name(view);

    view_catch_up(view);
    /* One dump has no growth to show, only totals. */
    if (view_input_has(view, COMES_AT_ONCE) && run->pipeline.monitor->ticks_taken == 0)
        view->from.mark = (size_t)monitor_find_mark(run->pipeline.monitor, BOOT_MARK);
    if (options->target_count + options->userspace_target_count == 0 || options->tree ||
        view_device_count(view) > 1)
        view->pane = PANE_DEVICES;
    preferences_apply(view);
    view->units.glyphs = view->theme.glyphs;
}

int ui_loop(struct run *run, struct error *error)
{
    while (!pipeline_has_baseline(&run->pipeline) ||
           (input_has(run->input, COMES_AT_ONCE) && !run->pipeline.has_last_frame)) {
        if (!input_has(run->input, FOLLOWS_CLOCK) &&
            (signals_stop_was_asked() || run_has_ended(run)))
            return 0;
        run_wait_for_frames(run);
    }
    struct loop loop = {.outdated = true};
    if (terminal_open(&loop.terminal, error))
        return -1;
    if (input_has(run->input, COMES_BY_PIPE))
        terminal_claim_keyboard(&loop.terminal);
    ui_init_view(&loop.view, run);
    screen_draw(&loop.view);
    while (!loop.view.quitting && !run_has_ended(run))
        take_turn(&loop);
    view_free(&loop.view);
    terminal_close(&loop.terminal);
    return 0;
}
