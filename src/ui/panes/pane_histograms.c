/* How rates and packet sizes are spread since the baseline, and rates over time. */
#include <inttypes.h>
#include <math.h>

#include "analysis/sizes.h"
#include "analysis/traffic.h"
#include "ui/panes/chart.h"
#include "ui/panes/pane.h"
#include "ui/panes/rate_map.h"
#include "ui/toolkit/graph.h"

enum { SMALLEST_CHART = 7, BUCKET_WIDTH = 10, COUNT_WIDTH = 8, PERCENT_WIDTH = 7 };

static const char *const dir_titles[] = {"RX and TX", "RX", "TX"};

static void draw_rates(const struct view *view, struct area area, const struct row *row,
                       enum stat_dir dir, const char *what)
{
    struct box box = draw_box(area, role_of_dir(dir),
                              format_short("%s %s a second", dir_titles[dir], what).text);
    uint64_t samples = row_rates(&view->from, row).total;
    box_caption(&box.top, ROLE_DIM, format_short("n=%s", format_grouped(samples).text).text);
    if (view->from.monitor->sampling.period)
        box_caption(&box.bottom, ROLE_DIM, "log heights");
    chart_rate_histogram(view, box.inside, row);
}

static void draw_map(const struct view *view, struct area area, const struct row *row,
                     enum stat_dir dir)
{
    struct box box =
        draw_box(area, role_of_dir(dir), format_short("%s heat map", dir_titles[dir]).text);
    box_caption(&box.top, ROLE_DIM, "denser is more often");
    rate_map_draw(view, box.inside, row);
}

/* Where there is room for only one or two charts, the map takes the place of the last. */
static void draw_direction(const struct view *view, struct area area, enum stat_dir dir)
{
    struct traffic traffic = traffic_of(&view->from, view->device, dir);
    int charts = area.height >= 4 * SMALLEST_CHART ? 3 : area.height >= 2 * SMALLEST_CHART ? 2 : 1;
    if (view_has_rates(view) && (charts > 1) != view->flips_heat_map[PANE_HISTOGRAMS]) {
        draw_map(view, area_take_bottom(&area, (area.height + charts - 1) / charts),
                 &traffic.packets, dir);
        charts--;
    }
    if (charts > 1)
        draw_rates(view, area_take_bottom(&area, area.height / 2), &traffic.bytes, dir,
                   view->units.bytes ? "bytes" : "bits");
    if (charts > 0)
        draw_rates(view, area, &traffic.packets, dir, "packets");
}

static struct short_text bucket_name(struct stat_bucket bucket)
{
    if (bucket.high == UINT64_MAX)
        return format_short("%" PRIu64 "+", bucket.low);
    if (bucket.high == bucket.low)
        return format_short("%" PRIu64, bucket.low);
    return format_short("%" PRIu64 "-%" PRIu64, bucket.low, bucket.high);
}

static void draw_sizes(const struct view *view, struct area area,
                       const struct size_histogram *sizes, enum stat_dir dir)
{
    struct box box =
        draw_box(area, role_of_dir(dir), format_short("%s packet sizes", dir_titles[dir]).text);
    if (sizes->count > (size_t)box.inside.height)
        box_caption(&box.bottom, ROLE_WARN, "more in a taller window");
    int count_width = view->units.exact ? 2 * COUNT_WIDTH + 2 : COUNT_WIDTH;
    double most = 0;
    for (size_t i = 0; i < sizes->count; i++)
        most = fmax(most, stat_known_count(&sizes->buckets[i].value));
    for (size_t i = 0; i < sizes->count; i++) {
        const struct row *row = &sizes->buckets[i];
        double share = (double)row_measure(row, MEASURE_DELTA) / (double)sizes->packets;
        struct pen line = area_take_line(&box.inside);
        struct pen name = pen_take(&line, BUCKET_WIDTH);
        struct pen count = pen_take(&line, count_width);
        struct pen percent = pen_take(&line, PERCENT_WIDTH);
        pen_put(&name, ROLE_DIM, bucket_name(row->decl->bucket).text);
        pen_put_figure(count, role_of_row(row),
                       figure_of_row(&view->units, row, MEASURE_DELTA).text);
        pen_put_right(&percent, role_of_row(row), figure_percent(share).text);
        pen_take(&line, 1);
        graph_bar(line, role_of_dir(dir), stat_known_count(&row->value) / most);
    }
}

/* Takes the room that the size histograms need off the bottom of the area. */
static void draw_all_sizes(const struct view *view, struct area *area)
{
    struct size_histogram sizes[3];
    size_t longest = 0;
    for (enum stat_dir dir = STAT_NO_DIR; dir <= STAT_TX; dir++) {
        sizes_of(&sizes[dir], &view->from, view->device, dir);
        longest = sizes[dir].count > longest ? sizes[dir].count : longest;
    }
    if (longest == 0) {
        struct pen pen = area_line(area_take_bottom(area, 1), 0);
        pen_put(&pen, ROLE_DIM, " No source has packet size buckets for this device.");
        return;
    }
    int height = (int)longest + 2;
    int spare = area->height - SMALLEST_CHART + 1;
    struct area boxes = area_take_bottom(area, !view_has_rates(view) ? area->height
                                               : height < spare      ? height
                                                                     : spare);
    bool has_rx = sizes[STAT_RX].count > 0;
    bool has_tx = sizes[STAT_TX].count > 0;
    if (has_rx)
        draw_sizes(view, area_take_left(&boxes, boxes.width / (1 + has_tx)), &sizes[STAT_RX],
                   STAT_RX);
    if (has_tx)
        draw_sizes(view, boxes, &sizes[STAT_TX], STAT_TX);
    if (!has_rx && !has_tx)
        draw_sizes(view, boxes, &sizes[STAT_NO_DIR], STAT_NO_DIR);
}

static void draw(struct view *view, struct area area)
{
    pane_source_notes(view, &area, view->device);
    pane_refresh_note(view, &area);
    draw_all_sizes(view, &area);
    if (area.height > 0) {
        draw_direction(view, area_take_left(&area, area.width / 2), STAT_RX);
        draw_direction(view, area, STAT_TX);
    }
}

const struct pane histograms_pane = {
    .title = "Histograms",
    .number = 4,
    .needs_device = true,
    .footer = {ACTION_RESET, ACTION_SAMPLE_FASTER, ACTION_HEAT_MAP, ACTION_MARK, ACTION_UNITS,
               ACTION_PAUSE, ACTION_NEXT_PANE},
    .draw = draw,
};
