#include "output/metric_names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "output/metric_stem.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* A gauge that ended so would be taken for a counter, or for part of a histogram. */
#define RESERVED_ENDINGS "*_total|*_count|*_sum|*_bucket|*_distribution|*_frame_size_bytes"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

struct namer {
    const char *source;
    const struct source_traits *traits;
    const struct stat_layout *layout;
    struct metric_name *names;
    struct stat_layout *taken; /* as a set of families and labels */
    struct buffer family, labels;
};

static void add_number(struct buffer *labels, const char *name, int32_t number)
{
    if (number != STAT_NONE)
        labels_add(labels, name, format_short("%d", number).text);
}

void metric_labels_append(struct buffer *labels, const struct source_traits *traits,
                          const struct stat_decl *decl)
{
    labels_add(labels, "direction", stat_dir_name(decl->dir));
    add_number(labels, "queue", decl->queue);
    add_number(labels, "priority", decl->priority);
    add_number(labels, "cpu", decl->cpu);
    labels_add(labels, traits->instance_label, decl->instance);
}

/* Parts have families of their own, so that a sum over one family counts nothing twice. */
static void begin(struct namer *namer, const struct stat_decl *decl)
{
    bool is_part = decl->instance && namer->traits->part_suffix && decl->queue == STAT_NONE &&
                   (decl->shard_of != STAT_NONE || decl->part_of != STAT_NONE);
    buffer_clear(&namer->family);
    buffer_printf(&namer->family, "nicstat_%s%s%s%s%s%s", namer->source,
                  decl->queue != STAT_NONE ? "_queue" : "",
                  decl->priority != STAT_NONE ? "_priority" : "",
                  decl->cpu != STAT_NONE ? "_cpu" : "", is_part ? "_" : "",
                  is_part ? namer->traits->part_suffix : "");
    /* A recording may call its sources anything. */
    for (char *at = namer->family.data; *(at += strspn(at, NAME_LETTERS));)
        *at = '_';
    buffer_clear(&namer->labels);
    metric_labels_append(&namer->labels, namer->traits, decl);
}

static bool claim(struct namer *namer, size_t index, enum metric_type type, int decimals)
{
    const char *family = buffer_text(&namer->family);
    if (type == METRIC_COUNTER && !text_matches("*_total", family))
        buffer_puts(&namer->family, "_total");
    else if (type == METRIC_GAUGE && text_matches(RESERVED_ENDINGS, family))
        buffer_puts(&namer->family, "_value");
    struct stat_decl series =
        stat_declare(buffer_text(&namer->family), STAT_COUNTER, STAT_UNIT_COUNT);
    series.instance = buffer_text(&namer->labels);
    int result = stat_layout_add(namer->taken, &series);
    if (result == -EEXIST)
        return false;
    must_succeed(result);
    struct metric_name *name = &namer->names[index];
    *name = (struct metric_name){xstrdup(series.name), xstrdup(series.instance), type, decimals,
                                 type == METRIC_HISTOGRAM ? name->next_bucket : STAT_NONE};
    return true;
}

static bool append_stem(struct namer *namer, const struct stat_decl *decl, int *decimals)
{
    /* A vector is named after its handler, which holds the names of the device and the queue. */
    if (namer->traits->role != SOURCE_ROLE_INTERRUPTS || !decl->instance)
        return metric_stem_append(&namer->family, decl, decimals);
    buffer_puts(&namer->family, "_vector_interrupts");
    labels_add(&namer->labels, "handler", decl->name);
    return true;
}

static void name_stat(struct namer *namer, size_t index)
{
    const struct stat_decl *decl = &namer->layout->stats[index];
    enum metric_type type = stat_accumulates(decl->kind) ? METRIC_COUNTER : METRIC_GAUGE;
    int decimals = 0;
    begin(namer, decl);
    if (decl->kind != STAT_HISTOGRAM && append_stem(namer, decl, &decimals) &&
        claim(namer, index, type, decimals))
        return;
    begin(namer, decl);
    buffer_puts(&namer->family, "_other");
    labels_add(&namer->labels, "name", decl->name);
    if (decl->kind == STAT_HISTOGRAM)
        labels_add(&namer->labels, "from",
                   format_short("%llu", (unsigned long long)decl->bucket.low).text);
    (void)claim(namer, index, type, 0);
}

