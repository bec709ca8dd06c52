#include "query/changes.h"

#include <stdlib.h>

#include "util/alloc.h"

struct device_state_seen {
    uint64_t revision;
    uint32_t id;
    bool is_seen;
};

bool changes_begin(struct changes *changes, const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    /* Mean rates move with the time alone. */
    if (changes->from.monitor == monitor && changes->from.mark == from->mark &&
        !changes->from.mean_rates && !from->mean_rates &&
        changes->device_states == monitor->device_states &&
        changes->count == monitor->device_state_count)
        return true;
    changes_forget(changes);
    *changes = (struct changes){*from, monitor->device_states, monitor->device_state_count,
                                xcalloc(monitor->device_state_count, sizeof *changes->seen)};
    return false;
}

bool changes_next(struct changes *changes, size_t *at)
{
    for (; *at < changes->count; ++*at) {
        const struct device_state *device_state = &changes->device_states[*at];
        struct device_state_seen *seen = &changes->seen[*at];
        if (seen->is_seen && seen->revision == device_state->revision &&
            seen->id == device_state->id)
            continue;
        *seen = (struct device_state_seen){device_state->revision, device_state->id, true};
        return true;
    }
    return false;
}

void changes_forget(struct changes *changes)
{
    free(changes->seen);
    *changes = (struct changes){0};
}
