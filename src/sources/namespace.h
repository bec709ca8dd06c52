/* Naming the network namespace that is being watched. */
#ifndef SOURCES_NAMESPACE_H
#define SOURCES_NAMESPACE_H

#include <stddef.h>

/* Its name under `ip netns` if it has one, else "net:[INODE]"; empty without /proc. */
void namespace_name(char *name, size_t size);

#endif
