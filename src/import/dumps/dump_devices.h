/* Which dumps are of the same interface. A delta between two interfaces would be a wrong number. */
#ifndef IMPORT_DUMPS_DUMP_DEVICES_H
#define IMPORT_DUMPS_DUMP_DEVICES_H

#include "import/dumps/dump.h"

struct dump_device {
    char name[DEVICE_NAME_SIZE];
    struct device_details details;
    char kind[DEVICE_WORD_SIZE];
    bool has_no_qdisc; /* in any reading, so `tc` does not list it */
    struct link_topology topology;
    size_t dump_count, most_counters; /* of `ethtool -S` */
    bool is_stack; /* it stands for a host or namespace, and has its protocols' counters */
    bool is_home;  /* the one of those that reports show as the host itself */
    bool is_named; /* by the text, not by us */

    const struct dump *model; /* the dump that it was first seen in; valid only while sorting out */
    size_t turn;              /* among unnamed interfaces that are dumped in turn */
};

/* All zeros is empty. */
struct dump_devices {
    struct dump_device *list;
    size_t count, capacity;
    bool are_stacked;
};

/* Sets each dump's device. `driver` may be NULL. Returns 0 or -1. */
int dump_devices_find(struct dump_devices *devices, struct dumps *dumps, const char *driver,
                      struct error *error);

#endif
