/* Entering and naming the network namespace that is being watched. */
#ifndef SOURCES_KERNEL_NAMESPACE_H
#define SOURCES_KERNEL_NAMESPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "frame/device.h"
#include "util/buffer.h"
#include "util/error.h"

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

/* Sets `path` to what namespace_enter() would open. */
void namespace_path(struct buffer *path, const char *wanted);
/* The inode of what namespace_enter() would open, or 0. */
uint64_t namespace_inode(const char *wanted);
/* That of the calling thread's namespace. It is never used again, and is 0 before Linux 5.14. */
uint64_t namespace_cookie(void);
bool namespace_is_glob(const char *wanted);
/* The `ip netns` name that ends this path, or NULL if it is no such path. */
const char *namespace_name_in(const char *path);

/* Its name under `ip netns` if it has one, else "net:[INODE]"; empty without /proc. */
void namespace_name(char *name, size_t size);

#endif
