/* The devices that one target's source has found. It gives them ids, and turns changes into events.
 */
#ifndef SOURCES_API_ROSTER_H
#define SOURCES_API_ROSTER_H

#include "frame/event.h"

/* Each roster has a range of ids of its own, above those of the kernel's links. */
enum { MAX_ROSTERS = 127 };

enum roster_link { ROSTER_NO_LINK, ROSTER_LINK_DOWN, ROSTER_LINK_UP };

struct roster_entry {
    uint64_t key;         /* not 0; the same for as long as it is the same device */
    uint64_t parent_key;  /* of one that was added before it, or 0 */
    const char *name;     /* copied */
    const char *category; /* copied; may be NULL */
    enum roster_link link;
    uint32_t real_speed_mbit; /* only if it truly limits the counters; or 0 */
    bool is_over_ports;       /* as in a device */
    bool is_fresh;            /* its counters began at zero since the previous survey */
};

struct roster;

/* For a source's survey(). A device that it does not add is removed. */
void roster_add(struct roster *roster, const struct roster_entry *entry);
/* Where to add events of the source's own. */
struct event_list *roster_events(struct roster *roster);

/* For the sampler. `number` is below MAX_ROSTERS. */
struct roster *roster_new(uint32_t number);
void roster_free(struct roster *roster);
/* Returns a reference to the devices, and starts the next survey. */
struct device_list *roster_end_survey(struct roster *roster);

#endif
