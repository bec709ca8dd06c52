#include "sources/stack/socket_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "sources/stack/socket_owners.h"
#include "util/alloc.h"
#include "util/buffer.h"

/* A dump can skip a socket while others close. Taken for new, it would be counted twice. */
enum { MISSES_TO_FORGET = 8 };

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
        if (!socket)
            socket = APPEND(table->sockets, table->count, table->capacity);
        if (!socket->name)
            socket->unlisted_drops = socket->report.drops;
        if (report->drops != socket->report.drops)
            socket->grew_in = table->updates;
        socket->report = *report;
        socket->misses = 0;
    }
    if (table->count > known)
        qsort(table->sockets, table->count, sizeof *table->sockets, compare_cookies);
}

/* Unlists the one that has been quiet for longest, unless all are dropping now. */
static bool make_room(struct socket_table *table)
{
    struct known_socket *quietest = NULL;
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (socket->listed && socket->grew_in < (quietest ? quietest->grew_in : table->updates))
            quietest = socket;
    }
    if (quietest)
        quietest->listed = false;
    return quietest != NULL;
}

static void choose(struct socket_table *table)
{
    size_t listed = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        socket->was_listed = socket->listed;
        socket->listed &= socket->misses == 0;
        listed += socket->listed;
    }
    /* avoid_even_swap() may have kept one too many. */
    if (listed > MAX_LISTED_SOCKETS && make_room(table))
        listed--;
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        bool may_return = socket->name && listed < MAX_LISTED_SOCKETS;
        if (socket->listed || socket->misses || !(socket->grew_in == table->updates || may_return))
            continue;
        if (listed < MAX_LISTED_SOCKETS)
            listed++;
        else if (!make_room(table))
            return;
        socket->listed = true;
    }
}

/* A new list of the same length is logged as an event, so one that was to go stays a round. */
static void avoid_even_swap(struct socket_table *table)
{
    struct known_socket *leaver = NULL;
    ptrdiff_t growth = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct known_socket *socket = &table->sockets[i];
        growth += socket->listed - socket->was_listed;
        if (socket->was_listed && !socket->listed && (!leaver || socket->misses < leaver->misses))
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

static void name_newcomers(struct socket_table *table, const char *proc)
{
    struct known_socket *added[MAX_LISTED_SOCKETS];
    struct socket_owner owners[MAX_LISTED_SOCKETS];
    size_t count = 0;
    for (size_t i = 0; i < table->count && count < MAX_LISTED_SOCKETS; i++) {
        struct known_socket *socket = &table->sockets[i];
        if (!socket->listed || socket->name)
            continue;
        owners[count] = (struct socket_owner){.inode = socket->report.inode};
        added[count++] = socket;
    }
    if (count)
        socket_owners_find(proc, owners, count);
    for (size_t i = 0; i < count; i++) {
        struct buffer name = {0};
        buffer_puts(&name, added[i]->report.address);
        if (owners[i].process.text[0])
            buffer_printf(&name, " %s", owners[i].process.text);
        if (!claim_name(table, &name))
            buffer_printf(&name, " inode %" PRIu32, owners[i].inode);
        added[i]->name = name.data;
    }
}

static void forget_closed(struct socket_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct known_socket *socket = &table->sockets[i];
        if (socket->listed || socket->misses < MISSES_TO_FORGET)
            table->sockets[kept++] = *socket;
        else
            free(socket->name);
    }
    table->count = kept;
}

void socket_table_update(struct socket_table *table, struct socket_reports *reports,
                         unsigned dumped, const char *proc)
{
    table->updates++;
    for (size_t i = 0; i < table->count; i++)
        table->sockets[i].misses += dumped >> table->sockets[i].report.kind & 1;
    if (reports->count)
        take_reports(table, reports);
    choose(table);
    avoid_even_swap(table);
    name_newcomers(table, proc);
    forget_closed(table);
}

void socket_table_free(struct socket_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->sockets[i].name);
    free(table->sockets);
}
