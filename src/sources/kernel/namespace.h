/* Entering and naming the network namespace that is being watched. */
#ifndef SOURCES_KERNEL_NAMESPACE_H
#define SOURCES_KERNEL_NAMESPACE_H

#include <stddef.h>

#include "util/error.h"

#define NAMED_NAMESPACES "/run/netns"

/*
 * Moves to the namespace with this `ip netns` name, PID or path. It must come before any thread or
 * socket is made, so that nothing is read from two. Returns a descriptor of the one left, or -1.
 */
int namespace_enter(const char *wanted, struct error *error);
/* Moves the calling thread alone. Returns 0 or an errno. */
int namespace_join(int descriptor);
/*
 * /sys lists the devices of the namespace that mounted it. This gives a descriptor of one for ours,
 * which is attached nowhere; or -1, as before Linux 5.2.
 */
int namespace_open_sysfs(void);

/* Its name under `ip netns` if it has one, else "net:[INODE]"; empty without /proc. */
void namespace_name(char *name, size_t size);

#endif
