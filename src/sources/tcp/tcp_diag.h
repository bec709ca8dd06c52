/* Asks inet_diag for the state of every TCP connection. */
#ifndef SOURCES_TCP_TCP_DIAG_H
#define SOURCES_TCP_TCP_DIAG_H

#include <netinet/in.h> /* before the kernel's headers, which then leave out what it has */

#include <linux/inet_diag.h>
#include <linux/tcp.h>
#include <stdbool.h>

#include "sources/kernel/netlink.h"

struct tcp_report {
    struct inet_diag_msg socket;
    struct tcp_info info; /* zeros where this kernel tells less */
    bool has_times;       /* it tells how long each limit held, as Linux does since 4.10 */
    uint32_t receive_memory, receive_limit, send_memory, send_limit;
};

typedef void tcp_report_handler(const struct tcp_report *report, void *context);

/* Returns 0 or -errno, which is -ENOENT if the kernel cannot. */
int tcp_diag_dump(struct netlink *netlink, tcp_report_handler *handler, void *context);

#endif
