#include "analysis/loss/elsewhere.h"

#include <math.h>

#include "analysis/traffic.h"

enum { FEWEST_SEGMENTS = 10, FEWEST_IN = 1000 };
/* A GSO or GRO bundle holds up to 64 KiB. */
enum { SEGMENTS_IN_A_BUFFER = 64 };
enum { LOOPBACK_IFINDEX = 1, SMALLEST_SEGMENT = 40 };

bool tcp_count_matters(uint64_t count, uint64_t out_of)
{
    return count >= FEWEST_SEGMENTS && count >= out_of / FEWEST_IN;
}

static uint64_t less(uint64_t count, double explained)
{
    return (double)count > explained ? count - (uint64_t)explained : 0;
}

/* What the links sent; NAN for what is not known of all of them. */
struct link_traffic {
    double loopback_packets, other_bytes;
};

static struct link_traffic link_traffic_of(const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    struct link_traffic sent = {NAN, monitor->devices && !monitor->devices->unwatched ? 0 : NAN};
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *link = &monitor->device_states[i];
        if (!device_state_name(link) || link->device->origin != ORIGIN_KERNEL ||
            !is_inside(from, link))
            continue;
        struct traffic traffic = traffic_of(from, link, STAT_TX);
        if (link->device->ifindex == LOOPBACK_IFINDEX)
            sent.loopback_packets = stat_known_count(&traffic.packets.value);
        else
            sent.other_bytes += stat_known_count(&traffic.bytes.value);
    }
    return sent;
}

/* Beyond those proven needless. Short connections are missed, but what no link sent stayed here. */
static double within_namespace(const struct baseline_view *from, uint64_t unexplained,
                               struct link_traffic sent)
{
    uint64_t seen =
        less(tcp_count(from, "local_retransmits"), (double)tcp_count(from, "local_duplicates"));
    if (isnan(sent.loopback_packets) || isnan(sent.other_bytes))
        return (double)seen;
    return fmax((double)seen, fmin(sent.loopback_packets,
                                   (double)unexplained - sent.other_bytes / SMALLEST_SEGMENT));
}

static bool is_at_tcp_socket(enum loss_cause cause)
{
    return cause == TCP_FULL || cause == LISTEN_FULL || cause == LISTEN_OTHER;
}

static bool may_be_tcp(const struct finding *finding)
{
    const struct cause *cause = cause_of(finding);
    if (cause->intent >= INTENDED || finding->device_state->device->origin == ORIGIN_USERSPACE)
        return false;
    return is_at_tcp_socket(finding->cause) ||
           (cause->stage != STAGE_SOCKET && cause_unit(cause) != UNIT_SENDS);
}

static double most_segments(const struct finding *finding)
{
    return (double)finding->amount.count *
           (cause_unit(cause_of(finding)) == UNIT_BUFFERS ? SEGMENTS_IN_A_BUFFER : 1);
}

/*
 * The most that the findings can have cost. What a firewall or a filter refuses on the way out
 * costs nothing, as TCP is told and never takes it as sent. What is dropped on the way in is the
 * peer's to send again: here, a lost ACK costs a segment only when a timer runs out.
 */
static double cost_of(const struct findings *findings, double timers, double loopback_packets)
{
    double outgoing = 0;
    double incoming = 0;
    double looped = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (!may_be_tcp(finding))
            continue;
        if (cause_of(finding)->dir == STAT_TX)
            outgoing += cause_of(finding)->intent == HARMFUL ? most_segments(finding) : 0;
        else if (is_at_tcp_socket(finding->cause) || finding->cause == BACKLOG_FULL)
            looped += (double)finding->amount.count;
        else
            incoming += (double)finding->amount.count;
    }
    return outgoing + fmin(incoming, timers) + fmin(looped, loopback_packets);
}

uint64_t elsewhere_count(const struct baseline_view *from, const struct tcp_totals *totals,
                         const struct findings *findings)
{
    /* A SYN is as often sent again to a full listener or a closed firewall as it is lost. */
    double handshakes = (double)tcp_count(from, "TcpExtTCPSynRetrans");
    double never_left = (double)tcp_count(from, "TcpExtTCPRetransFail");
    uint64_t count = less(totals->counts[TCP_RETRANSMITTED],
                          handshakes + never_left + (double)totals->counts[TCP_SPURIOUS]);
    if (!tcp_count_matters(count, totals->counts[TCP_SENT]))
        return 0;
    struct link_traffic sent = link_traffic_of(from);
    double timers = (double)less(totals->counts[TCP_TIMEOUTS], handshakes) +
                    (double)tcp_count(from, "TcpExtTCPLossProbes");
    count = less(count, within_namespace(from, count, sent) +
                            cost_of(findings, timers, sent.loopback_packets));
    return tcp_count_matters(count, totals->counts[TCP_SENT]) ? count : 0;
}

/* After one drop here, a whole window arrives out of order. A peer beyond would be sent ACKs. */
bool tcp_disorder_is_local(const struct baseline_view *from, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (cause_of(finding)->dir == STAT_RX && cause_of(finding)->intent == HARMFUL &&
            may_be_tcp(finding))
            return true;
    }
    struct link_traffic sent = link_traffic_of(from);
    return sent.loopback_packets > 0 && sent.other_bytes == 0;
}
