/* What happened when: episodes, the stretches between marks, and plots. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/episodes/journal.h"
#include "output/document/plot.h"
#include "output/document/sections.h"
#include "output/episodes/episode_wording.h"
#include "output/verdict/wording.h"
#include "util/alloc.h"
#include "util/clock.h"

enum { MOST_PLOTTED_DEVICES = 6 };

void document_episodes(struct document *document, const struct report *report)
{
    static const struct text_column columns[] = {
        {"Start (UTC)", true}, {"Length", true}, {"Lost", true},       {"Share", true},
        {"Where", false},      {"Why", false},   {"Meanwhile", false},
    };
    struct episode_listing listing = {0};
    episodes_list(&listing, &report->journal->growth.episodes, &report->from);
    if (listing.count)
        document_heading(document, 2, "Episodes");
    struct buffer text = {0};
    document_table(document, columns, COUNT_OF(columns));
    for (size_t i = 0; i < listing.count; i++) {
        const struct episode *episode = &listing.list[i];
        const struct cause *cause = &loss_causes[episode->cause];
        document_cell(document, "%s", document_time(episode->start.wall).text);
        document_cell(document, "%s", episode_length_text(episode).text);
        document_cell(document, "%s", format_grouped(episode->packets).text);
        document_cell(document, "%s", share_text(episode_share(episode)).text);
        document_cell(document, "%s %s %s", episode->owner, stat_dir_name(cause->dir),
                      loss_stage_name(cause->stage));
        document_cell(document, "%s%s", cause->title, intent_remark(cause));
        buffer_clear(&text);
        episode_append_context(&text, episode);
        document_cell(document, "%s", buffer_text(&text));
    }
    document_end_table(document);
    buffer_clear(&text);
    if (episodes_append_left_out(&text, &listing))
        document_paragraph(document, "Not listed", "%s", text.data);
    buffer_free(&text);
    free(listing.list);
}

void document_stretches(struct document *document, const struct report *report)
{
    static const struct text_column columns[] = {
        {"From", false}, {"To", false},   {"Length", true},  {"Verdict", false},
        {"Lost", true},  {"Share", true}, {"Reason", false}, {"Settings", false},
    };
    const struct stretches *stretches = &report->journal->stretches;
    if (!stretches->count)
        return;
    document_heading(document, 2, "Between marks");
    const struct stretch last = stretches_last(stretches, report->from.monitor);
    struct buffer text = {0};
    document_table(document, columns, COUNT_OF(columns));
    for (size_t i = 0; i < stretches->count + (last.end.time > last.start.time); i++) {
        const struct stretch *stretch = i < stretches->count ? &stretches->closed[i] : &last;
        document_cell(document, "%s", stretch->from);
        document_cell(document, "%s", stretch->to[0] ? stretch->to : "the end");
        document_cell(document, "%s", length_text(stretch->end.time - stretch->start.time).text);
        document_cell(document, "%s", verdict_state_name(stretch->state));
        document_cell(document, "%s", format_grouped(stretch->harmful).text);
        document_cell(document, "%s", share_text(stretch->share).text);
        document_cell(document, "%s", stretch->reason ? stretch->reason : "");
        buffer_clear(&text);
        stretch_append_settings(&text, stretches, stretch);
        document_cell(document, "%s", buffer_text(&text));
    }
    document_end_table(document);
    if (stretches->forgotten)
        document_paragraph(document, "Not listed", "%s earlier stretches.",
                           format_grouped(stretches->forgotten).text);
    buffer_free(&text);
}

/* `counts` has one for each of the plot's points. Returns their growth in all. */
static double add_line(struct plot *plot, const char *name, const double *counts)
{
    struct plot_line *line = &plot->lines[plot->line_count++];
    double total = 0;
    line->name = name;
    for (size_t i = 0; i + 1 < plot->point_count; i++) {
        double growth = counts[i + 1] < counts[i] ? 0 : counts[i + 1] - counts[i];
        line->rates[i] = growth / clock_seconds(plot->points[i + 1].time - plot->points[i].time);
        total += fmax(growth, 0);
    }
    return total;
}

/* The plot's points are those of the series from `first` on, and perhaps the present. */
static double add_traffic(struct plot *plot, const struct report *report,
                          const struct device_series *device, size_t first)
{
    double counts[MAX_POINTS + 1] = {0};
    double total = 0;
    plot->line_count = 0;
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        for (size_t i = 0; i < plot->point_count; i++)
            counts[i] = first + i < report->journal->series.count
                            ? device->packets[first + i][dir - STAT_RX]
                            : series_packets(report->from.monitor, device->device_id, dir);
        total += add_line(plot, stat_dir_name(dir), counts);
    }
    return total;
}

static bool has_episodes(const struct episodes *episodes, uint32_t device_id)
{
    for (size_t i = 0; i < episodes->count; i++)
        if (episodes->list[i].device_id == device_id)
            return true;
    return false;
}

/* Those that lost packets come first, and then the busiest. */
static void plot_devices(struct document *document, const struct report *report, struct plot *plot,
                         size_t first)
{
    const struct series *series = &report->journal->series;
    double ranks[MAX_SERIES] = {0};
    for (size_t i = 0; i < series->device_count; i++) {
        uint32_t id = series->devices[i]->device_id;
        if (monitor_device_state(report->from.monitor, id))
            ranks[i] = add_traffic(plot, report, series->devices[i], first) *
                       (has_episodes(&report->journal->growth.episodes, id) ? 1e20 : 1);
    }
    for (int shown = 0; shown < MOST_PLOTTED_DEVICES; shown++) {
        size_t best = 0;
        for (size_t i = 1; i < series->device_count; i++)
            best = ranks[i] > ranks[best] ? i : best;
        if (!(ranks[best] > 0))
            return;
        ranks[best] = 0;
        const struct device_series *device = series->devices[best];
        add_traffic(plot, report, device, first);
        document_heading(document, 3, "Packets a second on %s",
                         monitor_device_state(report->from.monitor, device->device_id)->label);
        document_plot(document, plot);
    }
}

void document_plots(struct document *document, const struct report *report)
{
    const struct monitor *monitor = report->from.monitor;
    const struct series *series = &report->journal->series;
    struct series_point points[MAX_POINTS + 1];
    double lost[MAX_POINTS + 1] = {0};
    size_t first = 0;
    while (first < series->count &&
           series->points[first].time < monitor->marks[report->from.mark].time)
        first++;
    size_t count = series->count - first;
    memcpy(points, series->points + first, count * sizeof *points);
    if (count && monitor->time > points[count - 1].time)
        points[count++] =
            (struct series_point){monitor->time, monitor->wall, report->journal->growth.lost};
    if (count < 3 || monitor->is_untimed)
        return;
    document_heading(document, 2, "Over time");
    document_paragraph(document, NULL, "From %s to %s UTC. Each step is a mean over about %s.",
                       document_time(points[0].wall).text, document_time(monitor->wall).text,
                       length_text((monitor->time - points[0].time) / (int64_t)(count - 1)).text);
    struct plot plot = {points, count, .stretches = &report->journal->stretches};
    /* A count that was taken back later was never lost. */
    for (size_t i = count; i-- > 0;)
        lost[i] = fmin((double)points[i].lost, i + 1 < count ? lost[i + 1] : INFINITY);
    if (add_line(&plot, "lost", lost) > 0) {
        document_heading(document, 3, "Packets lost a second");
        document_plot(document, &plot);
    }
    plot_devices(document, report, &plot, first);
}
