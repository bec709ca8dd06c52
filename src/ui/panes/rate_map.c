#include "ui/panes/rate_map.h"

#include <math.h>
#include <stdlib.h>

#include "ui/panes/chart.h"
#include "util/alloc.h"

enum { SHORTEST_MAP = 4 };

/* The lowest line is for no traffic, and each above it for `bands_each` bands. */
struct map_scale {
    size_t first_band, bands_each;
};

static struct map_scale fit_scale(const struct rate_spread *spreads, size_t count, size_t lines)
{
    size_t low = SPREAD_BANDS;
    size_t high = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t band = 1; band < SPREAD_BANDS; band++) {
            low = spreads[i].weights[band] && band < low ? band : low;
            high = spreads[i].weights[band] && band > high ? band : high;
        }
    }
    if (high == 0)
        return (struct map_scale){0};
    size_t each = (high - low) / lines + 1;
    size_t spare = each * lines - (high - low + 1);
    size_t below = spare / 2 < low - 1 ? spare / 2 : low - 1;
    return (struct map_scale){low - below, each};
}

/* Line 0 is the lowest. */
static uint8_t weight_at(const struct rate_spread *spread, struct map_scale scale, size_t line)
{
    if (line == 0)
        return spread->weights[0];
    uint8_t most = 0;
    size_t first = scale.first_band + (line - 1) * scale.bands_each;
    for (size_t band = first; band < first + scale.bands_each && band < SPREAD_BANDS; band++)
        most = spread->weights[band] > most ? spread->weights[band] : most;
    return most;
}

static uint8_t heaviest(const struct rate_spread *spread)
{
    uint8_t most = 0;
    for (size_t band = 0; band < SPREAD_BANDS; band++)
        most = spread->weights[band] > most ? spread->weights[band] : most;
    return most;
}

static void draw_cell(struct pen pen, enum role role, uint8_t weight, uint8_t most)
{
    if (weight)
        pen_fill(&pen, role, pen.theme->glyphs->density[(weight * DENSITIES - 1) / most]);
}

void rate_map_draw(const struct view *view, struct area area, const struct row *row)
{
    if (area.height < SHORTEST_MAP || area.width <= CHART_AXIS_WIDTH || !row->track)
        return;
    struct pen time_axis = area_line(area_take_bottom(&area, 1), 0);
    size_t count = (size_t)(area.width - CHART_AXIS_WIDTH);
    struct rate_spread *spreads = xcalloc(count, sizeof *spreads);
    history_read_spread(row->track->history, &view->from.monitor->clock, row->index,
                        chart_columns(view, count), spreads);
    struct map_scale scale = fit_scale(spreads, count, (size_t)area.height - 1);
    for (size_t line = 0; line < (size_t)area.height; line++) {
        struct pen pen = area_line(area, area.height - 1 - (int)line);
        struct pen label = pen_take(&pen, CHART_AXIS_WIDTH - 1);
        pen_take(&pen, 1);
        if (line && !scale.bands_each)
            break;
        size_t band = line ? scale.first_band + (line - 1) * scale.bands_each : 0;
        pen_put_right(&label, ROLE_DIM, format_si(spread_band_low(band), NULL).text);
        for (size_t i = 0; i < count; i++)
            draw_cell(pen_take(&pen, 1), line ? role_of_dir(row->decl->dir) : ROLE_FRAME,
                      weight_at(&spreads[i], scale, line), heaviest(&spreads[i]));
    }
    free(spreads);
    chart_time_axis(view, time_axis, row, count);
}
