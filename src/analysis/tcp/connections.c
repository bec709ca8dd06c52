#include "analysis/tcp/connections.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/tcp/totals.h"
#include "util/alloc.h"

#define NEARLY_ALL 0.9

static const struct {
    const char *name, *words;
} limits[CONNECTION_LIMITS] = {
    [LIMIT_NETWORK] = {"network", "the network"},
    [LIMIT_RECEIVE_WINDOW] = {"receive_window", "the receiver's window"},
    [LIMIT_SEND_BUFFER] = {"send_buffer", "the send buffer"},
    [LIMIT_APPLICATION] = {"application", "the application"},
};

static size_t all_connections(const struct baseline_view *from, const struct item *all[MAX_ITEMS])
{
    const struct device_state *host = namespace_state(from);
    const struct source_track *track = host ? device_state_track(host, "tcp") : NULL;
    return track
               ? item_list_largest(track_items(track, from->mark), CONNECTION_KIND, all, MAX_ITEMS)
               : 0;
}

static uint64_t retransmitted(const struct item *connection)
{
    return connection->counts[CONNECTION_RETRANSMITTED];
}

struct connections connections_of(const struct baseline_view *from, unsigned signs)
{
    const struct item *all[MAX_ITEMS];
    size_t count = all_connections(from, all);
    struct connections found = {0};
    for (size_t i = 0; i < count; i++) {
        if (signs && !(all[i]->levels[CONNECTION_SIGNS] & signs))
            continue;
        size_t at = found.count;
        found.count += found.count < MAX_CONNECTIONS;
        for (; at && retransmitted(found.list[at - 1]) < retransmitted(all[i]); at--)
            if (at < MAX_CONNECTIONS)
                found.list[at] = found.list[at - 1];
        if (at < MAX_CONNECTIONS)
            found.list[at] = all[i];
    }
    return found;
}

/* Its peer, or that peer's /24 or /64. Empty if it is no address. */
static struct short_text peer_of(const struct item *connection, bool as_subnet)
{
    const char *peer = connection->labels[CONNECTION_DST];
    int family = strchr(peer, ':') ? AF_INET6 : AF_INET;
    size_t kept = family == AF_INET6 ? 8 : 3;
    uint8_t address[sizeof(struct in6_addr)];
    char text[INET6_ADDRSTRLEN] = "";
    if (inet_pton(family, peer, address) != 1)
        return (struct short_text){""};
    if (as_subnet)
        memset(address + kept, 0, sizeof address - kept);
    inet_ntop(family, address, text, sizeof text);
    return as_subnet ? format_short("%s/%zu", text, 8 * kept) : format_short("%s", text);
}

struct short_text connections_shared_peer(const struct baseline_view *from)
{
    const struct item *all[MAX_ITEMS];
    size_t count = all_connections(from, all);
    const struct item *worst = NULL;
    double listed = 0;
    for (size_t i = 0; i < count; i++) {
        listed += (double)retransmitted(all[i]);
        worst = worst && retransmitted(worst) >= retransmitted(all[i]) ? worst : all[i];
    }
    /* A list that has missed most of them cannot speak for them. */
    if (!worst || 2 * listed < (double)tcp_count(from, "TcpRetransSegs"))
        return (struct short_text){""};
    for (int as_subnet = 0; as_subnet <= 1; as_subnet++) {
        struct short_text peer = peer_of(worst, as_subnet);
        double theirs = 0;
        size_t sharers = 0;
        for (size_t i = 0; i < count; i++) {
            if (retransmitted(all[i]) && strcmp(peer_of(all[i], as_subnet).text, peer.text) == 0) {
                theirs += (double)retransmitted(all[i]);
                sharers++;
            }
        }
        if (sharers > 1 && theirs >= NEARLY_ALL * listed)
            return peer;
    }
    return (struct short_text){""};
}

static enum connection_limit limit_of(const struct item *connection)
{
    int64_t limit = connection->levels[CONNECTION_LIMIT];
    return limit > 0 && limit < CONNECTION_LIMITS ? (enum connection_limit)limit : LIMIT_UNKNOWN;
}

const char *connection_limit_name(const struct item *connection)
{
    return limits[limit_of(connection)].name;
}

double connection_time(const struct item *connection, size_t level)
{
    return connection->levels[level] > 0 ? (double)connection->levels[level] / 1e6 : NAN;
}

void connection_append_end(struct buffer *out, const struct item *connection, size_t address)
{
    const char *host = connection->labels[address];
    buffer_printf(out, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host,
                  connection->labels[address + 1]);
}

void connection_append_name(struct buffer *out, const struct item *connection)
{
    connection_append_end(out, connection, CONNECTION_SRC);
    buffer_puts(out, " to ");
    connection_append_end(out, connection, CONNECTION_DST);
    if (connection->process[0])
        buffer_printf(out, " (%s)", connection->process);
}

void connection_append_facts(struct buffer *out, const struct item *connection)
{
    static const struct {
        enum connection_sign sign;
        const char *words;
    } signs[] = {{SIGN_TIMING_OUT, "it has timed out repeatedly"},
                 {SIGN_SLOW_PEER, "its peer has read too slowly"},
                 {SIGN_SLOW_READER, "its program has read too slowly"}};
    buffer_printf(out, "%" PRIu64 " sent again, RTT %s (least %s), window %" PRId64 " segment%s",
                  retransmitted(connection),
                  format_brief_time(1e9 * connection_time(connection, CONNECTION_RTT)).text,
                  format_brief_time(1e9 * connection_time(connection, CONNECTION_MIN_RTT)).text,
                  connection->levels[CONNECTION_CWND],
                  connection->levels[CONNECTION_CWND] == 1 ? "" : "s");
    if (limit_of(connection))
        buffer_printf(out, ", limited by %s", limits[limit_of(connection)].words);
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (connection->levels[CONNECTION_SIGNS] & signs[i].sign)
            buffer_printf(out, "; %s", signs[i].words);
}
