#include "sources/tcp/tcp_diag.h"

#include <errno.h>
#include <linux/sock_diag.h>
#include <string.h>

#include "sources/kernel/attrs.h"

/* The kernel's numbers. The header that names them cannot be included with <linux/tcp.h>. */
enum { ESTABLISHED = 1, FIN_WAIT1 = 4, CLOSE_WAIT = 8, LAST_ACK = 9, CLOSING = 11 };

struct tcp_dump {
    tcp_report_handler *handler;
    void *context;
};

static void take_connection(struct nlmsghdr *message, void *context)
{
    const struct tcp_dump *dump = context;
    struct tcp_report report = {0};
    if (message->nlmsg_len < NLMSG_LENGTH(sizeof report.socket))
        return;
    memcpy(&report.socket, NLMSG_DATA(message), sizeof report.socket);
    struct attr attrs = attrs_of(message, sizeof report.socket);
    struct attr info = attr_find(attrs, INET_DIAG_INFO);
    struct attr meminfo = attr_find(attrs, INET_DIAG_SKMEMINFO);
    if (!info.data)
        return;
    memcpy(&report.info, info.data,
           info.size < sizeof report.info ? info.size : sizeof report.info);
    report.has_times = info.size >= offsetof(struct tcp_info, tcpi_delivered);
    uint32_t memory[SK_MEMINFO_WMEM_QUEUED + 1] = {0};
    if (meminfo.size >= sizeof memory)
        memcpy(memory, meminfo.data, sizeof memory);
    report.receive_memory = memory[SK_MEMINFO_RMEM_ALLOC];
    report.receive_limit = memory[SK_MEMINFO_RCVBUF];
    report.send_memory = memory[SK_MEMINFO_WMEM_QUEUED];
    report.send_limit = memory[SK_MEMINFO_SNDBUF];
    dump->handler(&report, dump->context);
}

int tcp_diag_dump(struct netlink *netlink, tcp_report_handler *handler, void *context)
{
    /* This form of the request serves both families with one walk of the kernel's table. */
    struct inet_diag_req wanted = {
        .idiag_ext = 1 << (INET_DIAG_INFO - 1) | 1 << (INET_DIAG_SKMEMINFO - 1),
        .idiag_states =
            1 << ESTABLISHED | 1 << FIN_WAIT1 | 1 << CLOSE_WAIT | 1 << LAST_ACK | 1 << CLOSING,
    };
    const struct netlink_request request = {TCPDIAG_GETSOCK, NLM_F_DUMP, &wanted, sizeof wanted};
    struct tcp_dump dump = {handler, context};
    int result = netlink_open(netlink, NETLINK_SOCK_DIAG);
    if (result == 0)
        result = netlink_ask(netlink, &request, take_connection, &dump);
    /* The rest of a broken dump would block the next. */
    if (result)
        netlink_close(netlink);
    return result == -EPROTONOSUPPORT || result == -EOPNOTSUPP ? -ENOENT : result;
}
