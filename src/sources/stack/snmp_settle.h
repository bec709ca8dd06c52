/* Reads the protocol counters at a moment when no packet is between two of them. */
#ifndef SOURCES_STACK_SNMP_SETTLE_H
#define SOURCES_STACK_SNMP_SETTLE_H

#include "frame/ip_balance.h"
#include "sources/stack/snmp_table.h"

struct balance_term {
    size_t place; /* in the table */
    enum ip_balance balance;
    bool is_minus;
};

/* All zeros is the start. */
struct snmp_balances {
    struct balance_term terms[IP_BALANCE_COUNT * 2 * MAX_SUM_TERMS];
    size_t term_count;
    uint64_t placed_in; /* the table's layout hash then */
    uint64_t last[IP_BALANCE_COUNT];
};

/* As snmp_table_read(), but reads again, a few times at most, while a balance is moving. */
int snmp_read_settled(struct snmp_table *table, struct snmp_balances *balances, const char *proc);

#endif
