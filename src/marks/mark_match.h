/* What has become of the machine and of each device since a saved mark, said as events. */
#ifndef MARKS_MARK_MATCH_H
#define MARKS_MARK_MATCH_H

#include "marks/saved_mark.h"

/* What a source's growth since the mark can be taken from. */
enum delta_base {
    FROM_SAVED,
    FROM_ZERO,
    FROM_NOW, /* nothing is known, so all counts are lower bounds */
};

struct source_match {
    enum delta_base delta_base;
    bool may_be_short;
    const struct saved_source *saved; /* for FROM_SAVED */
};

struct device_match {
    const struct device *device; /* NULL for the namespace and the host */
    const struct saved_device *saved;
    enum delta_base delta_base;
    bool may_be_short;
};

struct mark_match {
    const char *name;
    const struct saved_mark *mark;
    const struct device_context *context;
    const struct frame *frame;
    struct event_list *events;
    struct host_identity now;

    int64_t elapsed; /* 0 if unknown */
    bool is_same_boot, is_same_netns, booted_since, was_suspended;
};

/* Fills in the second part from the first. */
void mark_match_begin(struct mark_match *match);
/* `entry` is any of the device's. */
struct device_match mark_match_device(const struct mark_match *match,
                                      const struct frame_entry *entry);
struct source_match mark_match_source(const struct mark_match *match,
                                      const struct device_match *device,
                                      const struct source_block *block);

#endif
