/* Saved `ethtool -S` text, read into dumps. */
#ifndef IMPORT_DUMP_H
#define IMPORT_DUMP_H

#include "frame/device.h"
#include "import/date_line.h"
#include "util/error.h"
#include "util/text_file.h"

/* Dumps of the same counters share their names. */
struct dump_names {
    struct dump_names *next;
    char *text; /* each terminated, with any indent beyond the dump's own */
    size_t size, count;
};

/* Pasted `ethtool -i` output. */
struct pasted_info {
    char interface[DEVICE_NAME_SIZE]; /* or empty */
    struct device_details details;
    size_t next_dump; /* how many came before it */
};

struct dump {
    struct text_place place;
    size_t file; /* its place among the files */
    const struct dump_names *names;
    uint64_t *values;
    char interface[DEVICE_NAME_SIZE], host[DEVICE_NAME_SIZE]; /* empty if the text does not say */
    int info;                                                 /* into the infos, or -1 */
    size_t date_line;                                         /* 0 if it has no date */
    struct saved_date date;
    bool may_be_cut; /* its file ends in its last line */

    /* Set later, once every file has been read. */
    size_t device, sample;
};

/* All zeros is empty. */
struct dumps {
    struct dump *list;
    size_t count, capacity;
    struct pasted_info *infos;
    size_t info_count, info_capacity;
    struct dump_names *names;
    size_t file_count;
    struct text_place unread_counters; /* the first line passed over that may count loss; or 0 */
    uint64_t held;                     /* bytes in the list, its values and the names */
};

/*
 * Adds the dumps of a file, which it closes; with NULL it opens the path. The path is borrowed.
 * Returns 0 or -1.
 */
int dumps_read_from(struct dumps *dumps, FILE *file, const char *path, struct error *error);
void dumps_free(struct dumps *dumps);

#endif
