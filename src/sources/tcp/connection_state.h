/* Tells from two reports of a connection what it has sent again, and what holds it up. */
#ifndef SOURCES_TCP_CONNECTION_STATE_H
#define SOURCES_TCP_CONNECTION_STATE_H

#include "frame/connection_item.h"
#include "sources/tcp/tcp_diag.h"

/* All zeros is a connection that has had no trouble so far. */
struct connection_state {
    uint64_t cookie;
    uint32_t retransmitted, needless;
    uint32_t busy_ms, window_ms, buffer_ms; /* when its limit was last judged */
    uint8_t signs;
    uint8_t misses; /* dumps in a row that have lacked it */
};

struct connection_news {
    uint32_t retransmitted, needless;
    enum connection_limit limit;
    unsigned signs; /* those that it shows now */
    bool is_stalled;
};

/* `windows_closed`: some socket of the namespace has lately advertised a zero window. */
struct connection_news connection_update(struct connection_state *state,
                                         const struct tcp_report *report, bool windows_closed);

static inline bool connection_has_had_trouble(const struct connection_state *state)
{
    return state->retransmitted || state->window_ms || state->buffer_ms ||
           (state->signs & ~SIGN_LOCAL);
}

#endif
