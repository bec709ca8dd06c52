#include "output/compare/comparison_formats.h"

#include <math.h>
#include <string.h>

#include "output/compare/comparison_document.h"
#include "output/exposition.h"
#include "output/json_writer.h"
#include "util/alloc.h"

static const char *const side_names[SIDES] = {"before", "after"};
static const char *const kind_names[] = {"losses", "stats", "settings"};
static const char *const key_names[][ROW_KEYS] = {
    [COMPARED_LOSSES] = {"device", "reason", "stage", "dir", "intent"},
    [COMPARED_STATS] = {"device", "name", "source", "dir", "trouble"},
    [COMPARED_SETTINGS] = {"device", "name"},
};

static void put_recording(struct buffer *out, const char *key,
                          const struct compared_recording *recording)
{
    json_open(out, key, '{');
    json_text(out, "file", recording->path);
    json_integer(out, "runs", recording->runs);
    json_decimal(out, "elapsed", recording->elapsed);
    json_text(out, "state", verdict_state_name(recording->state));
    json_integer(out, "harmful", recording->harmful.count);
    json_decimal(out, "rate", recording->harmful.rate);
    json_decimal(out, "share", recording->harmful.share);
    json_integer(out, "unclear", recording->unclear);
    json_integer(out, "elsewhere", recording->elsewhere);
    json_integer(out, "gaps", recording->gaps);
    json_close(out, '}');
}

static void put_figures(struct buffer *out, const char *key, enum compared kind,
                        const struct compared_figures *figures)
{
    if (!figures->is_known) {
        json_text(out, key, NULL);
        return;
    }
    if (kind == COMPARED_SETTINGS) {
        json_setting(out, key, figures->value);
        return;
    }
    json_open(out, key, '{');
    json_integer(out, kind == COMPARED_LOSSES ? "packets" : "delta", figures->count);
    json_decimal(out, "rate", figures->rate);
    if (kind == COMPARED_LOSSES)
        json_decimal(out, "share", figures->share);
    else
        json_decimal(out, "peak", figures->peak);
    json_if_true(out, "lower_bound", figures->is_lower_bound);
    json_close(out, '}');
}

/* NULL for a row that is neither better nor worse by nature. */
static const char *change_of(enum compared kind, const struct compared_row *row)
{
    return kind == COMPARED_LOSSES && strcmp(row->keys[BY_KIND], "intended") != 0
               ? change_name(change_between(&row->sides[BEFORE], &row->sides[AFTER]))
               : NULL;
}

static void put_row(struct buffer *out, const struct comparison *comparison, enum compared kind,
                    const struct compared_row *row)
{
    const struct compared_place place = comparison_place(comparison, row);
    json_open(out, NULL, '{');
    json_text(out, "device", place.device);
    if (place.netns)
        json_text(out, "netns", place.netns);
    for (size_t i = BY_NAME; i < ROW_KEYS && key_names[kind][i]; i++)
        json_text(out, key_names[kind][i], row->keys[i][0] ? row->keys[i] : NULL);
    if (kind == COMPARED_LOSSES)
        json_text(out, "change", change_of(kind, row));
    for (enum side side = BEFORE; side < SIDES; side++)
        put_figures(out, side_names[side], kind, &row->sides[side]);
    json_close(out, '}');
}

static void write_json(struct buffer *out, const struct comparison *comparison)
{
    buffer_puts(out, "{");
    json_integer(out, "version", 1);
    json_text(out, "change", change_name(comparison_change(comparison)));
    for (enum side side = BEFORE; side < SIDES; side++)
        put_recording(out, side_names[side], &comparison->recordings[side]);
    json_open(out, "pairs", '[');
    for (size_t i = 0; i < comparison->pair_count; i++) {
        json_open(out, NULL, '{');
        for (enum side side = BEFORE; side < SIDES; side++)
            json_text(out, side_names[side], comparison->pairs[i].names[side]);
        json_close(out, '}');
    }
    json_close(out, ']');
    for (enum compared kind = 0; kind < COUNT_OF(kind_names); kind++) {
        json_open(out, kind_names[kind], '[');
        for (size_t i = 0; i < comparison->rows[kind].count; i++)
            put_row(out, comparison, kind, &comparison->rows[kind].list[i]);
        json_close(out, ']');
    }
    buffer_puts(out, "}\n");
}

