/* Tells when nothing but this program is left to hold a namespace. */
#ifndef SOURCES_NETNS_NETNS_HOLDER_H
#define SOURCES_NETNS_NETNS_HOLDER_H

#include "sources/netns/netns_name.h"

/* All zeros follows no namespace. */
struct netns_holder {
    uint64_t inode;
    struct buffer path; /* that led to the namespace last time; may be empty */
};

/* It costs one stat() for as long as the path stays. The caller must have the namespace open. */
bool netns_is_held(struct netns_holder *holder);

/* Returns how many namespaces have a container of this name. Gives a path and names of the last. */
size_t netns_find_container(const char *wanted, struct buffer *path, struct netns_name *name);

#endif
