/* The devices that one source has found. It gives them ids, and turns changes into events. */
#ifndef SOURCES_API_FOUND_DEVICES_H
#define SOURCES_API_FOUND_DEVICES_H

#include "frame/event.h"

/* Each source that discovers has a range of ids of its own, above those of the kernel's links. */
enum { MAX_DISCOVERERS = 127 };

enum found_link { FOUND_NO_LINK, FOUND_LINK_DOWN, FOUND_LINK_UP };

struct found_device_info {
    uint64_t key;         /* not 0; the same for as long as it is the same device */
    uint64_t parent_key;  /* of one that was added before it, or 0 */
    uint32_t link_id;     /* or else of the link that it is part of, or 0 */
    const char *name;     /* copied */
    const char *category; /* copied; may be NULL */
    enum found_link link;
    uint32_t real_speed_mbit; /* only if it truly limits the counters; or 0 */
    bool is_over_ports;       /* as in a device */
    bool is_fresh;            /* its counters began at zero since the previous discovery pass */
};

struct found_devices;

/* For a source's discover(). A device that it does not add is removed. */
void found_devices_add(struct found_devices *found_devices, const struct found_device_info *entry);
/* The watched links, as of this pass. */
const struct device_list *found_devices_links(const struct found_devices *found_devices);
/* Where to add events of the source's own. */
struct event_list *found_devices_events(struct found_devices *found_devices);

/* For the sampler. `number` is below MAX_DISCOVERERS. */
struct found_devices *found_devices_new(uint32_t number);
/* The target becomes an altname of each device, so that a filter takes it as it was spelt. */
void found_devices_name_target(struct found_devices *found_devices, const char *source,
                               const char *text);
void found_devices_free(struct found_devices *found_devices);
void found_devices_begin(struct found_devices *found_devices, const struct device_list *links);
/* Returns a reference to the devices, and starts the next discovery pass. */
struct device_list *found_devices_end(struct found_devices *found_devices);

#endif
