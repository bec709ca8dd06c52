#include "ui/toolkit/heat_map.h"

#include <math.h>

#include "util/format.h"

enum { LABEL_WIDTH = 8, GROUP = 16, WIDEST_CELL = 4, LEGEND_LINES = 2, MOST_PER_CELL = 1 << 16 };
enum { MOST_CELLS = 1 << 20 }; /* more than any screen has */

/* Where there are too many for the room, a cell stands for the highest of several. */
struct grid {
    int cell_width, per_line, per_cell, lines;
};

static int cells_of(const struct heat_band *band, int per_cell)
{
    if (!band->count)
        return 0;
    int last = band->cells[band->count - 1].number / per_cell;
    return last < MOST_CELLS ? last + 1 : MOST_CELLS;
}

static struct grid fit_grid(int width, int most_lines, const struct heat_band *bands, size_t count)
{
    struct grid grid = {.cell_width = WIDEST_CELL, .per_cell = 1};
    for (;;) {
        int groups = (width - LABEL_WIDTH + 1) / (GROUP * grid.cell_width + 1);
        bool on_one_line = true;
        grid.per_line = GROUP * (groups > 1 ? groups : 1);
        grid.lines = 0;
        for (size_t i = 0; i < count; i++) {
            int cells = cells_of(&bands[i], grid.per_cell);
            grid.lines += (cells + grid.per_line - 1) / grid.per_line;
            on_one_line &= cells <= grid.per_line;
        }
        bool fits = groups > 0 && grid.lines <= most_lines - LEGEND_LINES;
        if (grid.cell_width > 1 && !(fits && on_one_line))
            grid.cell_width--;
        else if (!fits && grid.per_cell < MOST_PER_CELL)
            grid.per_cell *= 2;
        else
            return grid;
    }
}

struct area heat_map_reserve(struct area *area, const struct heat_band *bands, size_t count,
                             int most_lines)
{
    if (most_lines < LEGEND_LINES + (int)count)
        most_lines = LEGEND_LINES + (int)count;
    return area_take_top(area,
                         fit_grid(area->width, most_lines, bands, count).lines + LEGEND_LINES);
}

static struct pen cell_pen(struct pen line, struct grid grid, int column)
{
    pen_take(&line, LABEL_WIDTH + column * grid.cell_width + column / GROUP);
    return pen_take(&line, grid.cell_width - (grid.cell_width > 2));
}

/* The top of each cell stays free, so that lines do not merge. */
static void draw_cell(struct pen pen, struct heat_cell cell, double highest)
{
    const struct glyphs *glyphs = pen.theme->glyphs;
    double fraction = cell.load > 0 ? cell.load / highest : 0;
    enum role role = (enum role)(ROLE_HEAT + (int)fmin(fraction * HEAT_SHADES, HEAT_SHADES - 1));
    if (fraction > 0)
        pen_fill(&pen, cell.has_drops ? ROLE_ALARM : role,
                 glyphs->heat[(int)ceil(fraction * HEAT_LEVELS) - 1]);
    else
        pen_fill(&pen, cell.has_drops ? ROLE_ALARM : ROLE_FRAME,
                 isnan(cell.load) ? "-" : glyphs->track);
}

static void draw_band(struct area *area, const struct heat_band *band, struct grid grid,
                      uint64_t cursor)
{
    double highest = 0;
    for (size_t i = 0; i < band->count; i++)
        highest = fmax(highest, band->cells[i].load);
    struct area lines =
        area_take_top(area, (cells_of(band, grid.per_cell) + grid.per_line - 1) / grid.per_line);
    for (int line = 0; line < lines.height; line++) {
        struct pen pen = area_line(lines, line);
        pen = pen_take(&pen, LABEL_WIDTH - 1);
        pen_put_right(&pen, band->role,
                      format_short("%d", line * grid.per_line * grid.per_cell).text);
        pen_put(&pen, band->role, band->name);
    }
    for (size_t i = 0; i < band->count;) {
        struct heat_cell cell = band->cells[i];
        int place = cell.number / grid.per_cell;
        struct pen pen =
            cell_pen(area_line(lines, place / grid.per_line), grid, place % grid.per_line);
        for (; i < band->count && band->cells[i].number / grid.per_cell == place; i++) {
            cell.load = fmax(cell.load, band->cells[i].load);
            cell.has_drops |= band->cells[i].has_drops;
            pen.highlighted |= band->cells[i].key == cursor;
        }
        draw_cell(pen, cell, highest);
    }
}

static void draw_ruler(struct pen line, struct grid grid, int cells)
{
    int step = grid.cell_width > 2 ? 4 : GROUP / 2;
    for (int column = 0; column < grid.per_line && column < cells; column += step) {
        struct pen pen = cell_pen(line, grid, column);
        pen.end = line.end;
        pen_put_whole(&pen, ROLE_DIM, format_short("+%d", column * grid.per_cell).text);
    }
}

static void draw_legend(struct pen line, struct grid grid, const char *measure)
{
    pen_take(&line, LABEL_WIDTH);
    pen_printf(&line, ROLE_DIM, "%s: 0 ", measure);
    for (int level = 0; level <= HEAT_LEVELS; level++)
        draw_cell(pen_take(&line, 1), (struct heat_cell){.load = level}, HEAT_LEVELS);
    pen_put(&line, ROLE_DIM, " highest   ");
    draw_cell(pen_take(&line, 1), (struct heat_cell){.load = 1, .has_drops = true}, HEAT_LEVELS);
    pen_put(&line, ROLE_DIM, " drops");
    if (grid.per_cell > 1)
        pen_printf(&line, ROLE_WARN, "   %d to a cell", grid.per_cell);
}

void heat_map_draw(struct area area, const struct heat_band *bands, size_t count,
                   const char *measure, uint64_t cursor)
{
    struct grid grid = fit_grid(area.width, area.height, bands, count);
    struct pen ruler = area_take_line(&area);
    int most_cells = 0;
    for (size_t i = 0; i < count; i++) {
        draw_band(&area, &bands[i], grid, cursor);
        if (cells_of(&bands[i], grid.per_cell) > most_cells)
            most_cells = cells_of(&bands[i], grid.per_cell);
    }
    draw_ruler(ruler, grid, most_cells);
    draw_legend(area_take_line(&area), grid, measure);
}
