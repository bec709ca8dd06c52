#include "analysis/loss/tcp_warnings.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/loss/elsewhere.h"
#include "util/alloc.h"

bool tcp_has_signs(const struct baseline_view *from)
{
    return tcp_count(from, "TcpOutSegs") || tcp_count(from, "TcpRetransSegs") ||
           tcp_count(from, "TcpInSegs") || tcp_count(from, "peer_window_stalls");
}

/* Its count is that of its first counter. */
static struct finding *add(struct findings *findings, const struct baseline_view *from,
                           enum loss_cause cause, const char *counter, const char *other)
{
    const struct row rows[] = {tcp_counter(from, counter), tcp_counter(from, other)};
    struct finding *finding = APPEND(findings->list, findings->count, findings->capacity);
    *finding =
        (struct finding){rows->device_state, SCOPE_NAMESPACE, cause, rows->value, .share = NAN};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].decl)
            finding_add_evidence(finding, &rows[i]);
    return finding;
}

static void add_path_loss(struct findings *findings, const struct baseline_view *from,
                          uint64_t elsewhere, uint64_t sent)
{
    struct finding *finding =
        add(findings, from, PATH_LOSS, "TcpRetransSegs", "TcpExtTCPDSACKRecvSegs");
    finding->amount.rate *= (double)elsewhere / (double)finding->amount.count;
    finding->amount.count = elsewhere;
    finding->share = (double)elsewhere / (double)sent;
    finding->remark = format_short("%" PRIu64 " of %" PRIu64 " segments", elsewhere, sent);
}

/* A connection that is stuck sends next to nothing, so no count would ever show it. */
static void add_timeouts(struct findings *findings, struct gaps *gaps,
                         const struct baseline_view *from, const struct tcp_totals *totals,
                         bool is_placed)
{
    uint64_t timeouts = totals->counts[TCP_TIMEOUTS];
    uint64_t harmless = tcp_count(from, "TcpExtTCPSynRetrans") +
                        tcp_count(from, "TcpExtTCPSpuriousRTOs") +
                        tcp_count(from, "TcpExtTCPSpuriousRtxHostQueues");
    timeouts -= harmless < timeouts ? harmless : timeouts;
    uint64_t sent = totals->counts[TCP_SENT];
    if (tcp_count(from, "black_hole_stalls")) {
        add(findings, from, BLACK_HOLE, "black_hole_stalls", "TcpExtTCPTimeouts");
        if (!is_placed)
            gap_add(gaps, GAP_TCP_STALLED, namespace_state(from), 0,
                    "A TCP connection timed out again and again on its first full-sized segments, "
                    "as at an MTU black hole. Nothing here counted their loss.");
    } else if (tcp_count_matters(timeouts, sent) ||
               (timeouts && connections_of(from, SIGN_TIMING_OUT).count)) {
        add(findings, from, TCP_TIMING_OUT, "TcpExtTCPTimeouts", "TcpExtTCPAbortOnTimeout");
    }
}

/* Where the path reorders ACKs too, some reports of duplicates come too late to be counted. */
static uint64_t unless_reordered(struct gaps *notes, const struct baseline_view *from,
                                 uint64_t unexplained, uint64_t spurious)
{
    if (!unexplained || unexplained > spurious / 2)
        return unexplained;
    gap_add(notes, GAP_TCP_REORDERED, namespace_state(from), unexplained,
            "TCP sent %" PRIu64 " segment%s again that %s not proven needless, beside %" PRIu64
            " that were. On a path that reorders so much, they were likely needless too.",
            unexplained, unexplained == 1 ? "" : "s", unexplained == 1 ? "was" : "were", spurious);
    return 0;
}

uint64_t tcp_add_warnings(struct findings *findings, struct gaps *gaps, struct gaps *notes,
                          const struct baseline_view *from, const struct findings *of_all)
{
    const struct tcp_totals totals = tcp_totals_of(from);
    uint64_t elsewhere = unless_reordered(notes, from, elsewhere_count(from, &totals, of_all),
                                          totals.counts[TCP_SPURIOUS]);
    uint64_t received = tcp_count(from, "TcpInSegs");
    bool is_reordered = tcp_count_matters(totals.counts[TCP_OUT_OF_ORDER], received) &&
                        !tcp_disorder_is_local(from, of_all);
    bool is_placed = elsewhere > 0;
    for (size_t i = 0; i < of_all->count; i++)
        is_placed |= cause_of(&of_all->list[i])->intent == HARMFUL &&
                     cause_of(&of_all->list[i])->dir == STAT_TX;
    if (elsewhere)
        add_path_loss(findings, from, elsewhere, totals.counts[TCP_SENT]);
    add_timeouts(findings, gaps, from, &totals, is_placed);
    if (tcp_count(from, "peer_window_stalls"))
        add(findings, from, SLOW_PEER, "peer_window_stalls", "TcpExtTCPWinProbe");
    if (totals.counts[TCP_ZERO_WINDOWS] &&
        (tcp_count(from, "reader_stalls") ||
         tcp_count_matters(totals.counts[TCP_ZERO_WINDOWS], received)))
        add(findings, from, SLOW_READER, "TcpExtTCPToZeroWindowAdv", "reader_stalls");
    if (is_reordered)
        add(findings, from, TCP_REORDERED, "TcpExtTCPOFOQueue", "TcpInSegs");
    return elsewhere;
}

struct connections finding_connections(const struct baseline_view *from,
                                       const struct finding *finding)
{
    static const unsigned signs[CAUSE_COUNT] = {[BLACK_HOLE] = SIGN_BLACK_HOLE,
                                                [TCP_TIMING_OUT] = SIGN_TIMING_OUT,
                                                [SLOW_PEER] = SIGN_SLOW_PEER,
                                                [SLOW_READER] = SIGN_SLOW_READER};
    if (signs[finding->cause])
        return connections_of(from, signs[finding->cause]);
    struct connections remote = {0};
    const struct connections all = finding->cause == PATH_LOSS ? connections_of(from, 0) : remote;
    for (size_t i = 0; i < all.count; i++)
        if (all.list[i]->counts[CONNECTION_RETRANSMITTED] &&
            !(all.list[i]->levels[CONNECTION_SIGNS] & SIGN_LOCAL))
            remote.list[remote.count++] = all.list[i];
    return remote;
}
