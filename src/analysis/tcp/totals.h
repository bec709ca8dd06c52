/* What the namespace's TCP has sent, and sent again, since a baseline. */
#ifndef ANALYSIS_TCP_TOTALS_H
#define ANALYSIS_TCP_TOTALS_H

#include "query/row.h"

enum tcp_figure {
    TCP_SENT, /* segments, with ACKs and retransmissions */
    TCP_RETRANSMITTED,
    TCP_SPURIOUS, /* those of them that the peer said it had already */
    TCP_TIMEOUTS,
    TCP_OUT_OF_ORDER,
    TCP_ZERO_WINDOWS, /* that this host advertised */
    TCP_FIGURES,
};

/* The fixed words of reports. */
extern const char *const tcp_figure_names[TCP_FIGURES];

struct tcp_totals {
    uint64_t counts[TCP_FIGURES];
    bool is_known[TCP_FIGURES];
    double share; /* retransmitted over sent; or NAN */
};

struct tcp_totals tcp_totals_of(const struct baseline_view *from);

/* A counter of the `snmp` source, or of the `tcp` source. Its decl is NULL if there is none. */
struct row tcp_counter(const struct baseline_view *from, const char *name);
/* Its growth since the mark; 0 if there is none. */
uint64_t tcp_count(const struct baseline_view *from, const char *name);

#endif
