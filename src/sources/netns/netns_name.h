/* Names a namespace as people know it, from the files that container runtimes keep. */
#ifndef SOURCES_NETNS_NETNS_NAME_H
#define SOURCES_NETNS_NETNS_NAME_H

#include "frame/device.h"
#include "sources/netns/netns_scan.h"

/* All of it is text from outside. */
struct netns_name {
    char name[DEVICE_NAME_SIZE];
    char container[ALTNAMES_SIZE]; /* a pod is "NAMESPACE/NAME"; empty if there is none */
    const char *runtime;           /* static; empty if there is none */
    bool is_settled;               /* asking again would bring nothing better */
};

struct netns_name netns_name_of(const struct found_netns *found);
/* Whether this is its name, its container's or its pod's, or a glob for one. */
bool netns_name_matches(const struct netns_name *name, const char *pattern);

/* From the text of /proc/PID/cgroup, and the runtimes' files below `root`. It sets no `name`. */
struct netns_name container_of_cgroup(const char *cgroup, const char *root);

#endif
