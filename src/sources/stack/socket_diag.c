#include "sources/stack/socket_diag.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/packet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "sources/kernel/attrs.h"
#include "util/alloc.h"

/* SK_MEMINFO_DROPS, which older headers lack. */
enum { MEMINFO_DROPS = 8 };
enum { OVERFLOWING_PERCENT = 90 };

struct diag_dump {
    enum socket_kind kind;
    struct socket_reports *reports;
    struct udp_fills *fills; /* wanted in place of reports, or NULL */
    bool lacks_drops;
};

static void write_address(char *text, const struct inet_diag_msg *socket)
{
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(socket->idiag_family, socket->id.idiag_src, host, sizeof host);
    snprintf(text, SOCKET_ADDRESS_SIZE, socket->idiag_family == AF_INET6 ? "[%s]:%u" : "%s:%u",
             host, (unsigned)ntohs(socket->id.idiag_sport));
}

/* NULL if it has dropped nothing. */
static struct socket_report *add_report(struct diag_dump *dump, struct attr meminfo,
                                        const uint32_t *cookie)
{
    uint32_t memory[MEMINFO_DROPS + 1];
    if (meminfo.size < sizeof memory) {
        dump->lacks_drops = true;
        return NULL;
    }
    memcpy(memory, meminfo.data, sizeof memory);
    if (memory[MEMINFO_DROPS] == 0)
        return NULL;
    struct socket_reports *reports = dump->reports;
    struct socket_report *report = APPEND(reports->list, reports->count, reports->capacity);
    report->cookie = (uint64_t)cookie[1] << 32 | cookie[0];
    report->kind = dump->kind;
    report->drops = memory[MEMINFO_DROPS];
    report->limit = memory[SK_MEMINFO_RCVBUF];
    return report;
}

static void take_fill(struct udp_fills *fills, const struct inet_diag_msg *socket,
                      struct attr meminfo)
{
    uint32_t memory[MEMINFO_DROPS + 1];
    if (meminfo.size < sizeof memory)
        return;
    memcpy(memory, meminfo.data, sizeof memory);
    uint64_t used = memory[SK_MEMINFO_RMEM_ALLOC];
    uint32_t limit = memory[SK_MEMINFO_RCVBUF];
    uint32_t percent = !used ? 0 : used >= limit ? 100 : (uint32_t)(100 * used / limit);
    fills->highest = percent > fills->highest ? percent : fills->highest;
    if (percent <= fills->at_risk.percent ||
        (memory[MEMINFO_DROPS] && percent >= OVERFLOWING_PERCENT))
        return;
    fills->at_risk =
        (struct fullest_socket){{.inode = socket->idiag_inode, .limit = limit}, percent};
    write_address(fills->at_risk.report.address, socket);
}

static void take_inet_socket(struct nlmsghdr *message, void *context)
{
    const struct inet_diag_msg *socket = NLMSG_DATA(message);
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *socket))
        return;
    struct attr meminfo = attr_find(attrs_of(message, sizeof *socket), INET_DIAG_SKMEMINFO);
    struct diag_dump *dump = context;
    if (dump->fills) {
        take_fill(dump->fills, socket, meminfo);
        return;
    }
    struct socket_report *report = add_report(dump, meminfo, socket->id.idiag_cookie);
    if (!report)
        return;
    report->inode = socket->idiag_inode;
    write_address(report->address, socket);
    if (report->kind == SOCKET_LISTENER) {
        report->limit = socket->idiag_wqueue;
        report->queue = socket->idiag_rqueue;
    }
}

static void take_packet_socket(struct nlmsghdr *message, void *context)
{
    struct diag_dump *dump = context;
    const struct packet_diag_msg *socket = NLMSG_DATA(message);
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof *socket))
        return;
    struct attr attrs = attrs_of(message, sizeof *socket);
    dump->reports->packet_sockets++;
    /* A full ring raises only a count that its owner alone can read. */
    dump->reports->packet_rings += attr_find(attrs, PACKET_DIAG_RX_RING).data != NULL;
    struct socket_report *report =
        add_report(dump, attr_find(attrs, PACKET_DIAG_MEMINFO), socket->pdiag_cookie);
    if (!report)
        return;
    report->inode = socket->pdiag_ino;
    struct attr info = attr_find(attrs, PACKET_DIAG_INFO);
    if (info.size >= sizeof(struct packet_diag_info))
        memcpy(&report->ifindex, info.data + offsetof(struct packet_diag_info, pdi_index),
               sizeof report->ifindex);
}

static int dump_inet_sockets(struct netlink *netlink, struct diag_dump *dump)
{
    static const uint8_t families[] = {AF_INET, AF_INET6};
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(families); i++) {
        struct inet_diag_req_v2 wanted = {
            .sdiag_family = families[i],
            .sdiag_protocol = dump->kind == SOCKET_UDP ? IPPROTO_UDP : IPPROTO_TCP,
            .idiag_ext = 1 << (INET_DIAG_SKMEMINFO - 1),
            /* Asking only for listeners spares the kernel its table of connections. */
            .idiag_states = dump->kind == SOCKET_UDP ? UINT32_MAX : 1 << TCP_LISTEN,
        };
        const struct netlink_request request = {SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &wanted,
                                                sizeof wanted};
        result = netlink_ask(netlink, &request, take_inet_socket, dump);
    }
    return result;
}

static int dump_packet_sockets(struct netlink *netlink, struct diag_dump *dump)
{
    struct packet_diag_req wanted = {
        .sdiag_family = AF_PACKET,
        .pdiag_show = PACKET_SHOW_INFO | PACKET_SHOW_RING_CFG | PACKET_SHOW_MEMINFO,
    };
    const struct netlink_request request = {SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &wanted,
                                            sizeof wanted};
    dump->reports->packet_sockets = dump->reports->packet_rings = 0;
    return netlink_ask(netlink, &request, take_packet_socket, dump);
}

static int dump_sockets(struct netlink *netlink, struct diag_dump dump)
{
    int result = netlink_open(netlink, NETLINK_SOCK_DIAG);
    if (result == 0)
        result =
            (dump.kind == SOCKET_PACKET ? dump_packet_sockets : dump_inet_sockets)(netlink, &dump);
    /* The rest of a broken dump would block the next. */
    if (result)
        netlink_close(netlink);
    return result == -EPROTONOSUPPORT || dump.lacks_drops ? -ENOENT : result;
}

int socket_diag_dump(struct netlink *netlink, enum socket_kind kind, struct socket_reports *reports)
{
    return dump_sockets(netlink, (struct diag_dump){.kind = kind, .reports = reports});
}

int socket_diag_udp_fills(struct netlink *netlink, struct udp_fills *fills)
{
    *fills = (struct udp_fills){0};
    return dump_sockets(netlink, (struct diag_dump){.kind = SOCKET_UDP, .fills = fills});
}
