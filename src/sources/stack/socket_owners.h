/* Finds the processes that hold some sockets, in one bounded search of /proc. */
#ifndef SOURCES_STACK_SOCKET_OWNERS_H
#define SOURCES_STACK_SOCKET_OWNERS_H

#include <stddef.h>
#include <stdint.h>

#include "util/format.h"

struct socket_owner {
    uint32_t inode;
    struct short_text process; /* such as "python3[123]"; comes empty, and stays so if not found */
};

void socket_owners_find(const char *proc, struct socket_owner *owners, size_t count);

#endif
