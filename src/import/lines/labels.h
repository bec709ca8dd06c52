/* What a heading or a file's name says about whose dump follows. */
#ifndef IMPORT_LINES_LABELS_H
#define IMPORT_LINES_LABELS_H

#include <stdbool.h>

#include "frame/device.h"

/* Empty where it does not say. */
struct label {
    char interface[DEVICE_NAME_SIZE], host[DEVICE_NAME_SIZE];
    char inside[DEVICE_NAME_SIZE];    /* a namespace */
    char statistic[DEVICE_NAME_SIZE]; /* as in "eth0/statistics/rx_dropped" */
};

/*
 * Takes all of a heading's words, since two headings that differ at all may be of two devices. But
 * where it tells a sample, or `is_prose`, only words that look like an interface count.
 */
struct label label_of_heading(const char *heading, bool is_prose);
struct label label_of_path(const char *path);
/* Of what stands before each line, as from `grep -H` or a parallel shell. */
struct label label_of_origin(const char *origin, bool is_file);
/* The last word that is spelt as the usual names of interfaces are, or else a host. */
struct label label_of_prose(const char *text);
/* One word with a digit, and not as an interface or a tool has it. */
bool label_is_like_host(const char *heading);

/* The last three parts of a path such as /sys/class/net/eth0/statistics/rx_dropped. */
const char *statistic_of_path(const char *path);

#endif
