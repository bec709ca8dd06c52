/* The TCP connections that have retransmitted or stalled most since a baseline. */
#ifndef ANALYSIS_TCP_CONNECTIONS_H
#define ANALYSIS_TCP_CONNECTIONS_H

#include "frame/connection_item.h"
#include "query/row.h"
#include "util/format.h"

enum { MAX_CONNECTIONS = 10 };

/* The items last as long as a row. */
struct connections {
    const struct item *list[MAX_CONNECTIONS]; /* most retransmissions first, then most stalls */
    size_t count;
};

/* With `signs`, only those that have shown one of them. */
struct connections connections_of(const struct baseline_view *from, unsigned signs);
/* The peer or subnet that several connections, with nearly all retransmissions, share; or empty. */
struct short_text connections_shared_peer(const struct baseline_view *from);

/* The fixed word of reports; NULL if it is not known. */
const char *connection_limit_name(const struct item *connection);
/* In seconds; NAN if it has none. */
double connection_time(const struct item *connection, size_t level);
/* "10.0.0.2:80" or "[fd00::2]:80". `address` is CONNECTION_SRC or CONNECTION_DST. */
void connection_append_end(struct buffer *out, const struct item *connection, size_t address);
/* "10.0.0.1:40000 to 10.0.0.2:80 (curl[123])". */
void connection_append_name(struct buffer *out, const struct item *connection);
/* "300 sent again, RTT 12.0 ms (least 1.00 ms), window 10 segments, limited by the network". */
void connection_append_facts(struct buffer *out, const struct item *connection);

#endif
