/*
 * Every packet that IP takes in or makes should be delivered, sent on or counted as dropped. A
 * balance is the sum of the `snmp` counters that says so, and is 0 while none has gone missing.
 */
#ifndef FRAME_IP_BALANCE_H
#define FRAME_IP_BALANCE_H

enum ip_balance { IP4_INPUT, IP6_INPUT, IP4_OUTPUT, IP6_OUTPUT, IP_BALANCE_COUNT };

enum { MAX_SUM_TERMS = 12 };

/* Both lists end with NULL. */
struct counter_sum {
    const char *plus[MAX_SUM_TERMS], *minus[MAX_SUM_TERMS];
};

/* An output balance needs all of its counters, and kernels before 6.6 lack OutTransmits. */
extern const struct counter_sum ip_balances[IP_BALANCE_COUNT];

/* A property of the namespace: the terms are from saved text of several moments, and do not add up.
 */
#define MIXED_MOMENTS_PROPERTY "counters read at"

#endif
