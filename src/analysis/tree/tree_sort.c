#include "analysis/tree/tree_sort.h"

#include <math.h>
#include <string.h>

#include "query/sort.h"

static double figure_of(const struct tree_node *node, enum sort_key key)
{
    double sum = NAN;
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        const struct stat_value *packets = &node->figures[dir][NODE_PACKETS];
        double figure = key == SORT_RATE   ? packets->rate
                        : key == SORT_PEAK ? stat_peak_rate(packets)
                                           : stat_known_count(packets);
        sum = isnan(figure) ? sum : fmax(sum, 0) + figure;
    }
    return sum;
}

int tree_compare_by_order(const struct tree_node *a, const struct tree_node *b, void *order)
{
    const struct sort_order *by = order;
    if (by->key == SORT_DEVICE || by->key == SORT_NAME)
        return by->descending ? strverscmp(b->name, a->name) : strverscmp(a->name, b->name);
    if (by->key == SORT_QUEUE)
        return sort_compare_numbers(a->queue, b->queue, by->descending);
    return by->key == SORT_SOURCE
               ? 0
               : sort_compare_numbers(figure_of(a, by->key), figure_of(b, by->key), by->descending);
}
