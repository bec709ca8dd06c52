/* The `sockets` source: the UDP sockets, TCP listeners and captures that have dropped something. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/listing.h"
#include "sources/stack/snmp_table.h"
#include "sources/stack/socket_table.h"
#include "sources/stack/udp_fill.h"
#include "util/alloc.h"

/* No counter tells that a socket has closed. Where dumps are long, looking for that is rarer. */
#define SHORTEST_REFRESH (3 * SECOND)
#define LONGEST_REFRESH (60 * SECOND)
enum { REFRESH_IN_DUMP_TIMES = 500 };

/* While a command runs. The signs get a hundredth of the time, and what they lead to a tenth. */
#define SHORTEST_POLL_PERIOD (10 * MILLISECOND)
enum { POLL_IN_SIGN_TIMES = 100, POLL_IN_DUMP_TIMES = 10 };

enum { DROPS, LIMIT, QUEUE };

static const struct field fields[SOCKET_KINDS][3] = {
    [SOCKET_UDP] = {{UDP_DROPS_STAT, STAT_RX, STAT_UNIT_PACKETS, .width = 32,
                     .meaning = "Packets that this socket dropped, mostly for a full receive "
                                "buffer. They echo UdpInErrors or Udp6InErrors, and are no "
                                "further loss."},
                    {"udp_rcvbuf", STAT_NO_DIR, STAT_UNIT_BYTES, .kind = STAT_GAUGE,
                     .meaning = "The limit of this socket's receive buffer, which the kernel's "
                                "overhead for each packet also fills."}},
    [SOCKET_LISTENER] = {{LISTEN_DROPS_STAT, STAT_RX, STAT_UNIT_PACKETS, .width = 32,
                          .meaning = "Handshake packets that this listener dropped, retries "
                                     "included, mostly for a full accept queue. They echo "
                                     "TcpExtListenDrops, and are no further loss."},
                         {"listen_backlog", .kind = STAT_GAUGE,
                          .meaning = "The limit of this listener's accept queue: what it gave to "
                                     "listen(), at most net.core.somaxconn."},
                         {"listen_queue", .kind = STAT_GAUGE,
                          .meaning = "The most connections seen waiting for accept() since the "
                                     "previous reading. Above listen_backlog, the queue is full."}},
    [SOCKET_PACKET] = {{CAPTURE_DROPS_STAT, STAT_RX, STAT_UNIT_PACKETS, .width = 32,
                        .meaning = "Copies of packets that this packet socket dropped for a full "
                                   "receive buffer. Also in packet_drops."},
                       {"capture_rcvbuf", STAT_NO_DIR, STAT_UNIT_BYTES, .kind = STAT_GAUGE,
                        .meaning = "The limit of this packet socket's receive buffer."}},
};

enum { WITH_DROPS, PACKET_DROPS, PACKET_RINGS, UDP_FILL };

static const struct field totals[] = {
    [WITH_DROPS] =
        {"sockets_with_drops", .kind = STAT_GAUGE,
         .meaning =
             "Open UDP sockets, TCP listeners and packet sockets that have ever dropped a packet."},
    [PACKET_DROPS] = {"packet_drops", STAT_RX, STAT_UNIT_PACKETS, STAT_DROP,
                      .meaning =
                          "Packets that packet sockets, such as captures, dropped for a full "
                          "receive buffer. Their reader missed them; the stack did not."},
    [PACKET_RINGS] = {"packet_rings", .kind = STAT_GAUGE,
                      .meaning = "Packet sockets with a receive ring, such as tcpdump's. Only "
                                 "their owners can see what they drop."},
    [UDP_FILL] = {"udp_fill_percent", STAT_RX, .kind = STAT_GAUGE,
                  .meaning = "How full the fullest UDP receive buffer was seen to be. Its peak "
                             "shows the margin, though a burst may come and go unseen."},
};

enum { DELIVERED = SOCKET_KINDS, DELIVERED_TO_TCP };

/* The namespace's counters that move whenever a socket's do. */
static const struct {
    unsigned kind; /* of socket, or one of those two */
    const char *name;
} signs[] = {
    {SOCKET_UDP, "UdpInErrors"},
    {SOCKET_UDP, "Udp6InErrors"},
    {SOCKET_LISTENER, "TcpExtListenDrops"},
    /* UDP counts a datagram only once it has been read. */
    {DELIVERED, "IpInDelivers"},
    {DELIVERED, "Ip6InDelivers"},
    {DELIVERED_TO_TCP, "TcpInSegs"},
};

/* Of one kind of socket. */
struct last_dump {
    int64_t refresh_at; /* 0 before the first */
    uint64_t sign;
    bool unsupported;
};

