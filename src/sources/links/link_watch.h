/*
 * Follows the namespace's links on a thread of its own, since listing them waits for the kernel's
 * rtnl lock. They are listed once, and again only when notifications were lost.
 */
#ifndef SOURCES_LINKS_LINK_WATCH_H
#define SOURCES_LINKS_LINK_WATCH_H

#include "sources/api/source.h"
#include "sources/links/link_table.h"

struct link_watch;

/* Fails as link_table_check_targets() does, or if the links cannot be listed. */
struct link_watch *link_watch_start(const struct source_paths *paths, struct targets targets,
                                    bool globs_may_wait, struct error *error);
void link_watch_stop(struct link_watch *watch);

/*
 * Returns a reference to the watched devices, with every change made before the call, unless that
 * takes until the deadline. Moves the new events to `events`.
 */
struct device_list *link_watch_devices(struct link_watch *watch, int64_t deadline,
                                       struct event_list *events);

/* The last list has reached a frame, so later ones leave out the removed links that it had. */
void link_watch_forget_removed(struct link_watch *watch);

/* Passes what one source has learnt on to the others, in later lists of devices. */
void link_watch_set_speed(struct link_watch *watch, const struct device *device, uint32_t mbit);

#endif
