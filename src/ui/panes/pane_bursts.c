/* The bursts since the baseline. */
#include <math.h>
#include <stdlib.h>

#include "ui/panes/pane.h"
#include "ui/toolkit/graph.h"
#include "util/alloc.h"

enum { TIME, DEVICE, DIR, LENGTH, PACKETS, BYTES, PEAK, DROPS, BAR };

static const struct column columns[] = {
    [TIME] = {"TIME", COLUMN_TEXT, 12, 0, false},
    [DEVICE] = {"DEVICE", COLUMN_NAME, 6, 0, true},
    [DIR] = {"DIR", COLUMN_TEXT, 3, 0, true},
    [LENGTH] = {"LENGTH", COLUMN_FIGURE, 7, 0, false},
    [PACKETS] = {"PACKETS", COLUMN_FIGURE, 7, 0, false},
    [BYTES] = {"BYTES", COLUMN_FIGURE, 7, 1, false},
    [PEAK] = {"PEAK", COLUMN_FIGURE, 9, 0, false},
    [DROPS] = {"DROPS", COLUMN_FIGURE, 5, 0, false},
    [BAR] = {"", COLUMN_GRAPH, 8, 2, true},
};

struct line {
    const struct kept_burst *kept;
    double rank;
};

struct burst_listing {
    const struct view *view;
    struct line *lines;
    size_t count, capacity;
    double highest_peak;
};

static uint64_t key_of(void *context, size_t row)
{
    return ((struct burst_listing *)context)->lines[row].kept->number;
}

static struct short_text count_text(const struct view *view, uint64_t count, bool is_known,
                                    bool is_lower_bound, enum stat_unit unit)
{
    struct stat_value value = stat_absent();
    value.count = count;
    value.flags =
        (uint16_t)((is_known ? STAT_COUNTED : 0) | (is_lower_bound ? STAT_LOWER_BOUND : 0));
    return figure_delta(&view->units, &value, unit);
}

static struct short_text time_text(int64_t wall)
{
    if (wall == NO_WALL_TIME)
        return format_short("-");
    return format_short("%.8s.%03d", format_local(wall, "%H:%M:%S").text,
                        (int)(wall % SECOND / MILLISECOND));
}

static struct short_text figure_of(const struct view *view, const struct burst *burst,
                                   size_t column)
{
    const char *dir = stat_dir_name(burst->dir) ? stat_dir_name(burst->dir) : "-";
    switch (column) {
    case TIME:
        return time_text(burst->wall);
    case DIR:
        return format_short(burst->queue == STAT_NONE ? "%s" : "%s %d", dir, burst->queue);
    case LENGTH:
        return format_brief_time((double)burst->duration);
    case PACKETS:
        return count_text(view, burst->packets, true, false, STAT_UNIT_PACKETS);
    case BYTES:
        return count_text(view, burst->bytes, burst->flags & BURST_HAS_BYTES, false,
                          STAT_UNIT_BYTES);
    case PEAK:
        return figure_rate(&view->units, burst->peak, STAT_UNIT_PACKETS);
    default:
        return count_text(view, burst->drops, burst->flags & BURST_HAS_DROPS,
                          burst->flags & BURST_DROPS_MAY_LAG, STAT_UNIT_PACKETS);
    }
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct burst_listing *listing = context;
    const struct burst *burst = &listing->lines[row].kept->burst;
    buffer_puts(out,
                column == DEVICE ? burst->device : figure_of(listing->view, burst, column).text);
    if (column == DROPS)
        return burst->drops ? ROLE_BAD : ROLE_DIM;
    return column == DIR ? role_of_dir(burst->dir) : ROLE_PLAIN;
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    const struct burst_listing *listing = context;
    const struct burst *burst = &listing->lines[row].kept->burst;
    graph_bar(pen, burst->drops ? ROLE_BAD : role_of_dir(burst->dir),
              burst->peak / listing->highest_peak);
}