struct sockets_source {
    struct source_paths paths;
    struct netlink netlink;
    struct snmp_table snmp;
    size_t sign_places[COUNT_OF(signs)];
    uint64_t placed_in; /* the table's layout hash then */
    struct polled_file packet_file;
    struct buffer packet_text;
    struct socket_reports reports;
    size_t most_rings, listed_rings; /* in this round, and in the one that has ended */
    struct socket_table table;
    struct udp_fill fill;
    uint32_t listed_fill;
    struct last_dump last[SOCKET_KINDS];
    struct read_window window;
    int error;
};

static void *sockets_open(const struct source_paths *paths)
{
    struct sockets_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    source->snmp.skips_xfrm = true;
    return source;
}

static void sockets_close(void *shared)
{
    struct sockets_source *source = shared;
    netlink_close(&source->netlink);
    snmp_table_free(&source->snmp);
    polled_file_close(&source->packet_file);
    buffer_free(&source->packet_text);
    free(source->reports.list);
    socket_table_free(&source->table);
    free(source);
}

/* After a failure the table holds what came before it. */
static void read_signs(struct sockets_source *source)
{
    (void)snmp_table_read(&source->snmp, source->paths.proc);
    for (size_t i = 0; source->snmp.layout_hash != source->placed_in && i < COUNT_OF(signs); i++)
        source->sign_places[i] = snmp_table_find(&source->snmp, signs[i].name);
    source->placed_in = source->snmp.layout_hash;
}

/* False if none of them could be read. */
static bool add_up_signs(const struct sockets_source *source, unsigned kind, uint64_t *sum)
{
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        size_t place = source->sign_places[i];
        uint64_t value;
        if (signs[i].kind == kind && place < source->snmp.count &&
            span_number(source->snmp.entries[place].value, 10, &value)) {
            *sum += value;
            found = true;
        }
    }
    return found;
}

static bool has_open(const struct socket_table *table, enum socket_kind kind)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->sockets[i].misses == 0 && table->sockets[i].report.kind == kind)
            return true;
    return false;
}

/* A request would load packet_diag, which a namespace with no packet socket can do without. */
static bool has_packet_sockets(struct sockets_source *source)
{
    if (source->reports.packet_sockets)
        return true;
    int result = polled_file_read(&source->packet_file, &source->packet_text, source->paths.proc,
                                  "net/packet");
    const char *end_of_heading = strchr(buffer_text(&source->packet_text), '\n');
    return result ? result != -ENOENT : end_of_heading && end_of_heading[1];
}

/* No counter moves with their drops, so they are dumped whenever there are any. */
static bool dump_packet_sockets(struct sockets_source *source, struct last_dump *last)
{
    if (last->unsupported)
        return false;
    if (!has_packet_sockets(source))
        return true;
    int result = socket_diag_dump(&source->netlink, SOCKET_PACKET, &source->reports);
    last->unsupported = result == -ENOENT;
    if (result && !last->unsupported)
        source->error = -result;
    if (source->reports.packet_rings > source->most_rings)
        source->most_rings = source->reports.packet_rings;
    return result == 0;
}

/* The signs are read first, so that a drop during the dump brings another. */
static bool dump_if_due(struct sockets_source *source, enum socket_kind kind,
                        struct last_dump *last)
{
    /* Each further request would have the kernel look for the module again. */
    if (last->unsupported)
        return false;
    uint64_t sign = 0;
    bool has_sign = add_up_signs(source, kind, &sign);
    int64_t now = clock_monotonic();
    bool is_old = now >= last->refresh_at;
    if (last->refresh_at && sign == last->sign &&
        !(is_old && (!has_sign || has_open(&source->table, kind))))
        return false;
    int64_t spent = clock_thread();
    int result = socket_diag_dump(&source->netlink, kind, &source->reports);
    int64_t period = REFRESH_IN_DUMP_TIMES * (clock_thread() - spent);
    period = period < SHORTEST_REFRESH ? SHORTEST_REFRESH : period;
    period = period > LONGEST_REFRESH ? LONGEST_REFRESH : period;
    *last = (struct last_dump){now + period, sign, .unsupported = result == -ENOENT};
    if (result && !last->unsupported)
        source->error = -result;
    return result == 0;
}

static void read_signs_if_wanted(struct sockets_source *source)
{
    if (!source->last[SOCKET_UDP].unsupported || !source->last[SOCKET_LISTENER].unsupported)
        read_signs(source);
}

static void look_at_fill(struct sockets_source *source)
{
    uint64_t all = 0;
    uint64_t to_tcp = 0;
    if (!source->last[SOCKET_UDP].unsupported && add_up_signs(source, DELIVERED, &all) &&
        add_up_signs(source, DELIVERED_TO_TCP, &to_tcp))
        udp_fill_look(&source->fill, &source->netlink, all - to_tcp, &source->table.items,
                      source->paths.proc);
}

