/* Which rows the tree has, and which belongs under which. */
#ifndef ANALYSIS_TREE_TREE_SHAPE_H
#define ANALYSIS_TREE_TREE_SHAPE_H

#include "analysis/tree/tree_sums.h"

struct tree_shape {
    /* In no order but this: the devices by id, the total, other sums, each device's queues. */
    struct tree all;
    struct tree_sums sums; /* yet to be added up */
    size_t *first_queues;  /* by device, and one more for the end */
};

struct tree_shape tree_shape_build(const struct baseline_view *from,
                                   const struct tree_query *query);
/*
 * Takes in the new figures of one device state, and gives its device's place, or NO_PARENT if it
 * has no row. False if the shape no longer fits, and is only good for freeing.
 */
bool tree_shape_refresh(struct tree_shape *shape, const struct baseline_view *from,
                        const struct tree_query *query, const struct device_state *device_state,
                        int *place);
void tree_shape_free(struct tree_shape *shape);

#endif
