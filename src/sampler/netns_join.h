/* Makes one list of the links of all namespaces, in which the two ends of a veth know each other.
 */
#ifndef SAMPLER_NETNS_JOIN_H
#define SAMPLER_NETNS_JOIN_H

#include "sampler/netns_reader.h"

struct netns_readers {
    struct netns_reader **list; /* in order of id */
    size_t count, capacity;
};

/* Finds which namespaces hold the other ends of one's links. The lock must not be held. */
void netns_find_far_ends(struct netns_reader *netns, const struct netns_readers *all,
                         struct netns_common *common, int home_descriptor);

/* Returns a new list: `home`, and each namespace with its links. It needs the lock. */
struct device_list *netns_join(const struct device_list *home, const char *home_name,
                               const struct netns_readers *all);

#endif
