/* Selecting the rows of a report or a table. */
#ifndef QUERY_ROWS_H
#define QUERY_ROWS_H

#include "query/filter.h"
#include "query/sort.h"

struct row_query {
    const struct filter *filter;
    struct sort_order order;
    /* Only this device, even if removed, then the namespace, then the host; NULL for all. */
    const struct device_state *device;
    bool with_removed;
    bool hide_idle;
};

/* All zeros is empty. */
struct rows {
    struct row *list;
    size_t count, capacity;
    size_t hidden_idle, filtered_out;
};

bool row_query_covers(const struct row_query *query, const struct device_state *device_state);

/* Replaces what `rows` held. */
void rows_select(struct rows *rows, const struct baseline_view *from,
                 const struct row_query *query);
void rows_free(struct rows *rows);

#endif
