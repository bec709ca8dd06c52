/* Asks sock_diag for the sockets that have dropped something. */
#ifndef SOURCES_STACK_SOCKET_DIAG_H
#define SOURCES_STACK_SOCKET_DIAG_H

#include "sources/kernel/netlink.h"

enum socket_kind { SOCKET_UDP, SOCKET_LISTENER, SOCKET_KINDS };

enum { SOCKET_ADDRESS_SIZE = 56 };

struct socket_report {
    uint64_t cookie; /* the kernel never gives it to another socket */
    enum socket_kind kind;
    uint32_t inode, drops;
    uint32_t limit;                    /* the receive buffer, or a listener's backlog */
    char address[SOCKET_ADDRESS_SIZE]; /* the local one, with its port */
};

/* All zeros is empty. */
struct socket_reports {
    struct socket_report *list;
    size_t count, capacity;
};

/* Appends those of IPv4 and IPv6. Returns 0 or -errno, which is -ENOENT if the kernel cannot. */
int socket_diag_dump(struct netlink *netlink, enum socket_kind kind,
                     struct socket_reports *reports);

#endif
