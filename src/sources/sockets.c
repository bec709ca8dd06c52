/* The `sockets` source: the UDP sockets and TCP listeners that have dropped something. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/listing.h"
#include "sources/procfs.h"
#include "sources/socket_table.h"
#include "util/alloc.h"
#include "util/text.h"

/* No counter tells that a socket has closed. */
#define REFRESH_PERIOD (3 * SECOND)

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
    const char *path;
    const char *line;   /* its first word */
    const char *column; /* or NULL if the value follows that */
} signs[] = {
    {SOCKET_UDP, "net/snmp", "Udp:", "InErrors"},
    {SOCKET_UDP, "net/snmp6", "Udp6InErrors", NULL},
    {SOCKET_LISTENER, "net/netstat", "TcpExt:", "ListenDrops"},
};

/* Of one kind of socket. */
struct last_dump {
    int64_t at; /* 0 before the first */
    uint64_t sign;
    bool unsupported;
};

struct sockets_source {
    struct source_paths paths;
    struct netlink netlink;
    struct buffer text;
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
    return source;
}

static void sockets_close(void *shared)
{
    struct sockets_source *source = shared;
    netlink_close(&source->netlink);
    buffer_free(&source->text);
    free(source->reports.list);
    socket_table_free(&source->table);
    free(source);
}

static bool next_word_is(struct span *rest, const char *wanted)
{
    struct span word;
    return span_next_word(rest, &word) && text_is_word(word.start, word.length, wanted);
}

static bool find_number(struct span rest, const char *first, const char *column, uint64_t *value)
{
    struct span word;
    for (struct span line; span_next_line(&rest, &line);) {
        if (!next_word_is(&line, first))
            continue;
        if (!column)
            return span_next_word(&line, &word) && span_number(word, 10, value);
        struct span values;
        if (!span_next_line(&rest, &values) || !next_word_is(&values, first))
            return false;
        while (span_next_word(&values, &word))
            if (next_word_is(&line, column))
                return span_number(word, 10, value);
    }
    return false;
}

/* False if none of them can be read. */
static bool read_signs(struct sockets_source *source, enum socket_kind kind, uint64_t *sum)
{
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        uint64_t value;
        if (signs[i].kind == kind &&
            procfs_read(&source->text, source->paths.proc, signs[i].path) == 0 &&
            find_number(span_of(&source->text), signs[i].line, signs[i].column, &value)) {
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
    bool has_sign = read_signs(source, kind, &sign);
    int64_t now = clock_monotonic();
    bool is_old = now - last->at >= REFRESH_PERIOD;
    if (last->at && sign == last->sign &&
        !(is_old && (!has_sign || has_open(&source->table, kind))))
        return false;
    int result = socket_diag_dump(&source->netlink, kind, &source->reports);
    *last = (struct last_dump){now, sign, .unsupported = result == -ENOENT};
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
        decl.born_on_use = true;
        listing_add(listing, &decl, values[at]);
    }
}

static enum source_status sockets_list(struct probe *probe, struct listing *listing)
{
    const struct sockets_source *source = probe->shared;
    bool lacks_udp = source->last[SOCKET_UDP].unsupported;
    bool lacks_tcp = source->last[SOCKET_LISTENER].unsupported;
    if (source->error)
        return probe_errno(probe, source->error, "sock_diag");
    if (lacks_udp && lacks_tcp)
        return probe_say(probe, SOURCE_UNSUPPORTED,
                         "the kernel lacks udp_diag and tcp_diag, or is older than Linux 4.7");
    probe->window = source->window;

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
        return probe_say(probe, SOURCE_OK, "sockets with drops that are not listed: %zu%s%s",
                         unlisted, lack[0] ? "; " : "", lack);
    return probe_say(probe, SOURCE_OK, "%s", lack);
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
