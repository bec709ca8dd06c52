/*
 * Netlink requests and notifications on a libnl socket. Messages are sent and read here, because
 * libnl allocates for each one and hides the error that ends a dump.
 */
#ifndef SOURCES_KERNEL_NETLINK_H
#define SOURCES_KERNEL_NETLINK_H

#include <linux/filter.h>
#include <linux/netlink.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is a closed socket. */
struct netlink {
    struct nl_sock *socket;
    void *buffer;
    size_t buffer_size;
    int descriptor;
    uint32_t sequence;
    bool shares_buffer;
};

typedef void netlink_handler(struct nlmsghdr *message, void *context);

enum { NETLINK_LONGEST_PAYLOAD = 1024 };

struct netlink_request {
    int type, flags;
    void *payload;
    size_t size;
};

/*
 * While this is on, the sockets that the calling thread opens have one buffer between them, so that
 * it can have thousands. They are for that thread alone, and no handler may ask in turn.
 */
void netlink_share_buffer(bool shares);

/* All of these return 0 or -errno. Opening an open socket does nothing. */
int netlink_open(struct netlink *netlink, int protocol);
void netlink_close(struct netlink *netlink);
int netlink_descriptor(const struct netlink *netlink);

/* A dump that a change interrupts is read to its end, and gives -EINTR: rows may be missing. */
int netlink_ask(struct netlink *netlink, const struct netlink_request *request,
                netlink_handler *handler, void *context);

int netlink_subscribe(struct netlink *netlink, int group);
int netlink_subscribe_generic(struct netlink *netlink, const char *family, const char *group);
/* Has the kernel discard the notifications for which a classic BPF program returns 0. */
int netlink_filter(struct netlink *netlink, struct sock_filter *steps, unsigned short count);
/* Has the kernel discard all notifications but those of these two types. */
int netlink_keep_only(struct netlink *netlink, uint16_t type, uint16_t other_type);
/* Handles every queued notification without waiting. Gives -ENOBUFS if some were lost. */
int netlink_drain(struct netlink *netlink, netlink_handler *handler, void *context);

#endif
