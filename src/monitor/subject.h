/* What the monitor knows of one device, or with the id NO_DEVICE of the namespace and the host. */
#ifndef MONITOR_SUBJECT_H
#define MONITOR_SUBJECT_H

#include "monitor/track.h"
#include "util/buffer.h"

struct subject {
    /* Rises whenever anything here changes but the times of its readings and its idle samples. */
    uint64_t revision;
    uint64_t summed_revision; /* at which `sums` was measured */
    struct track *tracks;     /* in the order of the sources */
    size_t track_count;
    bool removed, has_sums;
    struct device device;
    struct device_details details;
    /* Its name; once a removed device's name is taken again, with its ifindex. */
    char label[DEVICE_NAME_SIZE + 24];
    int64_t appeared_at;
    uint32_t carrier_losses_at[MAX_MARKS];
    struct track sums; /* see sums.h; its block is NULL while there are none */
};

void subject_clear(struct subject *subject);
/* Those of the sources, then that of the sums if there is one, then NULL. */
struct track *subject_any_track(struct subject *subject, size_t at);
/* NULL if there is none. */
const struct track *subject_track(const struct subject *subject, const char *source);

/* NULL for the namespace and the host. */
const char *subject_name(const struct subject *subject);
bool subject_is_live_device(const struct subject *subject);
bool subject_has_stats(const struct subject *subject);
bool subject_has_several_queues(const struct subject *subject);
/* Appends the names of the sources that it lacks. False if there are none. */
bool subject_append_unsupported(struct buffer *out, const struct subject *subject);
/* Gives the property at `*at`, which starts at 0, and moves on. False after the last. */
bool subject_next_property(const struct subject *subject, size_t *at, const char **key,
                           const char **value);
/* Its driver, or failing that its kind of link; may be empty. */
const char *subject_driver(const struct subject *subject);

#endif
