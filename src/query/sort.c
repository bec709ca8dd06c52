#include "query/sort.h"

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

/* What a row is sorted by, taken out once rather than at each comparison. */
struct sort_item {
    long double number;
    const char *text;
};

static struct sort_item item_of(const struct row *row, size_t place, enum sort_key key)
{
    switch (key) {
    case SORT_SOURCE:
        return (struct sort_item){.number = (long double)place};
    case SORT_DEVICE:
        return (struct sort_item){.number = device_state_place(row->device_state) ? 0 : NAN,
                                  .text = device_state_place(row->device_state)};
    case SORT_NAME:
        return (struct sort_item){.text = row->decl->name};
    default:
        return (struct sort_item){.number = number_of(row, key)};
    }
}

static int compare_items(const void *a, const void *b, void *descending)
{
    const struct sort_item *left = *(const struct sort_item *const *)a;
    const struct sort_item *right = *(const struct sort_item *const *)b;
    int result = left->text && right->text
                     ? (*(bool *)descending ? -1 : 1) * strverscmp(left->text, right->text)
                     : sort_compare_numbers(left->number, right->number, *(bool *)descending);
    return result ? result : (left > right) - (left < right);
}

void sort_rows(struct row *rows, size_t count, struct sort_order order)
{
    if (count < 2)
        return;
    struct sort_item *items = xcalloc(count, sizeof *items);
    const struct sort_item **sorted = xcalloc(count, sizeof(struct sort_item *));
    for (size_t i = 0; i < count; i++) {
        items[i] = item_of(&rows[i], i, order.key);
        sorted[i] = &items[i];
    }
    qsort_r(sorted, count, sizeof(struct sort_item *), compare_items, &order.descending);
    struct row *unsorted = xmemdup(rows, count * sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = unsorted[sorted[i] - items];
    free(unsorted);
    free(sorted);
    free(items);
}
