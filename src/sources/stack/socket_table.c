#include "sources/stack/socket_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "frame/socket_item.h"
#include "sources/stack/socket_owners.h"
#include "util/alloc.h"
#include "util/buffer.h"
#include "util/clock.h"
#include "util/text.h"

/* A dump can skip a socket while others close. Taken for new, it would be counted twice. */
enum { MISSES_TO_FORGET = 8 };
/* Beyond this many, closed sockets are not kept for the end of the round. */
enum { MANY_SOCKETS = 1024 };

/*
 * Each change of the list is a new layout. So a socket that may be short-lived takes only a place
 * that has been held for long, and is otherwise told of by its items alone.
 */
#define LONG_LIFE (3 * SECOND)
#define LONG_LISTED (60 * SECOND)

/* For reports, and for known sockets, which begin with one. */
static int compare_cookies(const void *a, const void *b)
{
    const struct socket_report *left = a;
    const struct socket_report *right = b;
    return (left->cookie > right->cookie) - (left->cookie < right->cookie);
}

/* Of two reports of one socket, the earlier has no more drops. */
static int compare_reports(const void *a, const void *b)
{
    const struct socket_report *left = a;
    const struct socket_report *right = b;
    int order = compare_cookies(left, right);
    return order ? order : (left->drops > right->drops) - (left->drops < right->drops);
}

static void take_reports(struct socket_table *table, struct socket_reports *reports)
{
    size_t known = table->count;
    if (reports->count > 1)
        qsort(reports->list, reports->count, sizeof *reports->list, compare_reports);
    for (size_t i = 0; i < reports->count; i++) {
        const struct socket_report *report = &reports->list[i];
        /* A dump can also repeat a socket. */
        if (i && report->cookie == reports->list[i - 1].cookie)
            continue;
        struct known_socket *socket =
            known ? bsearch(report, table->sockets, known, sizeof *socket, compare_cookies) : NULL;
        if (!socket) {
            socket = APPEND(table->sockets, table->count, table->capacity);
            socket->found_at = table->round ? table->now : 0;
        }
        if (report->drops != socket->report.drops)
            socket->grew_in = table->round;
        if (report->kind == SOCKET_PACKET)
            table->packet_drops += report->drops - socket->report.drops;
        if (report->queue > socket->longest_queue)
            socket->longest_queue = report->queue;
        if (report->queue > socket->longest_queue_ever)
            socket->longest_queue_ever = report->queue;
        socket->report = *report;
        socket->misses = 0;
    }
    if (table->count > known)
        qsort(table->sockets, table->count, sizeof *table->sockets, compare_cookies);
}

static bool goes_before(const struct known_socket *socket, const struct known_socket *other)
{
    if (!socket->misses != !other->misses)
        return socket->misses;
    return socket->grew_in < other->grew_in;
}

/* Unlists a closed one, or else the one that has been quiet for longest; none that is dropping. */
static bool make_room(struct socket_table *table, bool takes_any)
{
    struct known_socket *leaver = NULL;
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (socket->listed && socket->grew_in < table->round &&
            (takes_any || table->now - socket->listed_at >= LONG_LISTED) &&
            (!leaver || goes_before(socket, leaver)))
            leaver = socket;
    }
    if (leaver)
        leaver->listed = false;
    return leaver != NULL;
}

static void choose(struct socket_table *table)
{
    size_t listed = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        socket->was_listed = socket->listed;
        listed += socket->listed;
    }
    /* avoid_even_swap() may have kept one too many. */
    if (listed > MAX_LISTED_SOCKETS && make_room(table, true))
        listed--;
    bool found_no_room[2] = {false, false};
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (socket->listed || socket->grew_in != table->round)
            continue;
        bool is_long_lived = !socket->found_at || table->now - socket->found_at >= LONG_LIFE;
        if (listed < MAX_LISTED_SOCKETS)
            listed++;
        else
            found_no_room[is_long_lived] =
                found_no_room[is_long_lived] || !make_room(table, is_long_lived);
        if (found_no_room[is_long_lived])
            continue;
        socket->listed = true;
        socket->listed_at = table->now;
    }
}

/* A new list of the same length is logged as an event, so one that was to go stays a round. */
static void avoid_even_swap(struct socket_table *table)
{
    struct known_socket *leaver = NULL;
    ptrdiff_t growth = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        growth += (socket->listed - socket->was_listed) * socket_stat_count(socket->report.kind);
        if (socket->was_listed && !socket->listed && (!leaver || goes_before(leaver, socket)))
            leaver = socket;
    }
    if (leaver && growth == 0)
        leaver->listed = true;
}

/* The meter knows a stat by its name, even once it has gone, so none may serve twice. */
static bool claim_name(struct socket_table *table, const struct buffer *name)
{
    uint64_t hash = hash_bytes(HASH_START, name->data, name->length);
    if (table->used_name_count == MAX_REMEMBERED_NAMES)
        return false;
    for (size_t i = 0; i < table->used_name_count; i++)
        if (table->used_names[i] == hash)
            return false;
    table->used_names[table->used_name_count++] = hash;
    return true;
}

