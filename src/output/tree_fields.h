/* The fields of a node of the device tree, which JSON and CSV share. New ones go on the end. */
#ifndef OUTPUT_TREE_FIELDS_H
#define OUTPUT_TREE_FIELDS_H

#include "analysis/tree/tree.h"
#include "util/format.h"

/* It is absent if it has neither text nor a figure. */
struct tree_field {
    const char *text; /* may come from outside */
    struct short_text figure;
    bool is_flag; /* the figure is "true" or empty */
};

/* NULL after the last. */
const char *tree_field_name(size_t field);
struct tree_field tree_field(const struct tree *tree, const struct tree_node *node, size_t field);

#endif
