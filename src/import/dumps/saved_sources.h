/* Declares saved counters as their live source does, so that the same rules judge them. */
#ifndef IMPORT_DUMPS_SAVED_SOURCES_H
#define IMPORT_DUMPS_SAVED_SOURCES_H

#include "stats/layout.h"

/* In the order that reports list them. The last two are of no device. */
enum dump_source {
    SAVED_LINK,
    SAVED_ETHTOOL,
    SAVED_STD,
    SAVED_QDISC,
    SAVED_DPDK,
    SAVED_SOFTNET,
    SAVED_SNMP,
    SAVED_SOURCES,
};

/* In a dump's names, but for a driver's, it comes between a name and its qdisc, CPU or the like. */
#define INSTANCE_MARK "\t"

struct saved_counters {
    const char *names; /* each terminated */
    const uint64_t *values;
    size_t count;
    const char *driver;
};

/* Fills an empty layout, and sets `stat_of` to the stat that each counter became. */
void saved_source_declare(enum dump_source source, struct saved_counters counters,
                          struct stat_layout *layout, int32_t *stat_of);

bool saved_link_has(const char *name);
/* The instance of a counter that /proc/net/dev adds others to, which the loss rules know; or NULL.
 */
const char *saved_link_sum_instance(const char *name);

#endif
