/* The orders in which rows are listed. */
#ifndef QUERY_SORT_H
#define QUERY_SORT_H

#include "query/row.h"

enum sort_key {
    SORT_SOURCE, /* as the sources list them */
    SORT_DEVICE,
    SORT_NAME,
    SORT_QUEUE,
    SORT_VALUE,
    SORT_DELTA,
    SORT_RATE,
    SORT_PEAK,
};

struct sort_order {
    enum sort_key key;
    bool descending;
};

/* NULL past the last key. */
const char *sort_key_name(size_t key);
/* "rate", "name:desc". Figures start from the highest unless told otherwise. Returns 0 or -1. */
int sort_parse(const char *text, struct sort_order *order, struct error *error);

/* The rows must come in the sources' order, which ties keep. Absent figures go last either way. */
void sort_rows(struct row *rows, size_t count, struct sort_order order);

/* For qsort(); NAN goes last either way. */
int sort_compare_numbers(long double a, long double b, bool descending);

#endif
