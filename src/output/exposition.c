#include "output/exposition.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "stats/layout.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* A series that is further out of place than this leaves its family to be sorted at the end. */
enum { MOST_STEPS_BACK = 16 };
/* Stands in the place of a histogram's value, before a count and that many buckets. */
enum { BUCKETS_FOLLOW = '\n' };
enum { PREFETCHED_SERIES = 8 };

/* Places in the exposition's text. */
struct exposed_series {
    uint32_t labels, value;
};

struct exposed_family {
    struct metric_family family;
    struct span name; /* set when its turn comes to be written */
    struct exposed_series *series;
    size_t count, capacity;
    bool needs_sorting;
};

static inline struct span piece(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* Grows the buffer only once. Unrolled, so that a literal is copied without a call. */
static inline __attribute__((always_inline)) void
append_pieces(struct buffer *out, const struct span *pieces, size_t count)
{
    size_t length = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        length += pieces[i].length;
    char *at = buffer_extend(out, length);
#pragma GCC unroll 16
    for (size_t i = 0; i < count; at += pieces[i++].length)
        memcpy(at, pieces[i].start, pieces[i].length);
}

#define APPEND_PIECES(out, ...)                                                                    \
    append_pieces(out, (struct span[]){__VA_ARGS__}, COUNT_OF(((struct span[]){__VA_ARGS__})))

void labels_join(struct buffer *labels, const char *more)
{
    if (labels->length && more[0])
        APPEND_PIECES(labels, piece(","), piece(more));
    else
        buffer_puts(labels, more);
}

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return !*text;
}

static void append_escaped(struct buffer *labels, const char *value)
{
    struct buffer printable = {0};
    text_append_escaped(&printable, value, TEXT_UTF8);
    for (const char *at = buffer_text(&printable); *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_puts(labels, "\\");
        buffer_append(labels, at, 1);
    }
    buffer_free(&printable);
}

void labels_add(struct buffer *labels, const char *name, const char *value)
{
    if (!value || !value[0])
        return;
    labels_join(labels, name);
    buffer_puts(labels, "=\"");
    (is_plain(value) ? buffer_puts : append_escaped)(labels, value);
    buffer_puts(labels, "\"");
}

static struct exposed_family *find_family(struct exposition *exposition,
                                          struct metric_family family)
{
    struct recent_name *recent = &exposition->recent_names[(uintptr_t)family.name % RECENT_NAMES];
    if (recent->name == family.name)
        return &exposition->families[recent->family];
    if (!exposition->names)
        exposition->names = must_have(stat_layout_new());
    int index = stat_layout_find_name(exposition->names, family.name);
    if (index == STAT_NONE) {
        const struct stat_decl name = stat_declare(family.name, STAT_COUNTER, STAT_UNIT_COUNT);
        index = must_succeed(stat_layout_add(exposition->names, &name));
        APPEND(exposition->families, exposition->count, exposition->capacity)->family =
            (struct metric_family){exposition->names->stats[index].name, family.type, family.help};
    }
    *recent = (struct recent_name){family.name, (size_t)index};
    return &exposition->families[index];
}

/* As strverscmp(), which is slow to pass over what they have in common. */
static int compare_labels(const char *left, const char *right)
{
    size_t same = 0;
    while (left[same] && left[same] == right[same])
        same++;
    if (!isdigit((unsigned char)left[same]) && !isdigit((unsigned char)right[same]))
        return (unsigned char)left[same] - (unsigned char)right[same];
    while (same > 0 && isdigit((unsigned char)left[same - 1]))
        same--;
    return strverscmp(left + same, right + same);
}

static uint32_t end_of_text(const struct exposition *exposition)
{
    if (exposition->text.length > UINT32_MAX)
        out_of_memory();
    return (uint32_t)exposition->text.length;
}

/* Most of a device's series have one of a few lists of labels, which differ at the end. */
static uint32_t store_labels(struct exposition *exposition, const char *labels)
{
    size_t length = strlen(labels);
    uint64_t ending = 0;
    if (length >= sizeof ending)
        memcpy(&ending, labels + length - sizeof ending, sizeof ending);
    uint32_t *place = &exposition->recent_labels[(ending + length) % RECENT_LABELS];
    if (!exposition->text.length || strcmp(exposition->text.data + *place, labels) != 0) {
        *place = end_of_text(exposition);
        buffer_append(&exposition->text, labels, length + 1);
    }
    return *place;
}

/* One family after another asks this of the same two lists of labels. */
static bool sorts_after(struct exposition *exposition, uint32_t left, uint32_t right)
{
    struct recent_order *known = &exposition->recent_orders[right % RECENT_LABELS];
    const char *text = exposition->text.data;
    if (known->left != left || known->right != right)
        *known = (struct recent_order){left, right, compare_labels(text + left, text + right) > 0};
    return known->is_after;
}

/* Returns the text that its value or buckets are to be appended to. */
static struct buffer *begin_series(struct exposition *exposition, struct metric_family family,
                                   const char *labels)
{
    struct exposed_family *exposed = find_family(exposition, family);
    uint32_t stored = store_labels(exposition, labels);
    size_t at = exposed->count;
    (void)APPEND(exposed->series, exposed->count, exposed->capacity);
    for (; at > 0 && !exposed->needs_sorting &&
           sorts_after(exposition, exposed->series[at - 1].labels, stored);
         at--) {
        exposed->series[at] = exposed->series[at - 1];
        exposed->needs_sorting = exposed->count - at > MOST_STEPS_BACK;
    }
    exposed->series[at] = (struct exposed_series){stored, end_of_text(exposition)};
    return &exposition->text;
}

