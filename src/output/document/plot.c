#include "output/document/plot.h"

#include <math.h>
#include <string.h>

#include "util/clock.h"

enum { WIDTH = 960, HEIGHT = 150, LEFT = 56, RIGHT = WIDTH - 8, TOP = 22, BOTTOM = HEIGHT - 20 };
enum { TIME_LABELS = 5, BLOCKS = 72, ROOM_FOR_MARK = 70 };

static double highest_of(const struct plot *plot, const struct plot_line *line)
{
    double highest = 0;
    for (size_t i = 0; i + 1 < plot->point_count; i++)
        highest = fmax(highest, line->rates[i]);
    return highest;
}

/* From 0 at the first point to 1 at the last. */
static double place_of(const struct plot *plot, int64_t time)
{
    return (double)(time - plot->points[0].time) /
           (double)(plot->points[plot->point_count - 1].time - plot->points[0].time);
}

static double x_of(const struct plot *plot, int64_t time)
{
    return LEFT + (RIGHT - LEFT) * place_of(plot, time);
}

static void write_blocks(struct document *document, const struct plot *plot,
                         const struct plot_line *line)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double highest = highest_of(plot, line);
    buffer_printf(document->out, "    %-4s ", line->name);
    for (int column = 0; column < BLOCKS; column++) {
        double rate = NAN;
        for (size_t i = 0; i + 1 < plot->point_count; i++)
            if (place_of(plot, plot->points[i].time) * BLOCKS < column + 1 &&
                place_of(plot, plot->points[i + 1].time) * BLOCKS > column)
                rate = fmax(rate, line->rates[i]);
        buffer_puts(document->out, isnan(rate) ? " "
                                   : rate > 0  ? blocks[(int)ceil(rate / highest * 8) - 1]
                                               : ".");
    }
    buffer_printf(document->out, " up to %s\n", format_si(highest, "pps").text);
}

/* 1, 2 or 5 times a power of ten. */
static double round_up(double value)
{
    if (value <= 0)
        return 1;
    double power = pow(10, floor(log10(value)));
    double digit = value / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void write_axes(struct document *document, const struct plot *plot, double top)
{
    for (int i = 0; i <= 2; i++) {
        int y = BOTTOM - (BOTTOM - TOP) * i / 2;
        buffer_printf(document->out,
                      "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>"
                      "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n",
                      LEFT, RIGHT, y, y, LEFT - 6, y + 4, format_si(top * i / 2, NULL).text);
    }
    const struct series_point *first = plot->points;
    int64_t length = plot->points[plot->point_count - 1].time - first->time;
    for (int i = 0; first->wall != NO_WALL_TIME && i < TIME_LABELS; i++) {
        int64_t passed = length / (TIME_LABELS - 1) * i;
        /* From the nearest point, as the clock may have been set meanwhile. */
        const struct series_point *near = first;
        while (near + 1 < first + plot->point_count && near[1].time <= first->time + passed)
            near++;
        if (near->wall == NO_WALL_TIME)
            continue;
        struct short_text time = document_time(near->wall + (first->time + passed - near->time));
        bool has_days = length > 43200 * SECOND;
        buffer_printf(document->out, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\">%.*s</text>\n",
                      x_of(plot, first->time + passed), HEIGHT - 4,
                      i == 0                ? "start"
                      : i + 1 < TIME_LABELS ? "middle"
                                            : "end",
                      has_days               ? 11
                      : length < 20 * SECOND ? 10
                                             : 8,
                      time.text + (has_days ? 5 : 11));
    }
}

static void write_marks(struct document *document, const struct plot *plot)
{
    double free_from = 0;
    for (size_t i = 0; i < plot->stretches->count; i++) {
        const struct stretch *stretch = &plot->stretches->closed[i];
        double x = x_of(plot, stretch->end.time);
        if (x <= LEFT)
            continue;
        buffer_printf(document->out,
                      "<line class=\"mark\" x1=\"%.1f\" x2=\"%.1f\" y1=\"4\" y2=\"%d\"/>", x, x,
                      BOTTOM);
        if (x < free_from)
            continue;
        free_from = x + ROOM_FOR_MARK;
        buffer_printf(document->out, "<text x=\"%.1f\" y=\"14\">", x + 4);
        document_append_text(document, stretch->to);
        buffer_puts(document->out, "</text>\n");
    }
}

static void write_line(struct document *document, const struct plot *plot, size_t which, double top)
{
    const struct plot_line *line = &plot->lines[which];
    bool has_bars = strcmp(line->name, "lost") == 0;
    buffer_printf(document->out, "<path class=\"%s\" d=\"", has_bars ? "bad" : line->name);
    for (size_t i = 0; i + 1 < plot->point_count; i++) {
        double left = x_of(plot, plot->points[i].time);
        double right = x_of(plot, plot->points[i + 1].time);
        double y = BOTTOM - (BOTTOM - TOP) * line->rates[i] / top;
        /* The smallest loss must show. */
        if (has_bars && line->rates[i] > 0)
            buffer_printf(document->out, "M%.1f %dV%.1fH%.1fV%dZ", left, BOTTOM,
                          fmin(y, BOTTOM - 2), right, BOTTOM);
        else if (!has_bars && !isnan(y))
            buffer_printf(document->out, "%c%.1f %.1fH%.1f",
                          i && !isnan(line->rates[i - 1]) ? 'L' : 'M', left, y, right);
    }
    buffer_puts(document->out, "\"/>\n");
    if (!has_bars)
        buffer_printf(document->out, "<text class=\"%s\" x=\"%zu\" y=\"11\">%s</text>\n",
                      line->name, 4 + 22 * which, line->name);
}

void document_plot(struct document *document, const struct plot *plot)
{
    if (document->markup != MARKUP_HTML) {
        for (size_t i = 0; i < plot->line_count; i++)
            write_blocks(document, plot, &plot->lines[i]);
        buffer_puts(document->out, "\n");
        return;
    }
    double highest = 0;
    for (size_t i = 0; i < plot->line_count; i++)
        highest = fmax(highest, highest_of(plot, &plot->lines[i]));
    buffer_printf(document->out,
                  "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"up to %s\">\n", WIDTH,
                  HEIGHT, format_si(highest, "packets a second").text);
    write_axes(document, plot, round_up(highest));
    write_marks(document, plot);
    for (size_t i = 0; i < plot->line_count; i++)
        write_line(document, plot, i, round_up(highest));
    buffer_puts(document->out, "</svg>\n");
}
