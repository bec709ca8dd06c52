/* Finds the telemetry sockets in DPDK's runtime directories, without connecting to them. */
#ifndef SOURCES_DPDK_DPDK_FIND_H
#define SOURCES_DPDK_DPDK_FIND_H

#include <stddef.h>

#include "util/buffer.h"

struct dpdk_socket {
    char *path;
    char *label; /* the prefix, and :1 or the like if an earlier application shares it */
};

/* All zeros is empty. */
struct dpdk_search {
    struct dpdk_socket *sockets; /* by directory, then by name */
    size_t count, capacity;
    struct buffer places;    /* where it looked, for a message */
    struct buffer refusal;   /* the first directory that it may not read, if any */
    struct dpdk_place *read; /* each directory and socket, as it was before it was read */
    size_t read_count, read_capacity;
};

/* `wanted` is a prefix, a label, or empty for all. It reads nothing if no directory has changed. */
void dpdk_search_run(struct dpdk_search *search, const char *wanted);
void dpdk_search_free(struct dpdk_search *search);

#endif
