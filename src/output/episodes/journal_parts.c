/* The episodes and stretches of a summary, in text, JSON and CSV. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/episodes/journal.h"
#include "output/episodes/episode_wording.h"
#include "output/json_writer.h"
#include "output/report.h"
#include "output/text_table.h"
#include "output/verdict/wording.h"
#include "util/clock.h"

/* Of a report with a journal. */
struct journal_rows {
    struct episode_listing episodes;
    const struct stretches *stretches;
    struct stretch last;
    size_t stretch_count; /* 0 for a run with no marks */
};

static struct journal_rows rows_of(const struct report *report)
{
    struct journal_rows rows = {.stretches = &report->journal->stretches};
    episodes_list(&rows.episodes, &report->journal->growth.episodes, &report->from);
    if (rows.stretches->count) {
        rows.last = stretches_last(rows.stretches, report->from.monitor);
        rows.stretch_count = rows.stretches->count + (rows.last.end.time > rows.last.start.time);
    }
    return rows;
}

static const struct stretch *stretch_at(const struct journal_rows *rows, size_t at)
{
    return at < rows->stretches->count ? &rows->stretches->closed[at] : &rows->last;
}

static struct short_text seconds_text(int64_t nanoseconds)
{
    return format_short("%.9f", clock_seconds(nanoseconds));
}

static void append_lost(struct buffer *out, uint64_t packets, double share)
{
    buffer_printf(out, "%" PRIu64 " lost", packets);
    if (packets && isfinite(share))
        buffer_printf(out, " (%s)", share_text(share).text);
}

static void append_episode(struct buffer *out, const struct episode *episode)
{
    const struct cause *cause = &loss_causes[episode->cause];
    buffer_printf(out, "episode %s for %s: ", format_utc(episode->start.wall).text,
                  episode_length_text(episode).text);
    append_lost(out, episode->packets, episode_share(episode));
    buffer_printf(out, ": %s %s %s: %s%s%s", episode->owner, stat_dir_name(cause->dir),
                  loss_stage_name(cause->stage), cause->title, intent_remark(cause),
                  episode->bursts || episode->note_count ? "; meanwhile " : "");
    episode_append_context(out, episode);
}

static void append_stretch(struct buffer *out, const struct stretches *stretches,
                           const struct stretch *stretch)
{
    buffer_printf(out, "stretch from '%s' for %s: %s: ", stretch->from,
                  length_text(stretch->end.time - stretch->start.time).text,
                  verdict_state_name(stretch->state));
    append_lost(out, stretch->harmful, stretch->share);
    if (stretch->unclear)
        buffer_printf(out, ", %" PRIu64 " that may be intended", stretch->unclear);
    if (stretch->reason)
        buffer_printf(out, ", chiefly %s", stretch->reason);
    buffer_puts(out, stretches->change_count ? "; " : "");
    stretch_append_settings(out, stretches, stretch);
}

static void write_line(struct buffer *out, struct buffer *line)
{
    text_remark(out, "%s", buffer_text(line));
    buffer_clear(line);
}

void journal_write_text(struct buffer *out, const struct report *report)
{
    struct journal_rows rows = rows_of(report);
    struct buffer line = {0};
    for (size_t i = 0; i < rows.episodes.count; i++) {
        append_episode(&line, &rows.episodes.list[i]);
        write_line(out, &line);
    }
    if (episodes_append_left_out(&line, &rows.episodes))
        write_line(out, &line);
    if (rows.stretches->forgotten)
        text_remark(out, "%" PRIu64 " earlier stretches were let go", rows.stretches->forgotten);
    for (size_t i = 0; i < rows.stretch_count; i++) {
        append_stretch(&line, rows.stretches, stretch_at(&rows, i));
        write_line(out, &line);
    }
    buffer_free(&line);
    free(rows.episodes.list);
}

static void put_period(struct buffer *out, int64_t start, int64_t end, int64_t length)
{
    json_text(out, "start", start == NO_WALL_TIME ? NULL : format_utc(start).text);
    json_text(out, "end", end == NO_WALL_TIME ? NULL : format_utc(end).text);
    json_number(out, "duration", seconds_text(length));
}

static void put_note(struct buffer *out, const char *type, const char *message)
{
    json_open(out, NULL, '{');
    json_text(out, "type", type);
    json_text(out, "message", message);
    json_close(out, '}');
}

static const char *device_of(const struct episode *episode)
{
    return episode->device[0] ? episode->device : NULL;
}

static void put_episode(struct buffer *out, const struct episode *episode)
{
    const struct cause *cause = &loss_causes[episode->cause];
    json_open(out, NULL, '{');
    put_period(out, episode->start.wall, episode->end.wall,
               episode->end.time - episode->start.time);
    json_integer(out, "packets", episode->packets);
    json_decimal(out, "share", episode_share(episode));
    json_text(out, "device", device_of(episode));
    json_text(out, "netns", episode->netns[0] ? episode->netns : NULL);
    json_text(out, "dir", stat_dir_name(cause->dir));
    json_text(out, "stage", loss_stage_name(cause->stage));
    json_text(out, "reason", cause_reason(cause));
    json_text(out, "cause", cause->id);
    if (cause->intent == PERHAPS_INTENDED)
        json_text(out, "intended", NULL);
    else
        json_truth(out, "intended", false);
    json_open(out, "meanwhile", '[');
    if (episode->bursts)
        put_note(out, "burst", episode_bursts_text(episode).text);
    for (size_t i = 0; i < episode->note_count; i++)
        put_note(out, episode->notes[i].type, episode->notes[i].text);
    json_close(out, ']');
    json_if_true(out, "meanwhile_left_out", episode->has_more_notes);
    json_close(out, '}');
}

