/* A date or `ethtool -i` output may come before its dumps or after, which only the whole file
 * tells. */
#ifndef IMPORT_DUMPS_DUMP_ATTACH_H
#define IMPORT_DUMPS_DUMP_ATTACH_H

#include "import/dumps/dump.h"

/* Where the latest file begins in each of the lists. */
struct file_start {
    size_t dump, of_tools, info;
};

/* `dates` are the file's, which its dumps' date_line counts from 1. */
void dump_attach_dates(struct dumps *dumps, struct file_start start, const struct saved_date *dates,
                       size_t date_count);
void dump_attach_infos(struct dumps *dumps, struct file_start start);

#endif
