/* What the protocol counters mean. */
#ifndef SOURCES_STACK_SNMP_FACTS_H
#define SOURCES_STACK_SNMP_FACTS_H

#include "stats/layout.h"

/* The declaration borrows `name`, which is spelt as nstat prints it. */
struct stat_decl snmp_declare(const char *name);

#endif
