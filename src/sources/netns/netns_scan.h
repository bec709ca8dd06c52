/* Finds the network namespaces that a process is in or a mount holds. It opens none of them. */
#ifndef SOURCES_NETNS_NETNS_SCAN_H
#define SOURCES_NETNS_NETNS_SCAN_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

enum { NETNS_PIDS = 4 };

struct found_netns {
    uint64_t inode;       /* 0 if its processes are another user's */
    uint64_t proc_inode;  /* of its /proc/PID/net/dev, which anyone may see; or 0 */
    int pids[NETNS_PIDS]; /* its first processes, but never this one; 0 ends them */
    const char *mount;    /* a path, in /run/netns if it has one there; or NULL */
};

struct netns_mount {
    uint64_t inode;
    const char *path;
};

/* All zeros is the start. What it has found lasts until the next scan. */
struct netns_scan {
    struct found_netns *list;
    size_t count, capacity;

    bool has_mountinfo, mounts_are_known;
    int mountinfo; /* it has POLLPRI once a mount has changed; then clear `mounts_are_known` */
    struct buffer text;
    struct netns_mount *mounts;
    size_t mount_count, mount_capacity;
};

/* False if /proc cannot be listed, and then nothing can be said to have gone. */
bool netns_scan(struct netns_scan *scan);
void netns_scan_free(struct netns_scan *scan);
/* NULL if it was not found. */
struct found_netns *netns_scan_find(const struct netns_scan *scan, uint64_t inode);

/* A descriptor of the namespace, or -errno. It is -ENOENT if the namespace has just gone. */
int netns_open(const struct found_netns *found);
/* That of the calling thread's namespace, or 0. */
uint64_t netns_own_inode(void);

/* Finds the namespaces in the text of a mountinfo file, which it cuts up. */
void netns_parse_mounts(struct netns_scan *scan);

#endif
