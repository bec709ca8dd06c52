/* Corrects and completes what was read from a name with what is known of its driver. */
#ifndef NAMES_DRIVER_FACTS_H
#define NAMES_DRIVER_FACTS_H

#include "names/driver_table.h"
#include "stats/layout.h"

/* The lines of the table that apply to one driver. */
struct driver_facts {
    uint16_t lines[MAX_DRIVER_FACTS];
    size_t count;
};

/* An unknown or empty driver has none. */
void driver_facts_select(struct driver_facts *facts, const char *driver);
/* Some names give away whose they are, whatever the driver is called. */
void driver_facts_recognize(struct driver_facts *facts, const char *name);

/* Labels are part of a stat's identity, so this comes before it is added to a layout. */
void driver_facts_label(const struct driver_facts *facts, struct stat_decl *decl);
/* This comes after, so that a fact can tell a repeated NAME#2 from NAME. */
void driver_facts_describe(const struct driver_facts *facts, struct stat_decl *decl);
/* Sets `part_of` among the stats from `first` on. */
void driver_facts_link(const struct driver_facts *facts, struct stat_layout *layout, size_t first);

#endif
