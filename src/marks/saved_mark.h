/* The raw readings of one moment, kept for a later run to count from. */
#ifndef MARKS_SAVED_MARK_H
#define MARKS_SAVED_MARK_H

#include "marks/host_identity.h"

/* All text here is ASCII, with \xNN for other bytes and for backslashes. */
struct saved_source {
    char *name;
    int64_t delay;   /* from the mark to its reading */
    bool has_caveat; /* so its list may have been cut short */
    struct stat_layout *layout;
    uint64_t *values;
    size_t value_capacity;
};

/* For another namespace whose cookie is not known, and which is never taken for the same again. */
#define UNKNOWN_NETNS UINT64_MAX

/* With no name, the namespace and the host. With a `netns` and no index, that namespace. */
struct saved_device {
    char *name, *kind, *address;
    char *target, *process; /* of a userspace device; or empty */
    int ifindex;
    uint64_t netns; /* the cookie of another namespace that it is or is in; or 0 */
    uint64_t serial;
    int64_t carrier_changes; /* -1 if unknown */
    struct saved_source *sources;
    size_t source_count, source_capacity;
};

/* All zeros is empty. */
struct saved_mark {
    struct host_identity host;
    int highest_ifindex; /* of any link in the namespace; 0 if unknown */
    struct saved_device *devices;
    size_t device_count, device_capacity;
};

struct saved_mark saved_mark_of(const struct frame *frame, const struct device_context *context);
void saved_mark_free(struct saved_mark *mark);

/* A device with no sources yet. `entry` is any of its entries. */
struct saved_device saved_device_of(const struct device_list *devices,
                                    const struct frame_entry *entry,
                                    const struct device_context *context);
void saved_device_clear(struct saved_device *device);
struct saved_source *saved_device_add_source(struct saved_device *device, const char *name);
/* Takes names that are spelt for saving already. False for a repeat. */
bool saved_source_add(struct saved_source *source, const struct stat_decl *decl, uint64_t value);

/* Both take a live one, and give NULL if it was not saved. */
const struct saved_source *saved_device_source(const struct saved_device *device, const char *name);
const uint64_t *saved_source_value(const struct saved_source *source, const struct stat_decl *decl);

#endif