void expose(struct exposition *exposition, struct metric_family family, const char *labels,
            const char *value)
{
    buffer_append(begin_series(exposition, family, labels), value, strlen(value) + 1);
}

void expose_histogram(struct exposition *exposition, struct metric_family family,
                      const char *labels, const struct metric_bucket *buckets, size_t count)
{
    struct buffer *text = begin_series(exposition, family, labels);
    buffer_append(text, &(char){BUCKETS_FOLLOW}, 1);
    buffer_append(text, (const char *)&count, sizeof count);
    buffer_append(text, (const char *)buckets, count * sizeof *buckets);
}

static void add_line(struct buffer *out, struct span name, struct span suffix, struct span labels,
                     struct span value)
{
    if (labels.length)
        APPEND_PIECES(out, name, suffix, piece("{"), labels, piece("} "), value, piece("\n"));
    else
        APPEND_PIECES(out, name, suffix, piece(" "), value, piece("\n"));
}

static void add_bucket(struct buffer *out, struct span name, struct span labels, const char *bound,
                       struct span count)
{
    APPEND_PIECES(out, name, piece("_bucket{"), labels, piece(labels.length ? "," : ""),
                  piece("le=\""), piece(bound), piece("\"} "), count, piece("\n"));
}

static void write_histogram(struct buffer *out, struct span name, struct span labels,
                            const char *stored)
{
    size_t count;
    uint64_t total = 0;
    struct short_text digits = format_integer(0);
    struct span so_far = piece(digits.text);
    memcpy(&count, stored, sizeof count);
    for (size_t i = 0; i < count; i++) {
        struct metric_bucket bucket;
        memcpy(&bucket, stored + sizeof count + i * sizeof bucket, sizeof bucket);
        if (bucket.count) {
            digits = format_integer(total += bucket.count);
            so_far = piece(digits.text);
        }
        if (bucket.high != UINT64_MAX)
            add_bucket(out, name, labels, format_integer(bucket.high).text, so_far);
    }
    add_bucket(out, name, labels, "+Inf", so_far);
    /* No source has the sum, and node_exporter would turn a missing one into 0. */
    add_line(out, name, piece("_sum"), labels, piece("NaN"));
    add_line(out, name, piece("_count"), labels, so_far);
}

static int compare_families(const void *a, const void *b)
{
    const struct exposed_family *left = a;
    const struct exposed_family *right = b;
    return strcmp(left->family.name, right->family.name);
}

static int compare_series(const void *a, const void *b, void *text)
{
    const struct exposed_series *left = a;
    const struct exposed_series *right = b;
    int order = compare_labels((char *)text + left->labels, (char *)text + right->labels);
    return order ? order : (left->value > right->value) - (left->value < right->value);
}

static void begin_family(struct buffer *out, struct exposed_family *exposed, char *text)
{
    static const char *const types[] = {"counter", "gauge", "histogram"};
    const struct metric_family *family = &exposed->family;
    exposed->name = piece(family->name);
    if (exposed->needs_sorting)
        qsort_r(exposed->series, exposed->count, sizeof *exposed->series, compare_series, text);
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help, family->name,
                  types[family->type]);
}

static void write_series(struct buffer *out, const struct exposed_family *exposed, size_t at,
                         const char *text)
{
    const char *labels = text + exposed->series[at].labels;
    const char *rest = text + exposed->series[at].value;
    /* The text is in order of device, so a family's series lie far apart in it. */
    if (at + PREFETCHED_SERIES < exposed->count) {
        __builtin_prefetch(text + exposed->series[at + PREFETCHED_SERIES].labels);
        __builtin_prefetch(text + exposed->series[at + PREFETCHED_SERIES].value);
    }
    /* Two devices' names can look alike once cut or escaped, and a repeat spoils a scrape. */
    if (at > 0 && strcmp(text + exposed->series[at - 1].labels, labels) == 0)
        return;
    if (rest[0] != BUCKETS_FOLLOW)
        add_line(out, exposed->name, piece(""), piece(labels), piece(rest));
    else
        write_histogram(out, exposed->name, piece(labels), rest + 1);
}

bool exposition_write_part(struct exposition *exposition, struct buffer *out, size_t size)
{
    if (exposition->next_family == exposition->count)
        return false;
    if (exposition->next_family == 0 && exposition->next_series == 0)
        qsort(exposition->families, exposition->count, sizeof *exposition->families,
              compare_families);
    while (exposition->next_family < exposition->count && out->length < size) {
        struct exposed_family *exposed = &exposition->families[exposition->next_family];
        if (exposition->next_series == 0)
            begin_family(out, exposed, exposition->text.data);
        write_series(out, exposed, exposition->next_series++, exposition->text.data);
        if (exposition->next_series == exposed->count) {
            exposition->next_family++;
            exposition->next_series = 0;
        }
    }
    return true;
}

void exposition_free(struct exposition *exposition)
{
    for (size_t i = 0; i < exposition->count; i++)
        free(exposition->families[i].series);
    free(exposition->families);
    buffer_free(&exposition->text);
    stat_layout_unref(exposition->names);
    *exposition = (struct exposition){0};
}

void exposition_finish(struct exposition *exposition, struct buffer *out)
{
    (void)exposition_write_part(exposition, out, SIZE_MAX);
    exposition_free(exposition);
}
