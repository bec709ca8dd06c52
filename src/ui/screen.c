#include "ui/screen.h"

#include <string.h>

#include "ui/panes/registry.h"
#include "ui/prompt.h"
#include "ui/timeline_bar.h"
#include "util/alloc.h"

enum { SMALLEST_WIDTH = 64, SMALLEST_HEIGHT = 16, LONGEST_LOG_NAME = 48 };
enum { LONGEST_TITLE = 16, SHORT_TITLE = 4 };

static void add_hotspot(struct view *view, struct pen place, enum action action, int argument)
{
    if (view->hotspot_count < MAX_HOTSPOTS)
        view->hotspots[view->hotspot_count++] = (struct hotspot){place, action, argument};
}

static struct short_text age_of(const struct view *view, int64_t time)
{
    bool is_still = view->paused || !view_input_has(view, FOLLOWS_CLOCK);
    return format_age((is_still ? view->from.monitor->time : clock_monotonic()) - time);
}

static void draw_identity(const struct view *view, struct pen line)
{
    const struct device_state *device = view->device;
    const struct monitor *monitor = view->from.monitor;
    if (!view_input_has(view, FOLLOWS_CLOCK))
        pen_put_right(&line, ROLE_DIM, format_local(monitor->wall, " %Y-%m-%d %H:%M:%S").text);
    else
        pen_put_right(&line, ROLE_DIM, format_local(monitor->wall, " %H:%M:%S").text);
    if (view->interval > SECOND && view_input_has(view, FOLLOWS_CLOCK))
        pen_put_right(&line, ROLE_DIM, " read");
    pen_put(&line, ROLE_ACCENT, "nicstat-tui  ");
    if (device) {
        const struct device_details *details = device->details;
        pen_printf(&line, ROLE_STRONG, "%s  ", device->label);
        const char *driver = device_state_driver(device);
        pen_printf(&line, ROLE_PLAIN, "%s%s", driver, driver[0] ? "  " : "");
        pen_put(&line, role_of_state(device),
                device->removed ? " removed " : device_status_name(device->device));
        /* Its totals cover less time than the baseline's age suggests. */
        if (!device->removed && device->appeared_at > monitor->marks[view->from.mark].time)
            pen_put_whole(&line, ROLE_WARN,
                          monitor->is_untimed ? "  appeared later"
                                              : format_short("  appeared %s ago",
                                                             age_of(view, device->appeared_at).text)
                                                    .text);
        if (details->speed_mbit && !device->removed)
            pen_put_whole(&line, ROLE_PLAIN,
                          format_short("  %s%s", figure_speed(details).text,
                                       details->speed_nominal ? " nominal" : "")
                              .text);
    }
    const char *name = view->run->pipeline.origin.namespace_name;
    if (name[0] && !(device && device_state_netns(device)) &&
        pen_room(&line) > text_columns(line.theme, name) + 2) {
        pen_put_right(&line, ROLE_DIM, " ");
        pen_put_right(&line, ROLE_DIM, name);
        if (strncmp(name, "net:[", strlen("net:[")) != 0)
            pen_put_right(&line, ROLE_DIM, " netns ");
    }
}

static void draw_log_state(const struct logs *logs, struct pen *line)
{
    if (logs_failing(logs)) {
        pen_put_right(line, ROLE_ALARM, " LOG FAILING ");
        return;
    }
    const char *state = logs_are_on(logs) ? "on" : "off";
    if (logs_are_on(logs) && logs->count == 1 && pen_room(line) > 2 * LONGEST_LOG_NAME + 24 &&
        strlen(log_name(logs->list)) <= LONGEST_LOG_NAME)
        state = log_name(logs->list);
    pen_put_right(line, logs_are_on(logs) ? ROLE_GOOD : ROLE_PLAIN, state);
    pen_put_right(line, ROLE_DIM, " log ");
}

