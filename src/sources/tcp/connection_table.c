#include "sources/tcp/connection_table.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "util/alloc.h"

enum { FIRST_CAPACITY = 16, TCP_HEADER = 20, TIMESTAMP_OPTION = 12 };
/* A dump can skip a socket while others close. Taken for new, it would be counted twice. */
enum { MISSES_TO_FORGET = 3 };

struct table_dump {
    struct connection_table *table;
    struct dump_result *result;
    bool windows_closed;
};

/* The kernel gives no socket the cookie 0, which marks a free slot. */
static struct connection_state *slot_of(const struct connection_states *states, uint64_t cookie)
{
    size_t at = (size_t)hash_number(HASH_START, cookie);
    while (states->slots[at &= states->capacity - 1].cookie && states->slots[at].cookie != cookie)
        at++;
    return &states->slots[at];
}

static bool has(const struct connection_states *states, uint64_t cookie)
{
    return states->count && slot_of(states, cookie)->cookie;
}

static void remember(struct connection_states *states, const struct connection_state *state)
{
    if (2 * states->count >= states->capacity) {
        struct connection_states old = *states;
        states->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
        states->slots = xcalloc(states->capacity, sizeof *states->slots);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].cookie)
                *slot_of(states, old.slots[i].cookie) = old.slots[i];
        free(old.slots);
    }
    *slot_of(states, state->cookie) = *state;
    states->count++;
}

static struct connection_state recall(const struct connection_states *states, uint64_t cookie)
{
    struct connection_state state = {0};
    if (states->count)
        state = *slot_of(states, cookie);
    state.cookie = cookie;
    state.misses = 0;
    return state;
}

static uint64_t weight_of(const struct connection_news *news)
{
    return (uint64_t)news->retransmitted + news->is_stalled;
}

static void leave_out(struct dump_result *result, const struct connection_news *news)
{
    result->rest[CONNECTION_WEIGHT] += weight_of(news);
    result->rest[CONNECTION_RETRANSMITTED] += news->retransmitted;
    result->rest[CONNECTION_STALLS] += news->is_stalled;
    if (weight_of(news) > result->most_missed)
        result->most_missed = weight_of(news);
}

static void keep_worst(struct dump_result *result, const struct troubled_connection *connection)
{
    size_t at = result->count;
    while (at && weight_of(&result->worst[at - 1].news) < weight_of(&connection->news))
        at--;
    if (at == WORST_CONNECTIONS) {
        leave_out(result, &connection->news);
        return;
    }
    if (result->count == WORST_CONNECTIONS)
        leave_out(result, &result->worst[--result->count].news);
    memmove(result->worst + at + 1, result->worst + at,
            (result->count++ - at) * sizeof *result->worst);
    result->worst[at] = *connection;
}

static void take_report(const struct tcp_report *report, void *context)
{
    const struct table_dump *dump = context;
    struct dump_result *result = dump->result;
    const uint32_t *halves = report->socket.id.idiag_cookie;
    uint64_t cookie = (uint64_t)halves[1] << 32 | halves[0];
    struct connection_states *next = &dump->table->next;
    /* A dump of a table that is changing may tell of a socket twice. */
    if (!cookie || has(next, cookie))
        return;
    struct connection_state state = recall(&dump->table->known, cookie);
    struct connection_news news = connection_update(&state, report, dump->windows_closed);
    if (connection_has_had_trouble(&state))
        remember(next, &state);
    if (news.signs & SIGN_LOCAL) {
        result->local_retransmitted += news.retransmitted;
        result->local_needless += state.retransmitted ? news.needless : 0;
    }
    result->black_holes += (news.signs & SIGN_BLACK_HOLE) != 0;
    result->slow_peers += (news.signs & SIGN_SLOW_PEER) != 0;
    result->slow_readers += (news.signs & SIGN_SLOW_READER) != 0;
    if (weight_of(&news))
        keep_worst(result, &(struct troubled_connection){*report, news, state.signs});
}

int connection_table_dump(struct connection_table *table, struct netlink *netlink,
                          bool windows_closed, struct dump_result *result)
{
    *result = (struct dump_result){0};
    if (table->next.count)
        memset(table->next.slots, 0, table->next.capacity * sizeof *table->next.slots);
    table->next.count = 0;
    int error =
        tcp_diag_dump(netlink, take_report, &(struct table_dump){table, result, windows_closed});
    if (error)
        return error;
    struct connection_states older = table->known;
    for (size_t i = 0; older.count && i < older.capacity; i++) {
        struct connection_state *state = &older.slots[i];
        if (state->cookie && !has(&table->next, state->cookie) &&
            ++state->misses < MISSES_TO_FORGET)
            remember(&table->next, state);
    }
    table->known = table->next;
    table->next = older;
    return 0;
}

void connection_table_free(struct connection_table *table)
{
    free(table->known.slots);
    free(table->next.slots);
}

/* An IPv4 peer of an IPv6 socket is written as IPv4, which is what the packets are. */
static void write_address(char *text, int family, const uint32_t *words)
{
    struct in6_addr address;
    memcpy(&address, words, sizeof address);
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&address))
        inet_ntop(AF_INET, words + 3, text, ITEM_TEXT_SIZE);
    else
        inet_ntop(family, words, text, ITEM_TEXT_SIZE);
}

struct item connection_as_item(const struct troubled_connection *connection)
{
    const struct inet_diag_msg *socket = &connection->report.socket;
    const struct tcp_info *info = &connection->report.info;
    const struct connection_news *news = &connection->news;
    int64_t header = TCP_HEADER + (info->tcpi_options & TCPI_OPT_TIMESTAMPS ? TIMESTAMP_OPTION : 0);
    struct item item = {
        .kind = CONNECTION_KIND,
        .counts = {weight_of(news), news->retransmitted, news->is_stalled},
        .levels = {[CONNECTION_RTT] = info->tcpi_rtt,
                   [CONNECTION_MIN_RTT] = info->tcpi_min_rtt == UINT32_MAX ? 0 : info->tcpi_min_rtt,
                   [CONNECTION_CWND] = info->tcpi_snd_cwnd,
                   [CONNECTION_LIMIT] = news->limit,
                   [CONNECTION_SIGNS] = connection->signs,
                   [CONNECTION_SEGMENT_SIZE] = header + info->tcpi_snd_mss},
    };
    write_address(item.labels[CONNECTION_SRC], socket->idiag_family, socket->id.idiag_src);
    write_address(item.labels[CONNECTION_DST], socket->idiag_family, socket->id.idiag_dst);
    snprintf(item.labels[CONNECTION_SPORT], ITEM_TEXT_SIZE, "%u", ntohs(socket->id.idiag_sport));
    snprintf(item.labels[CONNECTION_DPORT], ITEM_TEXT_SIZE, "%u", ntohs(socket->id.idiag_dport));
    return item;
}
