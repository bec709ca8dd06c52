/* Declares a driver's counters from the shape of their names, and from facts about the driver. */
#ifndef NAMES_NAMES_H
#define NAMES_NAMES_H

#include "names/driver_facts.h"
#include "names/meanings.h"
#include "names/name_labels.h"
#include "stats/layout.h"

/* The rows under a heading such as "Tx Queue#". */
struct name_block {
    enum stat_dir dir;
    int32_t queue;
    size_t indent; /* of the heading */
    bool indented; /* so far as seen: a saved dump may have lost the indents */
    bool loopback;
    /* The drop total whose reasons are indented under it. */
    int32_t total;
    size_t total_indent;
};

/* Names are read in the driver's order, as some only make sense after the ones before them. */
struct name_reader {
    struct stat_layout *layout;
    size_t first;
    struct driver_facts facts;
    struct meanings meanings;
    struct name_block block;
    struct label_history history;
};

/* `driver` is its name as `ethtool -i` gives it, or empty if unknown. */
struct name_reader name_reader_start(struct stat_layout *layout, const char *driver);
/* Adds exactly one stat, whatever the name. `value` is its present reading. */
void name_reader_add(struct name_reader *reader, const char *name, size_t length, uint64_t value);
/* Pairs byte counters with their packet counters, and parts with their wholes. */
void name_reader_finish(struct name_reader *reader);

#endif
