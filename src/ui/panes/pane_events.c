/* What has happened, by time. */
#include <stdlib.h>

#include "ui/panes/pane.h"
#include "util/alloc.h"

enum { TIME, DEVICE, TYPE, MESSAGE };

static const struct column columns[] = {
    [TIME] = {"TIME", COLUMN_TEXT, 8, 0, false},
    [DEVICE] = {"DEVICE", COLUMN_TEXT, 6, 0, true},
    [TYPE] = {"TYPE", COLUMN_TEXT, 7, 1, true},
    [MESSAGE] = {"MESSAGE", COLUMN_GRAPH, 16, 0, true},
};

struct event_listing {
    const struct event_list *events;
    size_t *indices;
    size_t count, capacity;
};

static const struct event *event_at(const struct event_listing *listing, size_t row)
{
    return &listing->events->events[listing->indices[row]];
}

static uint64_t key_of(void *context, size_t row)
{
    const struct event_listing *listing = context;
    return listing->events->forgotten + listing->indices[row] + 1;
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct event *event = event_at(context, row);
    if (column == TIME) {
        buffer_puts(out, format_local(event->wall, "%b %d %H:%M:%S").text);
        return ROLE_DIM;
    }
    buffer_puts(out, column == DEVICE ? event->device : event_type_name(event->type));
    return column == DEVICE ? ROLE_STRONG : role_of_event(event);
}

static void message_of(void *context, size_t row, struct pen pen)
{
    pen_put(&pen, ROLE_PLAIN, event_at(context, row)->message);
}

static void list_events(struct event_listing *listing, const struct filter *filter,
                        bool newest_first)
{
    const struct event_list *events = listing->events;
    struct buffer text = {0};
    for (size_t i = 0; i < events->count; i++) {
        size_t index = newest_first ? events->count - 1 - i : i;
        const struct event *event = &events->events[index];
        buffer_clear(&text);
        buffer_printf(&text, "%s %s %s", event->device, event_type_name(event->type),
                      event->message);
        if (filter_passes_text(filter, text.data, event->device))
            *APPEND(listing->indices, listing->count, listing->capacity) = index;
    }
    buffer_free(&text);
}

static void draw(struct view *view, struct area area)
{
    struct table *table = &view->tables[PANE_EVENTS];
    struct event_listing listing = {.events = &view->from.monitor->events};
    list_events(&listing, view->filters[FILTER_EVENTS], table->descending);

    struct box box = draw_box(area, ROLE_ACCENT, "Events");
    box_caption(&box.top, ROLE_DIM,
                format_short("%zu of %zu", listing.count, listing.events->count).text);
    if (listing.events->forgotten)
        box_caption(&box.bottom, ROLE_DIM, "older events were not kept");
    struct area whole_message = area_take_bottom(&box.inside, 2);
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .starts_on_top = true,
        .row_count = listing.count,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = message_of,
    };
    table_draw(table, &model, box.inside);
    if (listing.count == 0) {
        draw_message(table->body, ROLE_DIM,
                     listing.events->count ? "No event passes the filter. Esc clears it."
                                           : "Link changes, counter resets and marks appear here.");
    } else {
        const char *message = event_at(&listing, table->cursor)->message;
        if (text_columns(area.theme, message) > table->widths[MESSAGE])
            draw_paragraph(&whole_message, ROLE_DIM, message);
    }
    free(listing.indices);
}

const struct pane events_pane = {
    .title = "Events",
    .number = 8,
    .has_table = true,
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .filter = FILTER_EVENTS,
    .footer = {ACTION_FILTER, ACTION_INVERT, ACTION_RESET, ACTION_SNAPSHOT, ACTION_NEXT_PANE},
    .draw = draw,
};
