/* The `tcp` source: the connections that retransmit or stall most. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/cpu_budget.h"
#include "sources/api/layout_hash.h"
#include "sources/api/listing.h"
#include "sources/stack/snmp_table.h"
#include "sources/stack/socket_owners.h"
#include "sources/tcp/connection_table.h"
#include "util/alloc.h"
#include "util/text.h"

/* Shares of a core, as one in so many. */
enum { DUMPS_IN_TROUBLE = 100, DUMPS_IN_TRAFFIC = 500, OWNER_SEARCHES = 300, POLLS = 200 };
/* No counter moves while a peer's window holds a sender back, so this much data is a sign too. */
enum { SEGMENTS_WORTH_A_DUMP = 100 };
enum { NAMED_IN_A_DUMP = 10, REMEMBERED_OWNERS = 64 };
#define SHORTEST_POLL_PERIOD (25 * MILLISECOND)

enum { LOCAL_RETRANSMITTED, LOCAL_NEEDLESS, BLACK_HOLES, SLOW_PEERS, SLOW_READERS, TOTALS };

static const struct field fields[TOTALS] = {
    {"local_retransmits", STAT_TX, STAT_UNIT_PACKETS,
     .meaning = "Segments that connections within this namespace were seen to send again. Also in "
                "TcpRetransSegs. They were not lost on any path."},
    {"local_duplicates", STAT_TX, STAT_UNIT_PACKETS,
     .meaning = "Those of local_retransmits that arrived twice, so were needless. Harmless."},
    {"black_hole_stalls", STAT_TX, STAT_UNIT_EVENTS,
     .meaning = "Times that a connection was seen timing out on its first full-sized segments. "
                "Suspect a smaller MTU on the path."},
    {"peer_window_stalls", STAT_TX, STAT_UNIT_EVENTS,
     .meaning = "Times that a connection was seen waiting for its peer's window to open. The "
                "program at the far end reads too slowly."},
    {"reader_stalls", STAT_RX, STAT_UNIT_EVENTS,
     .meaning = "Times that a connection's receive buffer was seen over half full after a zero "
                "window. Its program reads too slowly."},
};

enum sign { OPEN, RETRANSMITTED, PROBED, CLOSED_WINDOWS, DATA_SENT, SIGNS };

static const char *const sign_names[SIGNS] = {"TcpCurrEstab", "TcpRetransSegs", "TcpExtTCPWinProbe",
                                              "TcpExtTCPToZeroWindowAdv", "TcpExtTCPOrigDataSent"};

/* What only a namespace with TCP trouble or traffic needs. */
struct dump_space {
    struct dump_result result;
    struct item_list found;
    struct socket_owner owners[REMEMBERED_OWNERS]; /* a ring */
    size_t next_owner;
};

struct tcp_source {
    struct source_paths paths;
    struct netlink netlink;
    struct polled_file snmp_file;
    struct buffer snmp_text;
    uint64_t tcp_line_hash;
    struct snmp_table snmp;
    uint64_t signs[SIGNS], dumped_signs[SIGNS];
    bool has_begun, is_unsupported;
    int error;

    struct cpu_budget in_trouble, in_traffic, searches;
    struct connection_table table;
    struct dump_space *space;
    struct item_list *items;
    uint64_t totals[TOTALS];
};

static void *tcp_open(const struct source_paths *paths)
{
    struct tcp_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    source->snmp.skips_xfrm = true;
    return source;
}

static void tcp_close(void *shared)
{
    struct tcp_source *source = shared;
    netlink_close(&source->netlink);
    polled_file_close(&source->snmp_file);
    buffer_free(&source->snmp_text);
    snmp_table_free(&source->snmp);
    connection_table_free(&source->table);
    if (source->space)
        item_list_free(&source->space->found);
    free(source->space);
    item_list_delete(source->items);
    free(source);
}

/* Every sign comes with a segment, so while TCP's line stands still no more is read. */
static int read_signs(struct tcp_source *source)
{
    int result =
        polled_file_read(&source->snmp_file, &source->snmp_text, source->paths.proc, "net/snmp");
    const char *names = strstr(buffer_text(&source->snmp_text), "\nTcp:");
    const char *line = names ? strchr(names + 1, '\n') : NULL;
    if (result || !line)
        return result ? result : -ENOENT;
    uint64_t hash = layout_hash_add(1, line + 1, strcspn(line + 1, "\n"));
    if (hash == source->tcp_line_hash)
        return 0;
    if ((result = snmp_table_read(&source->snmp, source->paths.proc)))
        return result;
    source->tcp_line_hash = hash;
    for (enum sign sign = 0; sign < SIGNS; sign++) {
        size_t at = snmp_table_find(&source->snmp, sign_names[sign]);
        if (at < source->snmp.count)
            (void)span_number(source->snmp.entries[at].value, 10, &source->signs[sign]);
    }
    return 0;
}

static uint64_t growth(const struct tcp_source *source, enum sign sign)
{
    return source->signs[sign] - source->dumped_signs[sign];
}

static const struct socket_owner *known_owner(const struct dump_space *space, uint32_t inode)
{
    for (size_t i = 0; i < REMEMBERED_OWNERS; i++)
        if (space->owners[i].inode == inode)
            return &space->owners[i];
    return NULL;
}