static void draw_sample_count(const struct view *view, struct pen *line)
{
    const struct monitor *monitor = view->from.monitor;
    uint64_t samples = monitor->ticks_taken + 1;
    bool is_boot = strcmp(monitor->marks[view->from.mark].name, BOOT_MARK) == 0;
    pen_put(line, ROLE_PLAIN, is_boot ? " (totals)" : "");
    pen_printf(line, ROLE_DIM, " %s ", view->theme.glyphs->separator);
    pen_printf(line, ROLE_PLAIN, "%s sample%s", format_grouped(samples).text,
               samples > 1 ? "s" : "");
    if (samples > 1 && monitor->is_untimed)
        pen_put(line, ROLE_WARN, ", no times (see -i)");
    else if (samples > 1)
        pen_printf(
            line, ROLE_PLAIN, " over %s",
            format_span(monitor->time - monitor->marks[monitor_find_mark(monitor, START_MARK)].time)
                .text);
}

/* A costly source is sampled more slowly than was asked, and its panes say so. */
static void draw_sampling(const struct view *view, struct pen *line)
{
    if (!view->sample || view->sample >= view->interval)
        return;
    const struct sampling *sampling = &view->from.monitor->sampling;
    pen_put(line, ROLE_DIM, ", sample ");
    pen_put_whole(line, sampling->period == view->sample ? ROLE_PLAIN : ROLE_WARN,
                  format_duration(view->sample).text);
}

static void draw_status(const struct view *view, struct pen line)
{
    const struct monitor *monitor = view->from.monitor;
    const struct mark *mark = &monitor->marks[view->from.mark];
    const char *separator = view->theme.glyphs->separator;
    const char *filter = filter_text(view->filters[panes[view->pane]->filter]);
    if (!view_input_has(view, CAN_SEEK))
        draw_log_state(&view->run->reporter.logs, &line);
    if (view_input_has(view, KNOWS_ORIGIN)) {
        pen_put_right(&line, ROLE_PLAIN,
                      format_short("%.20s", view->run->pipeline.origin.host).text);
        pen_put_right(&line, ROLE_DIM, " from ");
    }
    pen_put(&line, ROLE_DIM, "baseline ");
    pen_put(&line, ROLE_STRONG, mark->name);
    if (view_input_has(view, COMES_AT_ONCE)) {
        draw_sample_count(view, &line);
    } else {
        pen_put_whole(&line, ROLE_PLAIN,
                      mark->is_untimed
                          ? ", age unknown"
                          : format_short(" %s ago", age_of(view, mark->time).text).text);
        pen_printf(&line, ROLE_DIM, " %s every ", separator);
        pen_put_whole(&line, ROLE_PLAIN, format_duration(view->interval).text);
        draw_sampling(view, &line);
    }
    pen_printf(&line, ROLE_DIM, " %s filter ", separator);
    pen_put(&line, filter[0] ? ROLE_WARN : ROLE_PLAIN, filter[0] ? filter : "none");
}

/* Tabs close up, which gives true, before their titles are cut, from the longest down. */
static bool fit_titles(const struct view *view, enum pane_id shown, int room, int *lengths)
{
    int tabs = 0;
    for (enum pane_id id = 0; panes[id]->number; id++) {
        lengths[id] = pane_has_tab(view, id) ? (int)strlen(panes[id]->title) : 0;
        room -= lengths[id] ? lengths[id] + 3 : 0;
        tabs += lengths[id] > 0;
    }
    bool is_tight = room < tabs;
    for (int length = LONGEST_TITLE; length > SHORT_TITLE; length--) {
        for (enum pane_id id = 0; room < 0 && panes[id]->number; id++) {
            if (lengths[id] == length && id != shown) {
                room += length - SHORT_TITLE;
                lengths[id] = SHORT_TITLE;
            }
        }
    }
    return is_tight;
}

