/* The watched interfaces. The one under the cursor is the one that the other panes show. */
#include <stdlib.h>
#include <string.h>

#include "analysis/traffic.h"
#include "stats/combine.h"
#include "ui/chart.h"
#include "ui/pane.h"
#include "util/alloc.h"

enum {
    INDEX,
    NAME,
    STATE,
    DRIVER,
    SPEED,
    RX_BYTES,
    RX_PACKETS,
    TX_BYTES,
    TX_PACKETS,
    DROPS,
    ERRORS,
    TRENDS,
};

static const struct column columns[] = {
    [INDEX] = {"#", COLUMN_TEXT, 2, 6, false},
    [NAME] = {"NAME", COLUMN_NAME, 8, 0, false},
    [STATE] = {"STATE", COLUMN_TEXT, 5, 1, false},
    [DRIVER] = {"DRIVER", COLUMN_TEXT, 6, 4, false},
    [SPEED] = {"SPEED", COLUMN_FIGURE, 7, 5, false},
    [RX_BYTES] = {"RX", COLUMN_FIGURE, 9, 0, false},
    [RX_PACKETS] = {"RX PKTS", COLUMN_FIGURE, 9, 2, false},
    [TX_BYTES] = {"TX", COLUMN_FIGURE, 9, 0, false},
    [TX_PACKETS] = {"TX PKTS", COLUMN_FIGURE, 9, 2, false},
    [DROPS] = {"DROPS", COLUMN_FIGURE, 5, 1, false},
    [ERRORS] = {"ERRS", COLUMN_FIGURE, 4, 1, false},
    [TRENDS] = {"RX AND TX TREND", COLUMN_GRAPH, 16, 7, true},
};

struct entry {
    const struct subject *subject;
    struct traffic rx, tx;
};

struct listing {
    const struct view *view;
    struct entry *entries;
    size_t count, capacity;
};

static const char *word_of(const struct entry *entry, size_t column)
{
    const struct subject *subject = entry->subject;
    if (column == DRIVER)
        return subject_driver(subject);
    return column == NAME ? subject->label : device_state_name(&subject->device);
}

static struct stat_value value_of(const struct entry *entry, size_t column)
{
    if (column == DROPS)
        return stat_add_counts(entry->rx.drops, entry->tx.drops);
    if (column == ERRORS)
        return stat_add_counts(entry->rx.errors, entry->tx.errors);
    const struct traffic *traffic = column < TX_BYTES ? &entry->rx : &entry->tx;
    return column == RX_BYTES || column == TX_BYTES ? traffic->bytes.value : traffic->packets.value;
}

static double number_of(const struct entry *entry, size_t column)
{
    if (column == INDEX)
        return entry->subject->device.ifindex;
    if (column == SPEED)
        return entry->subject->details.speed_mbit;
    struct stat_value value = value_of(entry, column);
    return column < DROPS ? value.rate : stat_known_count(&value);
}

static bool is_word(size_t column)
{
    return column >= NAME && column <= DRIVER;
}

static int compare_entries(const void *a, const void *b, void *context)
{
    const struct table *table = context;
    size_t column = table->sort_column;
    int order =
        is_word(column)
            ? (table->descending ? -1 : 1) * strverscmp(word_of(a, column), word_of(b, column))
            : sort_compare_numbers(number_of(a, column), number_of(b, column), table->descending);
    return order ? order : sort_compare_numbers(number_of(a, INDEX), number_of(b, INDEX), false);
}

static uint64_t key_of(void *context, size_t row)
{
    return ((struct listing *)context)->entries[row].subject->device.id;
}

static enum role figure_of(const struct units *units, const struct entry *entry, size_t column,
                           struct buffer *out)
{
    struct stat_value value = value_of(entry, column);
    if (column >= DROPS) {
        buffer_puts(out, figure_delta(units, &value, STAT_UNIT_PACKETS).text);
        return value.flags & STAT_CHANGED ? ROLE_BAD : ROLE_DIM;
    }
    bool of_bytes = column == RX_BYTES || column == TX_BYTES;
    buffer_puts(
        out, figure_rate(units, value.rate, of_bytes ? STAT_UNIT_BYTES : STAT_UNIT_PACKETS).text);
    return value.rate > 0 ? ROLE_PLAIN : ROLE_DIM;
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct listing *listing = context;
    const struct entry *entry = &listing->entries[row];
    const struct device *device = &entry->subject->device;
    switch (column) {
    case INDEX:
        buffer_printf(out, "%d", device->ifindex);
        return ROLE_DIM;
    case NAME:
    case DRIVER:
        buffer_puts(out, word_of(entry, column));
        return column == NAME ? ROLE_STRONG : ROLE_DIM;
    case STATE:
        buffer_puts(out, word_of(entry, column));
        return role_of_state(entry->subject);
    case SPEED:
        buffer_puts(out, figure_speed(&entry->subject->details).text);
        return ROLE_DIM;
    default:
        return figure_of(&listing->view->units, entry, column, out);
    }
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    const struct listing *listing = context;
    chart_sparkline(listing->view, pen_take(&pen, pen_room(&pen) / 2 - 1),
                    &listing->entries[row].rx.bytes);
    pen_take(&pen, 2);
    chart_sparkline(listing->view, pen, &listing->entries[row].tx.bytes);
}

static void list_devices(struct listing *listing, struct table *table)
{
    const struct view *view = listing->view;
    const struct monitor *monitor = view->from.monitor;
    for (size_t i = 0; i < monitor->subject_count; i++) {
        const struct subject *subject = &monitor->subjects[i];
        if (subject_is_live_device(subject) &&
            filter_passes_text(view->filters[FILTER_DEVICES], subject->label, subject->label))
            *APPEND(listing->entries, listing->count, listing->capacity) =
                (struct entry){subject, traffic_of(&view->from, subject, STAT_RX),
                               traffic_of(&view->from, subject, STAT_TX)};
    }
    if (listing->count > 1)
        qsort_r(listing->entries, listing->count, sizeof *listing->entries, compare_entries, table);
}

static void draw(struct view *view, struct area area)
{
    struct table *table = &view->tables[PANE_DEVICES];
    struct listing listing = {.view = view};
    list_devices(&listing, table);

    struct box box = draw_box(area, ROLE_ACCENT, "Devices");
    box_caption(&box.top, ROLE_DIM,
                format_short("%zu of %zu", listing.count, view_device_count(view)).text);
    box_caption(&box.bottom, ROLE_DIM, "drops and errors are since the baseline");
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .row_count = listing.count,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    /* The view may have moved on to a recreated device; a moved cursor has no key yet. */
    if (table->cursor_key)
        table->cursor_key = view->device_id;
    table_draw(table, &model, box.inside);
    if (listing.count)
        view_select_device(view, (uint32_t)table->cursor_key);
    else
        draw_message(table->body, ROLE_DIM,
                     view_device_count(view) ? "No interface passes the filter. Esc clears it."
                                             : "No watched interface exists now.");
    free(listing.entries);
}

const struct pane devices_pane = {
    .title = "Devices",
    .number = 7,
    .has_table = true,
    .filter = FILTER_DEVICES,
    .footer = {ACTION_OPEN, ACTION_FILTER, ACTION_SORT_RIGHT, ACTION_RESET, ACTION_UNITS,
               ACTION_NEXT_PANE, ACTION_PAUSE},
    .draw = draw,
};
