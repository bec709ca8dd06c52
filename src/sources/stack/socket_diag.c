#include "sources/stack/socket_diag.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "util/alloc.h"

/* SK_MEMINFO_DROPS, which older headers lack. */
enum { MEMINFO_DROPS = 8 };

struct diag_dump {
    enum socket_kind kind;
    struct socket_reports *reports;
    bool lacks_drops;
};

static void write_address(char *text, const struct inet_diag_msg *socket)
{
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(socket->idiag_family, socket->id.idiag_src, host, sizeof host);
    snprintf(text, SOCKET_ADDRESS_SIZE, socket->idiag_family == AF_INET6 ? "[%s]:%u" : "%s:%u",
             host, (unsigned)ntohs(socket->id.idiag_sport));
}

static void take_socket(struct nlmsghdr *message, void *context)
{
    struct diag_dump *dump = context;
    const struct inet_diag_msg *socket = NLMSG_DATA(message);
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *socket))
        return;
    uint32_t memory[MEMINFO_DROPS + 1];
    struct attr attr = attr_find(attrs_of(message, sizeof *socket), INET_DIAG_SKMEMINFO);
    if (attr.size < sizeof memory) {
        dump->lacks_drops = true;
        return;
    }
    memcpy(memory, attr.data, sizeof memory);
    if (memory[MEMINFO_DROPS] == 0)
        return;
    struct socket_reports *reports = dump->reports;
    struct socket_report *report = APPEND(reports->list, reports->count, reports->capacity);
    report->cookie = (uint64_t)socket->id.idiag_cookie[1] << 32 | socket->id.idiag_cookie[0];
    report->kind = dump->kind;
    report->inode = socket->idiag_inode;
    report->drops = memory[MEMINFO_DROPS];
    report->limit = dump->kind == SOCKET_UDP ? memory[SK_MEMINFO_RCVBUF] : socket->idiag_wqueue;
    write_address(report->address, socket);
}

int socket_diag_dump(struct netlink *netlink, enum socket_kind kind, struct socket_reports *reports)
{
    static const uint8_t families[] = {AF_INET, AF_INET6};
    struct diag_dump dump = {.kind = kind, .reports = reports};
    int result = netlink_open(netlink, NETLINK_SOCK_DIAG);
    for (size_t i = 0; result == 0 && i < COUNT_OF(families); i++) {
        struct inet_diag_req_v2 wanted = {
            .sdiag_family = families[i],
            .sdiag_protocol = kind == SOCKET_UDP ? IPPROTO_UDP : IPPROTO_TCP,
            .idiag_ext = 1 << (INET_DIAG_SKMEMINFO - 1),
            /* Asking only for listeners spares the kernel its table of connections. */
            .idiag_states = kind == SOCKET_UDP ? UINT32_MAX : 1 << TCP_LISTEN,
        };
        const struct netlink_request request = {SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &wanted,
                                                sizeof wanted};
        result = netlink_ask(netlink, &request, take_socket, &dump);
    }
    /* The rest of a broken dump would block the next. */
    if (result)
        netlink_close(netlink);
    return result == -EPROTONOSUPPORT || dump.lacks_drops ? -ENOENT : result;
}