static void draw_tabs(struct view *view, struct pen line)
{
    if (view->paused)
        pen_put_right(&line, ROLE_ALARM, " PAUSED ");
    else if (view_input_has(view, CAN_RUN_OUT) && view->run->pipeline.has_last_frame)
        pen_put_right(&line, ROLE_ALARM, " ENDED ");
    enum pane_id shown = panes[view->pane]->number ? view->pane : view->covered_pane;
    int lengths[PANE_COUNT] = {0};
    bool is_tight = fit_titles(view, shown, pen_room(&line), lengths);
    for (enum pane_id id = 0; panes[id]->number; id++) {
        if (!lengths[id])
            continue;
        struct short_text title = format_short("%.*s ", lengths[id], panes[id]->title);
        struct pen tab = pen_take(&line, (int)strlen(title.text) + 3 - is_tight);
        add_hotspot(view, tab, ACTION_PANE, panes[id]->number);
        tab.highlighted = id == shown;
        pen_printf(&tab, ROLE_ACCENT, is_tight ? "%c " : " %c ",
                   panes[id]->letter ? panes[id]->letter : '0' + panes[id]->number % 10);
        pen_put(&tab, ROLE_PLAIN, title.text);
    }
}

static int hint_width(const struct view *view, enum action action)
{
    struct action_spec spec = view_action(view, action);
    return (int)(strlen(spec.key_name) + strlen(spec.label)) + 3;
}

static void draw_hint(struct view *view, struct pen *line, enum action action)
{
    if (hint_width(view, action) > pen_room(line))
        return;
    struct pen hint = pen_take(line, hint_width(view, action));
    add_hotspot(view, hint, action, 0);
    pen_printf(&hint, ROLE_ACCENT, " %s ", action_specs[action].key_name);
    pen_put(&hint, ROLE_DIM, view_action(view, action).label);
}

static void draw_footer(struct view *view, struct pen line)
{
    const enum action *actions = panes[view->pane]->footer;
    struct pen left = pen_take(&line, pen_room(&line) - hint_width(view, ACTION_HELP) -
                                          hint_width(view, ACTION_QUIT));
    if (view_input_has(view, COMES_AT_ONCE) && panes[view->pane]->number)
        draw_hint(view, &left, ACTION_NEXT_BASELINE);
    static const enum action timeline_hints[] = {ACTION_PAUSE, ACTION_STEP_ON, ACTION_SLOWER,
                                                 ACTION_GO_TO, ACTION_NEXT_LOSS};
    bool has_timeline = view_input_has(view, CAN_SEEK) && panes[view->pane]->number;
    for (size_t i = 0; has_timeline && i < COUNT_OF(timeline_hints); i++)
        draw_hint(view, &left, timeline_hints[i]);
    for (size_t i = 0; i < COUNT_OF(panes[0]->footer) && actions[i]; i++)
        if (view_allows(view, actions[i]) && !(has_timeline && actions[i] == ACTION_PAUSE))
            draw_hint(view, &left, actions[i]);
    draw_hint(view, &line, ACTION_HELP);
    draw_hint(view, &line, ACTION_QUIT);
}

static struct pen inset(struct pen line)
{
    pen_take(&line, 1);
    return pen_take(&line, pen_room(&line) - 1);
}

void screen_draw(struct view *view)
{
    canvas_clear(&view->canvas);
    struct area area = {&view->theme, 0, 0, view->canvas.height, view->canvas.width};
    view->hotspot_count = 0;
    if (area.width < SMALLEST_WIDTH || area.height < SMALLEST_HEIGHT) {
        draw_message(area, ROLE_WARN,
                     format_short("Window too small: %dx%d, needs %dx%d.", area.width, area.height,
                                  SMALLEST_WIDTH, SMALLEST_HEIGHT)
                         .text);
        return;
    }
    struct area header = area_take_top(&area, 3);
    struct pen footer = area_line(area_take_bottom(&area, 1), 0);
    timeline_bar_draw(view, &area);
    /* The pane goes first, as it may change the device that the header names. */
    if (view->device || !panes[view->pane]->needs_device)
        panes[view->pane]->draw(view, area);
    else
        draw_message(area, ROLE_DIM, "No watched interface exists now.");
    draw_identity(view, inset(area_line(header, 0)));
    draw_status(view, inset(area_line(header, 1)));
    draw_tabs(view, area_line(header, 2));

    struct pen message = inset(footer);
    if (view->prompt.kind)
        prompt_draw(view, message, inset(area_line(area, area.height - 1)));
    else if (view->notice.until)
        pen_put(&message, view->notice.role, view->notice.message.text);
    else
        draw_footer(view, footer);
}