static void append_csv_row(struct buffer *out, enum compared kind, const struct compared_row *row)
{
    buffer_puts(out, kind_names[kind]);
    for (size_t i = 0; i < ROW_KEYS; i++) {
        buffer_puts(out, ",");
        csv_append_text(out, row->keys[i]);
    }
    buffer_puts(out, ",");
    csv_append_text(out, change_of(kind, row));
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct compared_figures *figures = &row->sides[side];
        bool has_count = figures->is_known && !figures->value;
        const double decimals[] = {figures->rate, kind == COMPARED_LOSSES ? figures->share : NAN,
                                   kind == COMPARED_STATS ? figures->peak : NAN};
        buffer_puts(out, ",");
        csv_append_text(out, has_count ? format_integer(figures->count).text : figures->value);
        for (size_t i = 0; i < COUNT_OF(decimals); i++)
            buffer_printf(out, ",%s",
                          has_count && isfinite(decimals[i]) ? format_decimal(decimals[i]).text
                                                             : "");
        buffer_puts(out, figures->is_lower_bound ? ",true" : ",");
    }
    buffer_puts(out, "\n");
}

static void write_csv(struct buffer *out, const struct comparison *comparison)
{
    buffer_puts(out, "table,device,name,place,dir,kind,change,"
                     "before,before_rate,before_share,before_peak,before_lower_bound,"
                     "after,after_rate,after_share,after_peak,after_lower_bound\n");
    for (enum compared kind = 0; kind < COUNT_OF(kind_names); kind++)
        for (size_t i = 0; i < comparison->rows[kind].count; i++)
            append_csv_row(out, kind, &comparison->rows[kind].list[i]);
}

static void expose_row(struct exposition *exposition, enum compared kind,
                       const struct compared_row *row, enum side side)
{
    const struct metric_family families[] = {
        GAUGE("compared_lost_packets", "Packets lost in a recording."),
        GAUGE("compared_growth", "What a counter grew by in a recording."),
        GAUGE("compared_setting_info", "A setting that differs between the recordings."),
    };
    const struct compared_figures *figures = &row->sides[side];
    struct buffer labels = {0};
    labels_add(&labels, "run", side_names[side]);
    for (size_t i = 0; i < ROW_KEYS && key_names[kind][i]; i++)
        labels_add(&labels, key_names[kind][i], row->keys[i]);
    labels_add(&labels, "value", figures->value);
    if (figures->is_known)
        expose(exposition, families[kind], labels.data,
               figures->value ? "1" : format_integer(figures->count).text);
    buffer_free(&labels);
}

static void write_prometheus(struct buffer *out, const struct comparison *comparison)
{
    struct exposition exposition = {0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (isfinite(comparison->recordings[side].elapsed))
            expose(&exposition, GAUGE("compared_seconds", "The length of a recording."),
                   format_short("run=\"%s\"", side_names[side]).text,
                   format_decimal(comparison->recordings[side].elapsed).text);
        for (enum compared kind = 0; kind < COUNT_OF(kind_names); kind++)
            for (size_t i = 0; i < comparison->rows[kind].count; i++)
                expose_row(&exposition, kind, &comparison->rows[kind].list[i], side);
    }
    exposition_finish(&exposition, out);
}

void comparison_write(struct buffer *out, const struct comparison *comparison,
                      const struct report_format *format, bool with_all)
{
    enum markup markup = format == &html_format       ? MARKUP_HTML
                         : format == &markdown_format ? MARKUP_MARKDOWN
                                                      : MARKUP_TEXT;
    if (format == &json_format)
        write_json(out, comparison);
    else if (format == &csv_format)
        write_csv(out, comparison);
    else if (format == &prometheus_format)
        write_prometheus(out, comparison);
    else
        comparison_write_document(&(struct document){.out = out, .markup = markup}, comparison,
                                  with_all);
}
