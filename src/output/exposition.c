#include "output/exposition.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

struct exposed {
    struct metric_family family;
    size_t labels_at, lines_at; /* in the exposition's text */
    const char *labels;         /* once that has stopped growing */
};

void labels_join(struct buffer *labels, const char *more)
{
    buffer_puts(labels, labels->length && more[0] ? "," : "");
    buffer_puts(labels, more);
}

void labels_add(struct buffer *labels, const char *name, const char *value)
{
    if (!value || !value[0])
        return;
    struct buffer printable = {0};
    text_append_escaped(&printable, value, TEXT_UTF8);
    labels_join(labels, name);
    buffer_puts(labels, "=\"");
    for (const char *at = buffer_text(&printable); *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_puts(labels, "\\");
        buffer_append(labels, at, 1);
    }
    buffer_puts(labels, "\"");
    buffer_free(&printable);
}

static void begin_series(struct exposition *exposition, struct metric_family family,
                         const char *labels)
{
    struct exposed *series = APPEND(exposition->series, exposition->count, exposition->capacity);
    series->family = family;
    /* This ends the lines of the series before. */
    buffer_append(&exposition->text, "", 1);
    series->labels_at = exposition->text.length;
    buffer_append(&exposition->text, labels, strlen(labels) + 1);
    series->lines_at = exposition->text.length;
}

static void add_line(struct buffer *text, const char *name, const char *suffix, const char *labels,
                     const char *value)
{
    buffer_printf(text, labels[0] ? "%s%s{%s} %s\n" : "%s%s%s %s\n", name, suffix, labels, value);
}

void expose(struct exposition *exposition, struct metric_family family, const char *labels,
            const char *value)
{
    begin_series(exposition, family, labels);
    add_line(&exposition->text, family.name, "", labels, value);
}

static void add_bucket(struct buffer *text, const char *name, const char *labels, const char *bound,
                       uint64_t count)
{
    buffer_printf(text, "%s_bucket{%s%sle=\"%s\"} %" PRIu64 "\n", name, labels,
                  labels[0] ? "," : "", bound, count);
}

void expose_histogram(struct exposition *exposition, struct metric_family family,
                      const char *labels, const struct metric_bucket *buckets, size_t count)
{
    struct buffer *text = &exposition->text;
    uint64_t total = 0;
    begin_series(exposition, family, labels);
    for (size_t i = 0; i < count; i++) {
        total += buckets[i].count;
        if (buckets[i].high != UINT64_MAX)
            add_bucket(text, family.name, labels, format_short("%" PRIu64, buckets[i].high).text,
                       total);
    }
    add_bucket(text, family.name, labels, "+Inf", total);
    /* No source has the sum, and node_exporter would turn a missing one into 0. */
    add_line(text, family.name, "_sum", labels, "NaN");
    add_line(text, family.name, "_count", labels, format_short("%" PRIu64, total).text);
}

static int compare_series(const void *a, const void *b)
{
    const struct exposed *left = a;
    const struct exposed *right = b;
    int order = strcmp(left->family.name, right->family.name);
    order = order ? order : strverscmp(left->labels, right->labels);
    return order ? order : (left->lines_at > right->lines_at) - (left->lines_at < right->lines_at);
}

void exposition_finish(struct exposition *exposition, struct buffer *out)
{
    static const char *const types[] = {"counter", "gauge", "histogram"};
    const char *text = buffer_text(&exposition->text);
    for (size_t i = 0; i < exposition->count; i++)
        exposition->series[i].labels = text + exposition->series[i].labels_at;
    if (exposition->count > 1)
        qsort(exposition->series, exposition->count, sizeof *exposition->series, compare_series);
    for (size_t i = 0; i < exposition->count; i++) {
        const struct exposed *series = &exposition->series[i];
        const struct metric_family *family = &series->family;
        bool is_first = i == 0 || strcmp(series[-1].family.name, family->name) != 0;
        if (is_first)
            buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                          family->name, types[family->type]);
        /* Two devices' names can look alike once cut or escaped, and a repeat spoils a scrape. */
        if (is_first || strcmp(series[-1].labels, series->labels) != 0)
            buffer_puts(out, text + series->lines_at);
    }
    free(exposition->series);
    buffer_free(&exposition->text);
    *exposition = (struct exposition){0};
}
