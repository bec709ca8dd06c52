#include "output/tcp_report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/tcp/connections.h"
#include "analysis/tcp/totals.h"
#include "output/json_writer.h"
#include "output/text_table.h"
#include "output/verdict/wording.h"

enum { CONNECTIONS_IN_TEXT = 5 };

void tcp_write_text(struct buffer *out, const struct baseline_view *from)
{
    const struct connections connections = connections_of(from, 0);
    if (!connections.count && !tcp_count(from, "TcpRetransSegs"))
        return;
    const struct tcp_totals totals = tcp_totals_of(from);
    struct buffer text = {0};
    for (enum tcp_figure figure = 0; figure < TCP_FIGURES; figure++) {
        if (!totals.is_known[figure])
            continue;
        buffer_printf(&text, "%s%s %" PRIu64, text.length ? ", " : "", tcp_figure_names[figure],
                      totals.counts[figure]);
        if (figure == TCP_RETRANSMITTED && totals.share > 0)
            buffer_printf(&text, " (%s)", share_text(totals.share).text);
    }
    if (text.length)
        text_remark(out, "tcp: %s", text.data);
    for (size_t i = 0; i < connections.count && i < CONNECTIONS_IN_TEXT; i++) {
        buffer_clear(&text);
        connection_append_name(&text, connections.list[i]);
        buffer_puts(&text, ": ");
        connection_append_facts(&text, connections.list[i]);
        text_remark(out, "  %s", text.data);
    }
    buffer_free(&text);
}

static void put_connection(struct buffer *out, const struct item *connection)
{
    json_open(out, NULL, '{');
    json_text(out, "src", connection->labels[CONNECTION_SRC]);
    json_integer(out, "sport", strtoul(connection->labels[CONNECTION_SPORT], NULL, 10));
    json_text(out, "dst", connection->labels[CONNECTION_DST]);
    json_integer(out, "dport", strtoul(connection->labels[CONNECTION_DPORT], NULL, 10));
    json_text(out, "process", connection->process[0] ? connection->process : NULL);
    json_integer(out, "retransmitted", connection->counts[CONNECTION_RETRANSMITTED]);
    json_integer(out, "stalls", connection->counts[CONNECTION_STALLS]);
    json_decimal(out, "rtt", connection_time(connection, CONNECTION_RTT));
    json_decimal(out, "min_rtt", connection_time(connection, CONNECTION_MIN_RTT));
    json_integer(out, "cwnd", (uint64_t)connection->levels[CONNECTION_CWND]);
    json_text(out, "limited_by", connection_limit_name(connection));
    json_close(out, '}');
}

void tcp_write_json(struct buffer *out, const struct baseline_view *from)
{
    const struct tcp_totals totals = tcp_totals_of(from);
    const struct connections connections = connections_of(from, 0);
    const struct short_text shared = connections_shared_peer(from);
    json_open(out, "tcp", '{');
    for (enum tcp_figure figure = 0; figure < TCP_FIGURES; figure++)
        json_integer_or_null(out, tcp_figure_names[figure], totals.is_known[figure],
                             totals.counts[figure]);
    json_decimal(out, "share", totals.share);
    json_text(out, "shared_peer", shared.text[0] ? shared.text : NULL);
    json_open(out, "connections", '[');
    for (size_t i = 0; i < connections.count; i++)
        put_connection(out, connections.list[i]);
    json_close(out, ']');
    json_close(out, '}');
}

void tcp_expose(struct exposition *exposition, const char *labels, const struct baseline_view *from)
{
    const struct metric_family families[TCP_FIGURES] = {
        COUNTER("tcp_sent_segments_total", "TCP segments sent, with ACKs and retransmissions."),
        COUNTER("tcp_retransmitted_segments_total", "TCP segments sent again."),
        COUNTER("tcp_spurious_segments_total", "Retransmitted segments that the peer had already."),
        COUNTER("tcp_timeouts_total", "Times that TCP's retransmission timer ran out."),
        COUNTER("tcp_out_of_order_total", "TCP packets that arrived ahead of a missing one."),
        COUNTER("tcp_zero_windows_total", "Times that a TCP socket here closed its window."),
    };
    const struct tcp_totals totals = tcp_totals_of(from);
    for (enum tcp_figure figure = 0; figure < TCP_FIGURES; figure++)
        if (totals.is_known[figure])
            expose(exposition, families[figure], labels,
                   format_integer(totals.counts[figure]).text);
}