/* Of the listed ones, or else of those that are dropping now and may be closed before they are. */
static void identify(struct socket_table *table, bool only_listed, const char *proc)
{
    struct known_socket *wanted[MAX_LISTED_SOCKETS];
    struct socket_owner owners[MAX_LISTED_SOCKETS];
    size_t count = 0;
    for (size_t i = 0; i < table->count && count < MAX_LISTED_SOCKETS; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (socket->is_identified || socket->misses ||
            !(only_listed ? socket->listed : socket->grew_in == table->round))
            continue;
        if (socket->report.kind == SOCKET_PACKET &&
            !if_indextoname(socket->report.ifindex, socket->link))
            snprintf(socket->link, sizeof socket->link, socket->report.ifindex ? "?" : "any");
        owners[count] = (struct socket_owner){.inode = socket->report.inode};
        wanted[count++] = socket;
    }
    if (count)
        socket_owners_find(proc, owners, count);
    for (size_t i = 0; i < count; i++) {
        wanted[i]->process = owners[i].process;
        wanted[i]->is_identified = true;
    }
}

static const char *place_of(const struct known_socket *socket)
{
    const char *link = socket->link[0] ? socket->link : "?";
    return socket->report.kind == SOCKET_PACKET ? link : socket->report.address;
}

static void add_item(struct socket_table *table, const struct known_socket *socket)
{
    static const char *const kinds[] = {[SOCKET_UDP] = UDP_DROPS_STAT,
                                        [SOCKET_LISTENER] = LISTEN_DROPS_STAT,
                                        [SOCKET_PACKET] = CAPTURE_DROPS_STAT};
    struct item item = {.counts = {(uint32_t)(socket->report.drops - socket->itemized_drops)},
                        .levels = {[SOCKET_ITEM_LIMIT] = socket->report.limit,
                                   [SOCKET_ITEM_QUEUE] = socket->longest_queue_ever}};
    if (socket->report.kind != SOCKET_PACKET)
        item.counts[socket->report.kind == SOCKET_UDP ? SOCKET_ITEM_UDP_DROPS
                                                      : SOCKET_ITEM_LISTEN_DROPS] =
            item.counts[SOCKET_ITEM_DROPS];
    text_copy(item.kind, sizeof item.kind, kinds[socket->report.kind]);
    text_copy(item.labels[SOCKET_ITEM_PLACE], ITEM_TEXT_SIZE, place_of(socket));
    text_copy(item.labels[SOCKET_ITEM_PROCESS], ITEM_TEXT_SIZE, socket->process.text);
    item_list_add(&table->items, &item);
}

/* Nobody knows when the drops of the first round happened. */
static void add_items(struct socket_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (socket->report.drops != socket->itemized_drops && table->round)
            add_item(table, socket);
        socket->itemized_drops = socket->report.drops;
    }
    table->items.is_short |= table->round == 0;
}

static void give_name(struct socket_table *table, struct known_socket *socket)
{
    struct buffer name = {0};
    buffer_puts(&name, place_of(socket));
    if (socket->process.text[0])
        buffer_printf(&name, " %s", socket->process.text);
    if (!claim_name(table, &name))
        buffer_printf(&name, " inode %" PRIu32, socket->report.inode);
    socket->name = name.data;
}

static void forget_closed(struct socket_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct known_socket *socket = &table->sockets[i];
        bool may_be_listed = socket->grew_in == table->round && table->count <= MANY_SOCKETS;
        if (socket->listed || may_be_listed || socket->misses < MISSES_TO_FORGET)
            table->sockets[kept++] = *socket;
        else
            free(socket->name);
    }
    table->count = kept;
}

void socket_table_take(struct socket_table *table, struct socket_reports *reports, unsigned dumped,
                       const char *proc)
{
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (socket->misses < MISSES_TO_FORGET)
            socket->misses += dumped >> socket->report.kind & 1;
    }
    if (reports->count) {
        take_reports(table, reports);
        identify(table, false, proc);
        add_items(table);
    }
    forget_closed(table);
}

void socket_table_choose(struct socket_table *table, const char *proc)
{
    choose(table);
    avoid_even_swap(table);
    identify(table, true, proc);
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (socket->listed && !socket->name)
            give_name(table, socket);
        if (!socket->listed) {
            socket->unlisted_drops = socket->report.drops;
            socket->has_waited |= socket->grew_in == table->round && table->round;
        } else if (socket->was_listed) {
            socket->has_waited = false;
        }
        /* A round with no dump has only the last one to go by. */
        if (socket->longest_queue == 0 && socket->misses == 0)
            socket->longest_queue = socket->report.queue;
        socket->listed_queue = socket->longest_queue;
        socket->longest_queue = 0;
    }
    table->round++;
}

void socket_table_free(struct socket_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->sockets[i].name);
    free(table->sockets);
    item_list_free(&table->items);
}
