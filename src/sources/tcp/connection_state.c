#include "sources/tcp/connection_state.h"

#include <string.h>
#include <sys/socket.h>

/* Every transfer meets each limit for a moment, so it is judged over this much sending. */
enum { JUDGED_OVER_MS = 200 };
enum { REPEATED_TIMEOUTS = 2 };
/* A handshake of small messages gets through a black hole. */
enum { SEGMENTS_BEFORE_BLACK_HOLE = 2 };
enum { LOOPBACK_NET = 127 };

static bool is_local(const struct inet_diag_msg *socket)
{
    static const uint8_t mapped[12] = {[10] = 0xff, 0xff};
    static const uint8_t loopback6[16] = {[15] = 1};
    const uint8_t *peer = (const uint8_t *)socket->id.idiag_dst;
    if (memcmp(socket->id.idiag_src, peer, sizeof socket->id.idiag_dst) == 0)
        return true;
    if (socket->idiag_family == AF_INET)
        return peer[0] == LOOPBACK_NET;
    return memcmp(peer, loopback6, sizeof loopback6) == 0 ||
           (memcmp(peer, mapped, sizeof mapped) == 0 && peer[sizeof mapped] == LOOPBACK_NET);
}

/* The kernel's own timer misses a writer that polls. A third must be free to wake one. */
static bool waits_for_buffer(const struct tcp_report *report)
{
    return !report->info.tcpi_notsent_bytes && report->info.tcpi_ca_state == TCP_CA_Open &&
           report->send_memory > report->send_limit / 3 * 2;
}

static void judge_limit(struct connection_news *news, struct connection_state *state,
                        const struct tcp_report *report)
{
    const struct tcp_info *info = &report->info;
    uint32_t busy = (uint32_t)(info->tcpi_busy_time / 1000) - state->busy_ms;
    uint32_t window = (uint32_t)(info->tcpi_rwnd_limited / 1000) - state->window_ms;
    uint32_t buffer = (uint32_t)(info->tcpi_sndbuf_limited / 1000) - state->buffer_ms;
    if (window > busy / 2)
        news->limit = LIMIT_RECEIVE_WINDOW;
    else if (buffer > busy / 2 || waits_for_buffer(report))
        news->limit = LIMIT_SEND_BUFFER;
    else if (info->tcpi_notsent_bytes || info->tcpi_ca_state >= TCP_CA_Recovery ||
             !info->tcpi_delivery_rate_app_limited)
        news->limit = LIMIT_NETWORK;
    else
        news->limit = LIMIT_APPLICATION;
    if (busy < JUDGED_OVER_MS)
        return;
    state->busy_ms += busy;
    state->window_ms += window;
    state->buffer_ms += buffer;
    news->is_stalled = news->limit == LIMIT_RECEIVE_WINDOW || news->limit == LIMIT_SEND_BUFFER;
    /* A window that is only too small for the path always has data in flight. */
    if (news->limit == LIMIT_RECEIVE_WINDOW && info->tcpi_notsent_bytes && !info->tcpi_unacked)
        news->signs |= SIGN_SLOW_PEER;
}

static unsigned timeout_signs(const struct tcp_report *report)
{
    const struct tcp_info *info = &report->info;
    if (info->tcpi_retransmits < REPEATED_TIMEOUTS || !info->tcpi_unacked)
        return 0;
    bool is_black_hole =
        report->socket.idiag_wqueue >= info->tcpi_snd_mss && !is_local(&report->socket) &&
        info->tcpi_bytes_acked <= (uint64_t)SEGMENTS_BEFORE_BLACK_HOLE * info->tcpi_snd_mss;
    return SIGN_TIMING_OUT | (is_black_hole ? SIGN_BLACK_HOLE : 0);
}

struct connection_news connection_update(struct connection_state *state,
                                         const struct tcp_report *report, bool windows_closed)
{
    const struct tcp_info *info = &report->info;
    /* A socket that is connected again keeps its cookie, and counts from zero. */
    if (info->tcpi_total_retrans < state->retransmitted || info->tcpi_dsack_dups < state->needless)
        *state = (struct connection_state){.cookie = state->cookie};
    struct connection_news news = {
        .retransmitted = info->tcpi_total_retrans - state->retransmitted,
        .needless = info->tcpi_dsack_dups - state->needless,
    };
    state->retransmitted = info->tcpi_total_retrans;
    state->needless = info->tcpi_dsack_dups;
    if (report->has_times)
        judge_limit(&news, state, report);
    if (news.retransmitted)
        news.signs |= timeout_signs(report);
    if (windows_closed && report->socket.idiag_rqueue &&
        report->receive_memory > report->receive_limit / 2)
        news.signs |= SIGN_SLOW_READER;
    news.is_stalled |= news.signs != 0;
    news.signs |= is_local(&report->socket) ? SIGN_LOCAL : 0;
    state->signs |= (uint8_t)news.signs;
    return news;
}
