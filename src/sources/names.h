/* Declares a driver's counters from the shape of their names, with no knowledge of the driver. */
#ifndef SOURCES_NAMES_H
#define SOURCES_NAMES_H

#include "stats/layout.h"

/* Names are read in the driver's order, as some only make sense after the ones before them. */
struct name_reader {
    struct stat_layout *layout;
    const char *driver;
    size_t first;
    /* The block that a "Tx Queue#" row opened; its members are indented. */
    enum stat_dir block_dir;
    int32_t block_queue;
    /* By direction. */
    struct stat_bucket last_bucket[3];
    int32_t last_queue[3];
};

/* `driver` is its name as `ethtool -i` gives it, or empty if unknown. */
struct name_reader name_reader_start(struct stat_layout *layout, const char *driver);
/* Adds exactly one stat, whatever the name. `value` is its present reading. */
void name_reader_add(struct name_reader *reader, const char *name, size_t length, uint64_t value);
/* Pairs byte counters with their packet counters. */
void name_reader_finish(struct name_reader *reader);

#endif