static void put_stretch(struct buffer *out, const struct stretches *stretches,
                        const struct stretch *stretch)
{
    json_open(out, NULL, '{');
    json_text(out, "from", stretch->from);
    json_text(out, "to", stretch->to[0] ? stretch->to : NULL);
    put_period(out, stretch->start.wall, stretch->end.wall,
               stretch->end.time - stretch->start.time);
    json_text(out, "state", verdict_state_name(stretch->state));
    json_integer(out, "harmful", stretch->harmful);
    json_integer(out, "unclear", stretch->unclear);
    json_decimal(out, "share", stretch->share);
    json_text(out, "reason", stretch->reason);
    json_open(out, "settings", '[');
    struct stretch_setting setting;
    for (size_t at = 0; stretch_next_setting(stretches, stretch, &at, &setting);) {
        json_open(out, NULL, '{');
        json_text(out, "device", setting.device[0] ? setting.device : NULL);
        if (setting.netns[0])
            json_text(out, "netns", setting.netns);
        json_text(out, "name", setting.name);
        json_setting(out, "value", setting.value);
        json_if_true(out, "changed", setting.changed);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

static void put_settings(struct buffer *out, const struct monitor *monitor)
{
    struct parameters parameters = {0};
    json_open(out, "settings", '[');
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        parameters_find(&parameters, &monitor->device_states[i]);
        json_open_device(out, &monitor->device_states[i]);
        json_open(out, "values", '{');
        for (size_t at = 0; at < parameters.count; at++)
            json_setting(out, parameters.list[at].name, parameters.list[at].value);
        json_close(out, '}');
        json_close(out, '}');
    }
    json_close(out, ']');
    free(parameters.list);
}

void journal_write_json(struct buffer *out, const struct report *report)
{
    struct journal_rows rows = rows_of(report);
    json_open(out, "episodes", '[');
    for (size_t i = 0; i < rows.episodes.count; i++)
        put_episode(out, &rows.episodes.list[i]);
    json_close(out, ']');
    if (rows.episodes.left_out.count) {
        json_open(out, "episodes_left_out", '{');
        json_integer(out, "episodes", rows.episodes.left_out.count);
        json_integer(out, "packets", rows.episodes.left_out.packets);
        json_close(out, '}');
    }
    json_open(out, "stretches", '[');
    for (size_t i = 0; i < rows.stretch_count; i++)
        put_stretch(out, rows.stretches, stretch_at(&rows, i));
    json_close(out, ']');
    if (rows.stretches->forgotten)
        json_integer(out, "stretches_left_out", rows.stretches->forgotten);
    put_settings(out, report->from.monitor);
    free(rows.episodes.list);
}

static void put_fact(const struct csv_facts *facts, struct csv_fact fact, const char *name,
                     struct short_text value)
{
    fact.name = name;
    fact.value = value;
    if (value.text[0])
        csv_append_fact(facts, &fact);
}

static struct short_text decimal_or_nothing(double value)
{
    return isfinite(value) ? format_decimal(value) : format_short("%s", "");
}

void bursts_write_csv(const struct csv_facts *facts, struct report_bursts bursts)
{
    for (size_t i = 0; i < bursts.count; i++) {
        const struct burst *burst = &bursts.list[i].burst;
        struct csv_fact fact = {burst->wall, burst->device, "burst", .dir = burst->dir,
                                .queue = burst->queue};
        put_fact(facts, fact, "burst_packets", format_integer(burst->packets));
        put_fact(facts, fact, "burst_seconds", seconds_text(burst->duration));
        put_fact(facts, fact, "burst_peak", decimal_or_nothing(burst->peak));
        if (burst->flags & BURST_HAS_BYTES)
            put_fact(facts, fact, "burst_bytes", format_integer(burst->bytes));
        fact.is_lower_bound = burst->flags & BURST_DROPS_MAY_LAG;
        if (burst->flags & BURST_HAS_DROPS)
            put_fact(facts, fact, "burst_drops", format_integer(burst->drops));
    }
}

void journal_write_csv(const struct csv_facts *facts, const struct report *report)
{
    struct journal_rows rows = rows_of(report);
    for (size_t i = 0; i < rows.episodes.count; i++) {
        const struct episode *episode = &rows.episodes.list[i];
        const struct cause *cause = &loss_causes[episode->cause];
        const struct csv_fact fact = {
            episode->start.wall, episode->device_id == NO_DEVICE ? NULL : episode->owner,
            "episode",           cause_reason(cause),
            .dir = cause->dir,   .queue = STAT_NONE};
        put_fact(facts, fact, "episode_packets", format_integer(episode->packets));
        put_fact(facts, fact, "episode_seconds",
                 seconds_text(episode->end.time - episode->start.time));
        put_fact(facts, fact, "episode_share", decimal_or_nothing(episode_share(episode)));
    }
    if (rows.episodes.left_out.count)
        put_fact(facts,
                 (struct csv_fact){report->from.monitor->wall, NULL, "episode", .queue = STAT_NONE},
                 "episodes_left_out", format_integer(rows.episodes.left_out.count));
    for (size_t i = 0; i < rows.stretch_count; i++) {
        const struct stretch *stretch = stretch_at(&rows, i);
        const struct csv_fact fact = {stretch->start.wall, NULL, "stretch", stretch->from,
                                      .queue = STAT_NONE};
        put_fact(facts, fact, "stretch_harmful", format_integer(stretch->harmful));
        put_fact(facts, fact, "stretch_seconds",
                 seconds_text(stretch->end.time - stretch->start.time));
        put_fact(facts, fact, "stretch_share", decimal_or_nothing(stretch->share));
    }
    free(rows.episodes.list);
}
