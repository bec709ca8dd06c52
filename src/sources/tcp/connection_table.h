/* Follows connections from one dump to the next, and picks the worst of each. */
#ifndef SOURCES_TCP_CONNECTION_TABLE_H
#define SOURCES_TCP_CONNECTION_TABLE_H

#include "frame/items.h"
#include "sources/tcp/connection_state.h"

enum { WORST_CONNECTIONS = 32 };

/* By cookie, with open addressing. Only those that have had trouble are kept. */
struct connection_states {
    struct connection_state *slots;
    size_t count, capacity;
};

struct troubled_connection {
    struct tcp_report report;
    struct connection_news news;
    uint8_t signs; /* all that it has shown */
};

/* What one dump found. */
struct dump_result {
    struct troubled_connection worst[WORST_CONNECTIONS]; /* the worst first */
    size_t count;
    uint64_t rest[ITEM_COUNTS], most_missed; /* of the others, as in a list of items */
    uint64_t local_retransmitted, local_needless;
    uint64_t black_holes, slow_peers, slow_readers;
};

/* All zeros is empty. */
struct connection_table {
    struct connection_states known, next;
};

/* Returns 0 or -errno. After a failure the table is as it was. */
int connection_table_dump(struct connection_table *table, struct netlink *netlink,
                          bool windows_closed, struct dump_result *result);
void connection_table_free(struct connection_table *table);

/* All but its process. */
struct item connection_as_item(const struct troubled_connection *connection);

#endif