static bool is_bucket(const struct stat_decl *decl)
{
    return decl->bucket.present && stat_accumulates(decl->kind) && !decl->repeats_total &&
           (decl->kind == STAT_HISTOGRAM || !decl->trouble);
}

/* A driver's buckets have nothing in common but their labels, and may share a bound. */
static bool continues(const struct stat_decl *last, const struct stat_decl *next)
{
    return is_bucket(next) && last->kind == next->kind && last->unit == next->unit &&
           last->dir == next->dir && last->queue == next->queue && last->cpu == next->cpu &&
           last->priority == next->priority &&
           strcmp(last->instance ? last->instance : "", next->instance ? next->instance : "") ==
               0 &&
           (last->kind != STAT_HISTOGRAM || strcmp(last->name, next->name) == 0) &&
           next->bucket.low >= last->bucket.high && next->bucket.high > last->bucket.high;
}

/* Links the buckets that follow `first`. False if there are none, or a range is left out. */
static bool link_buckets(struct namer *namer, size_t first, const bool *is_done)
{
    const struct stat_decl *stats = namer->layout->stats;
    size_t last = first;
    bool is_whole = true;
    for (size_t i = first + 1; i < namer->layout->count && stats[last].bucket.high != UINT64_MAX;
         i++) {
        if (is_done[i] || !continues(&stats[last], &stats[i]))
            continue;
        is_whole &= stats[i].bucket.low - stats[last].bucket.high <= 1;
        namer->names[last].next_bucket = (int32_t)i;
        last = i;
    }
    return is_whole && last != first;
}

static bool name_histogram(struct namer *namer, size_t first)
{
    const struct stat_decl *decl = &namer->layout->stats[first];
    int decimals;
    begin(namer, decl);
    if (decl->kind == STAT_HISTOGRAM) {
        if (!metric_stem_append(&namer->family, decl, &decimals))
            return false;
        buffer_puts(&namer->family, "_distribution");
    } else if (decl->unit == STAT_UNIT_PACKETS) {
        buffer_puts(&namer->family, "_frame_size_bytes");
    } else if (text_matches("fec_symbols_err*", decl->name)) {
        buffer_puts(&namer->family, "_fec_symbol_errors_distribution");
    } else {
        return false;
    }
    return claim(namer, first, METRIC_HISTOGRAM, 0);
}

/* Buckets that make no histogram are exported one by one. */
static void name_buckets(struct namer *namer, size_t first, bool *is_done)
{
    bool is_histogram = link_buckets(namer, first, is_done) && name_histogram(namer, first);
    for (int32_t at = (int32_t)first, next; at != STAT_NONE; at = next) {
        next = namer->names[at].next_bucket;
        is_done[at] = true;
        if (!is_histogram)
            name_stat(namer, (size_t)at);
    }
}

struct metric_name *metric_names_new(const char *source, const struct stat_layout *layout)
{
    struct namer namer = {.source = source,
                          .traits = source_traits_of(source),
                          .layout = layout,
                          .names = xcalloc(layout->count, sizeof *namer.names),
                          .taken = must_have(stat_layout_new())};
    bool *is_done = xcalloc(layout->count, sizeof *is_done);
    for (size_t i = 0; i < layout->count; i++)
        namer.names[i].next_bucket = STAT_NONE;
    for (size_t i = 0; i < layout->count; i++) {
        if (is_done[i] || layout->stats[i].repeats_total ||
            (layout->stats[i].instance && !namer.traits->instance_label))
            continue;
        if (is_bucket(&layout->stats[i]))
            name_buckets(&namer, i, is_done);
        else
            name_stat(&namer, i);
    }
    free(is_done);
    stat_layout_unref(namer.taken);
    buffer_free(&namer.family);
    buffer_free(&namer.labels);
    return namer.names;
}

void metric_names_free(struct metric_name *names, size_t count)
{
    for (size_t i = 0; names && i < count; i++) {
        free(names[i].family);
        free(names[i].labels);
    }
    free(names);
}
