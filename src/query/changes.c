#include "query/changes.h"

#include <stdlib.h>

#include "util/alloc.h"

struct subject_seen {
    uint64_t revision;
    uint32_t id;
    bool is_seen;
};

bool changes_begin(struct changes *changes, const struct viewpoint *from)
{
    const struct monitor *monitor = from->monitor;
    /* Mean rates move with the time alone. */
    if (changes->from.monitor == monitor && changes->from.mark == from->mark &&
        !changes->from.mean_rates && !from->mean_rates && changes->subjects == monitor->subjects &&
        changes->count == monitor->subject_count)
        return true;
    changes_forget(changes);
    *changes = (struct changes){*from, monitor->subjects, monitor->subject_count,
                                xcalloc(monitor->subject_count, sizeof *changes->seen)};
    return false;
}

bool changes_next(struct changes *changes, size_t *at)
{
    for (; *at < changes->count; ++*at) {
        const struct subject *subject = &changes->subjects[*at];
        struct subject_seen *seen = &changes->seen[*at];
        if (seen->is_seen && seen->revision == subject->revision && seen->id == subject->device.id)
            continue;
        *seen = (struct subject_seen){subject->revision, subject->device.id, true};
        return true;
    }
    return false;
}

void changes_forget(struct changes *changes)
{
    free(changes->seen);
    *changes = (struct changes){0};
}
