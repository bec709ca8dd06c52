#include "analysis/tcp/totals.h"

#include <math.h>

const char *const tcp_figure_names[TCP_FIGURES] = {"sent",     "retransmitted", "spurious",
                                                   "timeouts", "out_of_order",  "zero_windows"};

struct row tcp_counter(const struct baseline_view *from, const char *name)
{
    const struct device_state *host = namespace_state(from);
    if (!host)
        return (struct row){.value = stat_absent()};
    return row_named(from, host, name[0] == 'T' ? "snmp" : "tcp", name);
}

uint64_t tcp_count(const struct baseline_view *from, const char *name)
{
    struct stat_value value = tcp_counter(from, name).value;
    return value.flags & STAT_COUNTED ? value.count : 0;
}

static void add(struct tcp_totals *totals, enum tcp_figure figure, const struct baseline_view *from,
                const char *name)
{
    struct stat_value value = tcp_counter(from, name).value;
    totals->is_known[figure] |= (value.flags & STAT_COUNTED) != 0;
    totals->counts[figure] += value.flags & STAT_COUNTED ? value.count : 0;
}

struct tcp_totals tcp_totals_of(const struct baseline_view *from)
{
    struct tcp_totals totals = {0};
    add(&totals, TCP_RETRANSMITTED, from, "TcpRetransSegs");
    add(&totals, TCP_SENT, from, "TcpOutSegs");
    totals.counts[TCP_SENT] += totals.counts[TCP_RETRANSMITTED];
    add(&totals, TCP_SPURIOUS, from, "TcpExtTCPDSACKRecvSegs");
    /* Before Linux 5.9 only the reports were counted, each of at least one segment. */
    if (!totals.is_known[TCP_SPURIOUS]) {
        add(&totals, TCP_SPURIOUS, from, "TcpExtTCPDSACKRecv");
        add(&totals, TCP_SPURIOUS, from, "TcpExtTCPDSACKOfoRecv");
    }
    add(&totals, TCP_TIMEOUTS, from, "TcpExtTCPTimeouts");
    add(&totals, TCP_OUT_OF_ORDER, from, "TcpExtTCPOFOQueue");
    add(&totals, TCP_ZERO_WINDOWS, from, "TcpExtTCPToZeroWindowAdv");
    totals.share = totals.is_known[TCP_SENT] && totals.counts[TCP_SENT]
                       ? (double)totals.counts[TCP_RETRANSMITTED] / (double)totals.counts[TCP_SENT]
                       : NAN;
    return totals;
}