/* A connection that its program has closed has no inode, and no owner. */
static void find_owners(struct tcp_source *source)
{
    struct dump_space *space = source->space;
    struct socket_owner wanted[NAMED_IN_A_DUMP] = {0};
    size_t count = 0;
    for (size_t i = 0; i < space->result.count && count < NAMED_IN_A_DUMP; i++) {
        uint32_t inode = space->result.worst[i].report.socket.idiag_inode;
        if (inode && !known_owner(space, inode))
            wanted[count++].inode = inode;
    }
    if (!count || !cpu_budget_allows(&source->searches))
        return;
    int64_t begun = clock_thread();
    socket_owners_find(source->paths.proc, wanted, count);
    cpu_budget_charge(&source->searches, begun, OWNER_SEARCHES);
    for (size_t i = 0; i < count; i++)
        space->owners[space->next_owner++ % REMEMBERED_OWNERS] = wanted[i];
}

static void take_result(struct tcp_source *source)
{
    struct dump_space *space = source->space;
    const struct dump_result *result = &space->result;
    const uint64_t counts[TOTALS] = {result->local_retransmitted, result->local_needless,
                                     result->black_holes, result->slow_peers, result->slow_readers};
    for (size_t i = 0; i < TOTALS; i++)
        source->totals[i] += counts[i];
    find_owners(source);
    item_list_clear(&space->found);
    for (size_t i = 0; i < result->count; i++) {
        struct item item = connection_as_item(&result->worst[i]);
        const struct socket_owner *owner =
            known_owner(space, result->worst[i].report.socket.idiag_inode);
        text_copy(item.process, sizeof item.process, owner ? owner->process.text : "");
        item_list_add(&space->found, &item);
    }
    memcpy(space->found.rest, result->rest, sizeof result->rest);
    space->found.most_missed = result->most_missed;
    item_list_merge(&source->items, &space->found);
}

/* The first dump only learns what the connections had counted before. */
static int dump(struct tcp_source *source, struct cpu_budget *budget, int64_t one_in)
{
    if (!source->space)
        source->space = xcalloc(1, sizeof *source->space);
    int64_t begun = clock_thread();
    int result = connection_table_dump(&source->table, &source->netlink,
                                       source->has_begun && growth(source, CLOSED_WINDOWS),
                                       &source->space->result);
    cpu_budget_charge(budget, begun, one_in);
    if (result == 0 && source->has_begun)
        take_result(source);
    return result;
}

/* At a mark, what has happened must be counted before it, whatever that costs. */
static int dump_if_due(struct tcp_source *source, bool is_for_mark)
{
    bool has_trouble =
        growth(source, RETRANSMITTED) || growth(source, PROBED) || growth(source, CLOSED_WINDOWS);
    int result = 0;
    if (!source->has_begun)
        result = source->signs[OPEN] ? dump(source, &source->in_trouble, DUMPS_IN_TROUBLE) : 0;
    else if (has_trouble && (is_for_mark || cpu_budget_allows(&source->in_trouble)))
        result = dump(source, &source->in_trouble, DUMPS_IN_TROUBLE);
    else if (!has_trouble && growth(source, DATA_SENT) >= SEGMENTS_WORTH_A_DUMP &&
             cpu_budget_allows(&source->in_traffic))
        result = dump(source, &source->in_traffic, DUMPS_IN_TRAFFIC);
    else
        return 0;
    if (result == 0) {
        memcpy(source->dumped_signs, source->signs, sizeof source->signs);
        source->has_begun = true;
    }
    return result;
}

static void look(struct tcp_source *source, bool is_for_mark)
{
    /* Each further request would have the kernel look for the module again. */
    if (source->is_unsupported)
        return;
    int result = read_signs(source);
    source->error = -(result ? result : dump_if_due(source, is_for_mark));
    source->is_unsupported = source->error == ENOENT;
}

/* A command's connections are gone by the reading that follows it. */
static int64_t tcp_poll(void *shared)
{
    struct tcp_source *source = shared;
    int64_t begun = clock_thread();
    bool has_signs = !source->is_unsupported && read_signs(source) == 0;
    int64_t wait = POLLS * (clock_thread() - begun);
    if (has_signs)
        source->is_unsupported = dump_if_due(source, false) == -ENOENT;
    return wait > SHORTEST_POLL_PERIOD ? wait : SHORTEST_POLL_PERIOD;
}

static enum source_status tcp_describe(struct source_call *call, struct stat_layout *layout)
{
    (void)call;
    for (size_t at = 0; at < TOTALS; at++) {
        const struct stat_decl decl = field_declare(fields, at, NULL);
        must_succeed(stat_layout_add(layout, &decl));
    }
    return SOURCE_OK;
}

static enum source_status tcp_sample(struct source_call *call, struct stat_reading *readings,
                                     size_t count)
{
    struct tcp_source *source = call->shared;
    look(source, call->is_for_mark);
    if (source->is_unsupported)
        return source_call_say(call, SOURCE_UNSUPPORTED, "the kernel lacks tcp_diag");
    if (source->error)
        return source_call_errno(call, source->error, "sock_diag");
    if (count != TOTALS)
        return SOURCE_CHANGED;
    for (size_t at = 0; at < TOTALS; at++)
        readings[at] = (struct stat_reading){source->totals[at], true};
    call->items = source->items;
    return SOURCE_OK;
}

const struct source tcp_source = {
    .name = "tcp",
    .summary = "the TCP connections that retransmit or stall most",
    .scope = SCOPE_NAMESPACE,
    .open = tcp_open,
    .close = tcp_close,
    .poll = tcp_poll,
    .describe = tcp_describe,
    .sample = tcp_sample,
};
