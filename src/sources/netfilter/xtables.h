/* Reads the tables of iptables-legacy and ip6tables-legacy. */
#ifndef SOURCES_NETFILTER_XTABLES_H
#define SOURCES_NETFILTER_XTABLES_H

#include "sources/netfilter/rule_totals.h"

enum xtables_family { XTABLES_IPV4, XTABLES_IPV6, XTABLES_FAMILIES };

/* All zeros but the first two is one that has not been read. */
struct xtable {
    enum xtables_family family;
    const char *name;
    struct rule_totals totals;
    uint64_t outline, rules; /* hashes of its size and hooks, and of all but its counters */
    int64_t next_read;
};

/* What the tables share. All zeros is closed. */
struct xtables_reader {
    int sockets[XTABLES_FAMILIES];
    bool is_open[XTABLES_FAMILIES];
    void *entries;
    size_t capacity;
};

/* Returns 0 or -errno. Asking for a table that /proc does not list would create it. */
int xtable_read(struct xtable *table, struct xtables_reader *reader, size_t room,
                bool may_hold_off);
void xtables_reader_close(struct xtables_reader *reader);

#endif
