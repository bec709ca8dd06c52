/* What TCP's counters mean. Those of lost packets are in snmp_facts.c. */
#ifndef SOURCES_STACK_TCP_MEANINGS_H
#define SOURCES_STACK_TCP_MEANINGS_H

/* Takes a name as nstat gives it. NULL if it has none here. */
const char *tcp_meaning_of(const char *name);

#endif
