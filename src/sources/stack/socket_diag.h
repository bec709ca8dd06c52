/* Asks sock_diag for the sockets that have dropped something. */
#ifndef SOURCES_STACK_SOCKET_DIAG_H
#define SOURCES_STACK_SOCKET_DIAG_H

#include "sources/kernel/netlink.h"

enum socket_kind { SOCKET_UDP, SOCKET_LISTENER, SOCKET_PACKET, SOCKET_KINDS };

enum { SOCKET_ADDRESS_SIZE = 56 };

struct socket_report {
    uint64_t cookie; /* the kernel never gives it to another socket */
    enum socket_kind kind;
    uint32_t inode, drops;
    uint32_t limit;                    /* the receive buffer, or a listener's backlog */
    uint32_t queue;                    /* a listener's connections that wait to be accepted */
    uint32_t ifindex;                  /* a packet socket's link, or 0 for all */
    char address[SOCKET_ADDRESS_SIZE]; /* the local one, with its port; a packet socket has none */
};

/* All zeros is empty. */
struct socket_reports {
    struct socket_report *list;
    size_t count, capacity;
    size_t packet_sockets, packet_rings; /* in the last dump of those, with drops or without */
};

/* Appends those of one kind. Returns 0 or -errno, which is -ENOENT if the kernel cannot. */
int socket_diag_dump(struct netlink *netlink, enum socket_kind kind,
                     struct socket_reports *reports);

struct fullest_socket {
    struct socket_report report;
    uint32_t percent; /* of its receive buffer */
};

struct udp_fills {
    uint32_t highest;
    struct fullest_socket at_risk; /* the fullest that is not overflowing already */
};

/* Returns 0 or -errno. */
int socket_diag_udp_fills(struct netlink *netlink, struct udp_fills *fills);

#endif
