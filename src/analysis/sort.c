#include "analysis/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

static const char *const key_names[] = {
    [SORT_SOURCE] = "source", [SORT_DEVICE] = "device", [SORT_NAME] = "name",
    [SORT_QUEUE] = "queue",   [SORT_VALUE] = "value",   [SORT_DELTA] = "delta",
    [SORT_RATE] = "rate",     [SORT_PEAK] = "peak",
};

const char *sort_key_name(size_t key)
{
    return key < COUNT_OF(key_names) ? key_names[key] : NULL;
}

int sort_parse(const char *text, struct sort_order *order, struct error *error)
{
    size_t length = strcspn(text, ":");
    const char *way = text + length;
    if (*way && strcasecmp(way, ":asc") != 0 && strcasecmp(way, ":desc") != 0)
        return FAIL(error, "a key can end in :asc or :desc, not '%s'", way);
    for (size_t key = 0; key < COUNT_OF(key_names); key++) {
        if (text_is_word(text, length, key_names[key])) {
            order->key = (enum sort_key)key;
            order->descending = *way ? strcasecmp(way, ":desc") == 0 : key >= SORT_VALUE;
            return 0;
        }
    }
    return FAIL(error,
                "no key '%.*s' (there are source, device, name, queue, value, delta, rate "
                "and peak)",
                (int)length, text);
}

int sort_compare_numbers(long double a, long double b, bool descending)
{
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return descending ? (a < b) - (a > b) : (a > b) - (a < b);
}

static int compare_places(const struct row *a, const struct row *b)
{
    uint64_t left = a->track == b->track ? a->index : block_key(a->track->block);
    uint64_t right = a->track == b->track ? b->index : block_key(b->track->block);
    return (left > right) - (left < right);
}

static long double number_of(const struct row *row, enum sort_key key)
{
    static const enum row_measure measures[] = {[SORT_VALUE] = MEASURE_VALUE,
                                                [SORT_DELTA] = MEASURE_DELTA,
                                                [SORT_RATE] = MEASURE_RATE,
                                                [SORT_PEAK] = MEASURE_PEAK};
    if (key == SORT_QUEUE)
        return row->decl->queue == STAT_NONE ? NAN : (long double)row->decl->queue;
    return row_measure(row, measures[key]);
}

static int compare_by_key(const struct row *a, const struct row *b, struct sort_order order)
{
    int way = order.descending ? -1 : 1;
    switch (order.key) {
    case SORT_SOURCE:
        return way * compare_places(a, b);
    case SORT_DEVICE:
        if (!subject_name(a->subject) || !subject_name(b->subject))
            return !subject_name(a->subject) - !subject_name(b->subject);
        return way * strverscmp(a->subject->label, b->subject->label);
    case SORT_NAME:
        return way * strverscmp(a->decl->name, b->decl->name);
    default:
        return sort_compare_numbers(number_of(a, order.key), number_of(b, order.key),
                                    order.descending);
    }
}

static int compare_rows(const void *a, const void *b, void *order)
{
    int result = compare_by_key(a, b, *(const struct sort_order *)order);
    return result ? result : compare_places(a, b);
}

void sort_rows(struct row *rows, size_t count, struct sort_order order)
{
    if (count > 1)
        qsort_r(rows, count, sizeof *rows, compare_rows, &order);
}
