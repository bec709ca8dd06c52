/* The `sockets` source: the UDP sockets and TCP listeners that have dropped something. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/listing.h"
#include "sources/stack/snmp_table.h"
#include "sources/stack/socket_table.h"
#include "util/alloc.h"

/* No counter tells that a socket has closed. Where dumps are long, looking for that is rarer. */
#define SHORTEST_REFRESH (3 * SECOND)
#define LONGEST_REFRESH (60 * SECOND)
enum { REFRESH_IN_DUMP_TIMES = 500 };

enum { DROPS, LIMIT };

static const struct field fields[SOCKET_KINDS][2] = {
    [SOCKET_UDP] = {{"udp_drops", STAT_RX, STAT_UNIT_PACKETS, .width = 32,
                     .meaning = "Packets that this socket dropped, mostly for a full receive "
                                "buffer. They echo UdpInErrors or Udp6InErrors, and are no "
                                "further loss."},
                    {"udp_rcvbuf", STAT_NO_DIR, STAT_UNIT_BYTES, .kind = STAT_GAUGE,
                     .meaning = "The limit of this socket's receive buffer, which the kernel's "
                                "overhead for each packet also fills."}},
    [SOCKET_LISTENER] = {{"listen_drops", STAT_RX, STAT_UNIT_PACKETS, .width = 32,
                          .meaning = "Handshake packets that this listener dropped, retries "
                                     "included, mostly for a full accept queue. They echo "
                                     "TcpExtListenDrops, and are no further loss."},
                         {"listen_backlog", .kind = STAT_GAUGE,
                          .meaning = "The limit of this listener's accept queue: what it gave to "
                                     "listen(), at most net.core.somaxconn."}},
};

/* The namespace's counters that move whenever a socket's do. */
static const struct {
    enum socket_kind kind;
    const char *name;
} signs[] = {
    {SOCKET_UDP, "UdpInErrors"},
    {SOCKET_UDP, "Udp6InErrors"},
    {SOCKET_LISTENER, "TcpExtListenDrops"},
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
    struct socket_reports reports;
    struct socket_table table;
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
static bool add_up_signs(const struct sockets_source *source, enum socket_kind kind, uint64_t *sum)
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

static void sockets_prepare(void *shared, const struct device_list *devices)
{
    (void)devices;
    struct sockets_source *source = shared;
    struct last_dump last[SOCKET_KINDS];
    unsigned dumped = 0;
    memcpy(last, source->last, sizeof last);
    source->error = 0;
    source->reports.count = 0;
    source->window.begun = clock_monotonic();
    if (!last[SOCKET_UDP].unsupported || !last[SOCKET_LISTENER].unsupported)
        read_signs(source);
    for (enum socket_kind kind = 0; kind < SOCKET_KINDS; kind++)
        dumped |= (unsigned)dump_if_due(source, kind, &last[kind]) << kind;
    source->window.ended = clock_monotonic();
    /* A round that fails reaches no meter, so it must leave no trace here either. */
    if (source->error)
        return;
    memcpy(source->last, last, sizeof last);
    socket_table_update(&source->table, &source->reports, dumped, source->paths.proc);
}

static void list_socket(struct listing *listing, const struct known_socket *socket)
{
    const uint32_t values[] = {
        [DROPS] = socket->report.drops - socket->unlisted_drops, [LIMIT] = socket->report.limit};
    for (size_t at = 0; at < COUNT_OF(values); at++) {
        struct stat_decl decl = field_declare(fields[socket->report.kind], at, NULL);
        decl.instance = socket->name;
        decl.created_on_use = true;
        listing_add(listing, &decl, values[at]);
    }
}

static enum source_status sockets_list(struct source_call *call, struct listing *listing)
{
    const struct sockets_source *source = call->shared;
    bool lacks_udp = source->last[SOCKET_UDP].unsupported;
    bool lacks_tcp = source->last[SOCKET_LISTENER].unsupported;
    if (source->error)
        return source_call_errno(call, source->error, "sock_diag");
    if (lacks_udp && lacks_tcp)
        return source_call_say(
            call, SOURCE_UNSUPPORTED,
            "the kernel lacks udp_diag and tcp_diag, or is older than Linux 4.7");
    call->window = source->window;

    size_t open = 0;
    size_t unlisted = 0;
    for (size_t i = 0; i < source->table.count; i++) {
        const struct known_socket *socket = &source->table.sockets[i];
        open += socket->misses == 0;
        unlisted += socket->misses == 0 && !socket->listed;
        if (socket->listed)
            list_socket(listing, socket);
    }
    struct stat_decl total = stat_declare("sockets_with_drops", STAT_GAUGE, STAT_UNIT_COUNT);
    total.meaning = "Open UDP sockets and TCP listeners that have ever dropped a packet.";
    listing_add(listing, &total, open);

    const char *lack = lacks_udp   ? "no UDP sockets: the kernel lacks udp_diag"
                       : lacks_tcp ? "no TCP listeners: the kernel lacks tcp_diag"
                                   : "";
    if (unlisted)
        return source_call_say(call, SOURCE_OK, "sockets with drops that are not listed: %zu%s%s",
                               unlisted, lack[0] ? "; " : "", lack);
    return source_call_say(call, SOURCE_OK, "%s", lack);
}

const struct source sockets_source = {
    .name = "sockets",
    .summary = "the UDP sockets and TCP listeners that have dropped packets",
    .scope = SCOPE_NAMESPACE,
    .open = sockets_open,
    .close = sockets_close,
    .prepare = sockets_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = sockets_list,
};
