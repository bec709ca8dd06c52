#include "ui/panes/overview_boxes.h"

#include <string.h>

#include "ui/panes/pane.h"
#include "util/alloc.h"

enum { RATE_WIDTH = 11, LABEL_WIDTH = 9, TROUBLE_WIDTH = 80 };

static void draw_trouble_row(const struct view *view, struct pen line, const struct row *row)
{
    const struct source_block *block = row->track->block;
    line = pen_take(&line, TROUBLE_WIDTH);
    pen_put_right(
        &line, role_of_row(row),
        format_short(" %*s", RATE_WIDTH - 1, figure_of_row(&view->units, row, MEASURE_RATE).text)
            .text);
    pen_put_right(&line, role_of_row(row),
                  format_short(" %s", figure_of_row(&view->units, row, MEASURE_DELTA).text).text);
    struct pen origin = pen_take(&line, block->scope == SCOPE_DEVICE ? 0 : 6);
    pen_put(&origin, ROLE_DIM, block->scope == SCOPE_HOST ? "host" : "netns");
    struct buffer label = {0};
    row_append_label(&label, row);
    pen_put_name(&line, role_of_row(row), label.data);
    buffer_free(&label);
}

/* Of a counter that is also kept by CPU, queue or child qdisc, only the whole is listed. */
static bool is_trouble(const struct row *row)
{
    const struct stat_decl *decl = row->decl;
    const struct stat_decl *whole =
        decl->part_of == STAT_NONE ? NULL : track_decl(row->track, (size_t)decl->part_of);
    bool repeats_whole = whole && strcmp(whole->name, decl->name) == 0;
    return decl->trouble && decl->shard_of == STAT_NONE && !repeats_whole &&
           stat_accumulates(decl->kind);
}

/* The device's own counters come first, and the largest first among them. */
static size_t list_trouble(const struct view *view, struct rows *rows)
{
    rows_select(rows, &view->from, &(struct row_query){.device = view->device, .hide_idle = true});
    size_t count = 0;
    size_t own = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (is_trouble(&rows->list[i])) {
            own += rows->list[i].device_state == view->device;
            rows->list[count++] = rows->list[i];
        }
    }
    const struct sort_order largest_first = {SORT_DELTA, true};
    sort_rows(rows->list, own, largest_first);
    if (count > own)
        sort_rows(rows->list + own, count - own, largest_first);
    return count;
}

static void draw_no_trouble(const struct view *view, struct area area, bool is_clear)
{
    static const char *const names[] = {"rx_dropped", "rx_errors", "tx_dropped", "tx_errors"};
    struct pen verdict = area_take_line(&area);
    if (view_awaits_reading(view))
        pen_put(&verdict, ROLE_DIM, AWAITING_READING);
    else if (!device_state_has_stats(view->device))
        pen_put(&verdict, ROLE_DIM, "It has no counters of its own.");
    else if (!is_clear)
        pen_put(&verdict, ROLE_WARN, "None among the counters that are read.");
    else
        pen_put(&verdict, ROLE_GOOD, "None counted since the baseline.");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct row row = row_in_role(&view->from, view->device, SOURCE_ROLE_LINK, names[i]);
        if (row.decl)
            draw_trouble_row(view, area_take_line(&area), &row);
    }
}

void overview_trouble(const struct view *view, struct area area, bool is_clear)
{
    struct rows rows = {0};
    size_t count = list_trouble(view, &rows);
    struct box box = draw_box(area, count ? ROLE_BAD : ROLE_STRONG, "Drops and errors");
    size_t room = (size_t)box.inside.height;
    if (count > room)
        box_caption(&box.top, ROLE_BAD, format_short("%zu more in Counters", count - room).text);
    if (count > 1)
        box_caption(&box.bottom, ROLE_DIM, "counters can overlap");
    for (size_t i = 0; i < count && i < room; i++)
        draw_trouble_row(view, area_take_line(&box.inside), &rows.list[i]);
    if (count == 0) {
        draw_no_trouble(view, box.inside, is_clear);
    } else {
        struct buffer meaning = {0};
        if (count > 1)
            buffer_printf(&meaning, "%s: ", rows.list[0].decl->name);
        row_append_meaning(&meaning, &rows.list[0]);
        draw_paragraph(&box.inside, ROLE_DIM, meaning.data);
        buffer_free(&meaning);
    }
    rows_free(&rows);
}

/* Empty if the driver does not say. */
static struct short_text size_of(uint32_t present, uint32_t most)
{
    return present ? format_short("%u of %u", present, most) : (struct short_text){""};
}

static void draw_fact(struct area *area, const char *name, const char *text)
{
    struct pen line = area_take_line(area);
    int width = text_columns(line.theme, name) + 1;
    struct pen label = pen_take(&line, width > LABEL_WIDTH ? width : LABEL_WIDTH);
    pen_put(&label, ROLE_DIM, name);
    pen_put(&line, ROLE_PLAIN, text);
}

void overview_device(const struct view *view, struct area area)
{
    const struct device *device = view->device->device;
    const struct device_details *details = view->device->details;
    const struct short_text queues =
        format_short("%u rx, %u tx", details->rx_queues, details->tx_queues);
    const struct short_text rx_ring = size_of(details->rx_ring, details->rx_ring_max);
    const struct short_text tx_ring = size_of(details->tx_ring, details->tx_ring_max);
    const struct short_text mtu = format_short("%u", device->mtu);
    const struct short_text ifindex = format_short("%d", device->ifindex);
    char peer[DEVICE_NAME_SIZE + LINK_WORD_SIZE];
    snprintf(peer, sizeof peer, "%s%s%s", device->peer_netns,
             device->peer_netns[0] && device->peer_name[0] ? "/" : "", device->peer_name);
    const struct {
        const char *label, *text;
    } facts[] = {
        {"category", device->origin == ORIGIN_USERSPACE ? device->kind : ""},
        {"duplex", details->half_duplex ? "half" : ""},
        {"queues", details->rx_queues || details->tx_queues ? queues.text : ""},
        {"rx ring", rx_ring.text},
        {"tx ring", tx_ring.text},
        {"firmware", details->firmware},
        {"address", device->address},
        {"mtu", device->mtu ? mtu.text : ""},
        {"driver", device->origin == ORIGIN_SAVED && !details->driver[0] ? "? (see --driver)"
                                                                         : details->driver},
        {"version", details->version},
        {"bus", details->bus},
        {"peer", peer},
        {"ifindex", device->ifindex && device->origin != ORIGIN_SAVED ? ifindex.text : ""},
    };
    struct box box = draw_box(area, ROLE_STRONG, "Device");
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (!facts[i].text[0])
            continue;
        draw_fact(&box.inside, facts[i].label, facts[i].text);
    }
    const char *key;
    const char *value;
    for (size_t at = 0; device_state_next_property(view->device, &at, &key, &value);)
        draw_fact(&box.inside, key, value);
}

void overview_events(const struct view *view, struct area area)
{
    const struct event_list *events = &view->from.monitor->events;
    struct area inside = draw_box(area, ROLE_STRONG, "Latest events").inside;
    if (events->count == 0)
        draw_message(inside, ROLE_DIM, "None.");
    for (size_t i = events->count; i-- > 0 && inside.height > 0;) {
        const struct event *event = &events->events[i];
        struct pen line = area_take_line(&inside);
        pen_printf(&line, ROLE_DIM, "%s ", format_local(event->wall, "%H:%M:%S").text);
        pen_put(&line, ROLE_PLAIN, event_line(event).text);
    }
}
