/* Keeps track of which interfaces exist and which are watched, and turns changes into events. */
#ifndef SOURCES_LINKS_DIRECTORY_H
#define SOURCES_LINKS_DIRECTORY_H

#include "frame/event.h"

/* Interface names, altnames or globs; none means every interface. Borrowed. */
struct targets {
    char *const *patterns;
    size_t count;
};

/* What the kernel says about one link. */
struct link_report {
    struct device device; /* without what the directory keeps: id, speed, born and so on */
    const char *altnames; /* each terminated, and then an empty one; or NULL */
    int master, link;     /* as IFLA_MASTER and IFLA_LINK, if in this namespace; or 0 */
    uint32_t carrier_changes;
    bool polled; /* not a sign that anything has changed */
    bool unused; /* it has counted nothing yet */
};

struct directory;

struct directory *directory_new(struct targets targets);
void directory_free(struct directory *directory);

void directory_update(struct directory *directory, const struct link_report *report);
void directory_remove(struct directory *directory, int ifindex);
void directory_set_speed(struct directory *directory, const struct device *device, uint32_t mbit);

/* Links not updated between these two calls are removed, but only if the listing was complete. */
void directory_begin_listing(struct directory *directory);
void directory_end_listing(struct directory *directory, bool complete);

/*
 * Fails, listing the interfaces that exist, if a target matches none. With `globs_may_wait`, a glob
 * is excused, as its interfaces may yet be created.
 */
int directory_check_targets(const struct directory *directory, bool globs_may_wait,
                            struct error *error);

/* Returns a reference to the watched devices, and moves the new events to `events`. */
struct device_list *directory_snapshot(struct directory *directory, struct event_list *events);

#endif
