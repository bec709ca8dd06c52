/* Tells which subjects have changed since figures were last worked out from them. */
#ifndef QUERY_CHANGES_H
#define QUERY_CHANGES_H

#include "query/row.h"

/* All zeros has seen nothing. */
struct changes {
    struct viewpoint from;
    const struct subject *subjects;
    size_t count;
    struct subject_seen *seen;
};

/*
 * Begins a look. False if nothing from the last one holds, as the viewpoint is another or subjects
 * have come or gone; every subject then counts as changed.
 */
bool changes_begin(struct changes *changes, const struct viewpoint *from);
/* Moves `*at` on to the next subject that has changed, and takes that as seen. */
bool changes_next(struct changes *changes, size_t *at);
/* Also for when a monitor may have been replaced by another at the same address. */
void changes_forget(struct changes *changes);

#endif
