/* The names and values of /proc/net/snmp, snmp6, netstat and xfrm_stat. */
#ifndef SOURCES_STACK_SNMP_TABLE_H
#define SOURCES_STACK_SNMP_TABLE_H

#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"

enum { SNMP_FILES = 4 };

/* nstat joins the two names. The value is empty if there is none. */
struct snmp_entry {
    struct span protocol, name, value;
};

/* All zeros is an empty one. */
struct snmp_table {
    bool skips_xfrm;
    struct polled_file files[SNMP_FILES];
    struct buffer texts[SNMP_FILES];
    struct snmp_entry *entries; /* these point into the texts */
    size_t count, capacity;
    uint64_t layout_hash; /* a hash of the names */
    struct read_window window;
    const char *failed_path; /* under /proc */
    uint64_t borrowed;       /* which of the visiting thread's readings its entries are of; or 0 */
};

/* Returns 0 or -errno, which is -EBADMSG for names without values. */
int snmp_table_read(struct snmp_table *table, const char *proc);
/* Frees the one table that a thread which visits namespaces has for them all. */
void snmp_table_end_visits(void);
void snmp_table_free(struct snmp_table *table);

/* The entry's place, or `count` if there is none. */
size_t snmp_table_find(const struct snmp_table *table, const char *name);

#endif