static void take_dumps(struct sockets_source *source)
{
    struct last_dump last[SOCKET_KINDS];
    unsigned dumped = 0;
    memcpy(last, source->last, sizeof last);
    source->error = 0;
    source->reports.count = 0;
    for (enum socket_kind kind = 0; kind < SOCKET_PACKET; kind++)
        dumped |= (unsigned)dump_if_due(source, kind, &last[kind]) << kind;
    dumped |= (unsigned)dump_packet_sockets(source, &last[SOCKET_PACKET]) << SOCKET_PACKET;
    source->window.ended = clock_monotonic();
    /* A round that fails reaches no meter, so it must leave no trace here either. */
    if (source->error)
        return;
    memcpy(source->last, last, sizeof last);
    source->table.now = source->window.ended;
    socket_table_take(&source->table, &source->reports, dumped, source->paths.proc);
    look_at_fill(source);
}

static void sockets_prepare(void *shared, const struct device_list *devices)
{
    (void)devices;
    struct sockets_source *source = shared;
    source->window.begun = clock_monotonic();
    read_signs_if_wanted(source);
    take_dumps(source);
    if (source->error)
        return;
    socket_table_choose(&source->table, source->paths.proc);
    source->listed_rings = source->most_rings;
    source->most_rings = 0;
    source->listed_fill = udp_fill_end_round(&source->fill);
}

static int64_t sockets_poll(void *shared)
{
    int64_t begun = clock_thread();
    read_signs_if_wanted(shared);
    int64_t has_signs = clock_thread();
    take_dumps(shared);
    int64_t wait = POLL_IN_SIGN_TIMES * (has_signs - begun) +
                   POLL_IN_DUMP_TIMES * (clock_thread() - has_signs);
    return wait > SHORTEST_POLL_PERIOD ? wait : SHORTEST_POLL_PERIOD;
}

static void list_socket(struct source_call *call, struct listing *listing,
                        const struct known_socket *socket)
{
    const uint32_t values[] = {[DROPS] = socket->report.drops - socket->unlisted_drops,
                               [LIMIT] = socket->report.limit,
                               [QUEUE] = socket->listed_queue};
    for (size_t at = 0; at < (size_t)socket_stat_count(socket->report.kind); at++) {
        struct stat_decl decl = field_declare(fields[socket->report.kind], at, NULL);
        decl.instance = socket->name;
        decl.created_on_use = true;
        int32_t index = listing_add(listing, &decl, values[at]);
        if (at == DROPS && !socket->was_listed)
            source_call_note(call, (struct reading_note){(size_t)index, .is_new = true,
                                                         .is_short = socket->has_waited});
    }
}

static void list_total(struct listing *listing, size_t at, uint64_t value)
{
    const struct stat_decl decl = field_declare(totals, at, NULL);
    listing_add(listing, &decl, value);
}

static enum source_status sockets_list(struct source_call *call, struct listing *listing)
{
    struct sockets_source *source = call->shared;
    bool lacks_udp = source->last[SOCKET_UDP].unsupported;
    bool lacks_tcp = source->last[SOCKET_LISTENER].unsupported;
    bool lacks_packet = source->last[SOCKET_PACKET].unsupported;
    if (source->error)
        return source_call_errno(call, source->error, "sock_diag");
    if (lacks_udp && lacks_tcp)
        return source_call_say(
            call, SOURCE_UNSUPPORTED,
            "the kernel lacks udp_diag and tcp_diag, or is older than Linux 4.7");
    call->window = source->window;
    call->items = &source->table.items;

    size_t open = 0;
    size_t unlisted = 0;
    for (size_t i = 0; i < source->table.count; i++) {
        const struct known_socket *socket = &source->table.sockets[i];
        open += socket->misses == 0;
        unlisted += socket->misses == 0 && !socket->listed;
        if (socket->listed)
            list_socket(call, listing, socket);
    }
    list_total(listing, WITH_DROPS, open);
    if (!lacks_udp && source->fill.has_begun)
        list_total(listing, UDP_FILL, source->listed_fill);
    if (!lacks_packet) {
        list_total(listing, PACKET_DROPS, source->table.packet_drops);
        list_total(listing, PACKET_RINGS, source->listed_rings);
    }

    const char *lack = lacks_udp      ? "no UDP sockets: the kernel lacks udp_diag"
                       : lacks_tcp    ? "no TCP listeners: the kernel lacks tcp_diag"
                       : lacks_packet ? "no packet sockets: the kernel lacks packet_diag"
                                      : "";
    if (unlisted)
        return source_call_say(call, SOURCE_OK, "sockets with drops that are not listed: %zu%s%s",
                               unlisted, lack[0] ? "; " : "", lack);
    return source_call_say(call, SOURCE_OK, "%s", lack);
}

const struct source sockets_source = {
    .name = "sockets",
    .summary = "the UDP sockets, TCP listeners and captures with drops",
    .scope = SCOPE_NAMESPACE,
    .open = sockets_open,
    .close = sockets_close,
    .prepare = sockets_prepare,
    .poll = sockets_poll,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = sockets_list,
};
