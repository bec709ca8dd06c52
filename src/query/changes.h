/* Tells which device states have changed since figures were last worked out from them. */
#ifndef QUERY_CHANGES_H
#define QUERY_CHANGES_H

#include "query/row.h"

/* All zeros has seen nothing. */
struct changes {
    struct baseline_view from;
    const struct device_state *device_states;
    size_t count;
    struct device_state_seen *seen;
};

/*
 * Begins a pass. False if nothing from the last one holds, as the view differs or device states
 * have come or gone; every device state then counts as changed.
 */
bool changes_begin(struct changes *changes, const struct baseline_view *from);
/* Moves `*at` on to the next device state that has changed, and takes that as seen. */
bool changes_next(struct changes *changes, size_t *at);
/* Also for when a monitor may have been replaced by another at the same address. */
void changes_forget(struct changes *changes);

#endif