static double rank_of(const struct kept_burst *kept, const struct table *table)
{
    const struct burst *burst = &kept->burst;
    const double ranks[COUNT_OF(columns)] = {
        [TIME] = (double)kept->number,
        [LENGTH] = (double)burst->duration,
        [PACKETS] = (double)burst->packets,
        [BYTES] = (double)burst->bytes,
        [PEAK] = burst->peak,
        [DROPS] = (double)burst->drops,
    };
    return table->descending ? -ranks[table->sort_column] : ranks[table->sort_column];
}

/* Among equals the latest comes first. */
static int compare_lines(const void *a, const void *b)
{
    const struct line *left = a;
    const struct line *right = b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->kept < right->kept) - (left->kept > right->kept);
}

static void list_bursts(struct burst_listing *listing, size_t first)
{
    const struct view *view = listing->view;
    const struct burst_list *bursts = &view->from.monitor->bursts;
    const struct filter *filter = view->filters[FILTER_BURSTS];
    struct buffer text = {0};
    for (size_t i = first; i < bursts->count; i++) {
        const struct kept_burst *kept = &bursts->list[i];
        buffer_clear(&text);
        if (filter_text(filter)[0]) {
            buffer_printf(&text, "%s %s", kept->burst.device,
                          figure_of(view, &kept->burst, DIR).text);
            if (!filter_passes_text(filter, text.data, kept->burst.device))
                continue;
        }
        *APPEND(listing->lines, listing->count, listing->capacity) =
            (struct line){kept, rank_of(kept, &view->tables[PANE_BURSTS])};
        listing->highest_peak = fmax(listing->highest_peak, kept->burst.peak);
    }
    buffer_free(&text);
    if (listing->count > 1)
        qsort(listing->lines, listing->count, sizeof *listing->lines, compare_lines);
}

static void draw_captions(const struct view *view, struct box *box)
{
    const struct sampling *sampling = &view->from.monitor->sampling;
    box_caption(
        &box->top, ROLE_DIM,
        sampling->burst_threshold > 0
            ? format_short("above %s", format_si(sampling->burst_threshold, "pps").text).text
            : "against the recent level");
    box_caption(&box->bottom, ROLE_DIM,
                format_short("%s samples, %s missed", format_si((double)sampling->taken, NULL).text,
                             format_si((double)sampling->missed, NULL).text)
                    .text);
}

static const char *why_none(const struct view *view)
{
    const struct monitor *monitor = view->from.monitor;
    if (monitor->sampling.period || !view_input_has(view, KNOWS_SYSTEM))
        return "No burst since the baseline.";
    return "Short bursts need fast samples: press f, or use --sample 1ms.";
}

static void draw(struct view *view, struct area area)
{
    const struct monitor *monitor = view->from.monitor;
    struct table *table = &view->tables[PANE_BURSTS];
    int64_t since = monitor->marks[view->from.mark].time;
    size_t first = burst_list_after(&monitor->bursts, since);
    struct burst_listing listing = {.view = view};
    list_bursts(&listing, first);

    struct box box = draw_box(area, ROLE_ACCENT, format_short("Bursts: %zu", listing.count).text);
    draw_captions(view, &box);
    if (!burst_list_is_whole(&monitor->bursts, since))
        box_caption(&box.bottom, ROLE_WARN, "older ones were not kept");
    pane_source_notes(view, &box.inside, view->device);
    pane_refresh_note(view, &box.inside);
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .starts_on_top = true,
        .row_count = listing.count,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    table_draw(table, &model, box.inside);
    if (listing.count == 0)
        draw_message(table->body, ROLE_DIM,
                     first < monitor->bursts.count ? "No burst passes the filter. Esc clears it."
                                                   : why_none(view));
    free(listing.lines);
}

static bool applies(const struct view *view)
{
    const struct monitor *monitor = view->from.monitor;
    return monitor->sampling.period || monitor->sampling.burst_threshold > 0 ||
           monitor->bursts.count;
}

const struct pane bursts_pane = {
    .title = "Bursts",
    .number = 10,
    .has_table = true,
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .filter = FILTER_BURSTS,
    .footer = {ACTION_SAMPLE_FASTER, ACTION_SAMPLE_SLOWER, ACTION_THRESHOLD, ACTION_RESET,
               ACTION_SORT_RIGHT, ACTION_FILTER, ACTION_EXACT},
    .applies = applies,
    .draw = draw,
};
