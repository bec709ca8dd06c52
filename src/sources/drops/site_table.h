/* Turns the kernel's counts, which are by number and address, into totals by name. */
#ifndef SOURCES_DROPS_SITE_TABLE_H
#define SOURCES_DROPS_SITE_TABLE_H

#include "frame/device.h"
#include "frame/items.h"
#include "sources/drops/reason_facts.h"
#include "sources/drops/tracer_hub.h"

/* From the first number on, new totals name no device, and from the second there are none. */
enum { MAX_TOTALS_BY_DEVICE = 384, MAX_TOTALS = 768 };

struct site_total {
    char reason[REASON_SIZE];
    char site[ITEM_TEXT_SIZE];
    enum stat_dir dir;
    struct reason_facts facts;
    uint64_t buffers, extra_segments;
};

/* All zeros is empty. */
struct site_table {
    struct site_total *totals;
    size_t total_count, total_capacity;
    uint64_t unlisted;      /* buffers that have no total */
    struct item_list flows; /* of the losses */

    struct known_site *sites; /* those that the kernel's map has, in order */
    size_t site_count, site_capacity;
};

/* Adds what was counted since the last time. Returns 0 or -errno. */
int site_table_read(struct site_table *table, struct tracer *tracer, struct tracer_user *user,
                    const struct device_list *links);
void site_table_free(struct site_table *table);

#endif
