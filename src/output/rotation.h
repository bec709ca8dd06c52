/* The files that one log goes to: named by the time, and with a limit on their size in all. */
#ifndef OUTPUT_ROTATION_H
#define OUTPUT_ROTATION_H

#include "output/report.h"
#include "util/file_access.h"

struct rotation {
    char *pattern;
    const struct report_format *format;
    uint64_t limit;            /* in bytes, or 0 */
    struct file_access access; /* of the latest file, which the next one inherits */

    struct buffer dated; /* the pattern, as of the latest time */
    unsigned part;       /* from 1 */
    struct buffer path;
    uint64_t older_size; /* of the files that could be deleted */
};

/* Whether the file's own name has conversions; those of a directory are mere text. */
bool rotation_is_dated(const char *pattern);

/* Whether a log of this pattern could write to that file, or delete it. */
bool rotation_reaches(const char *pattern, bool has_limit, const struct stat *file);

struct rotation rotation_start(const char *pattern, const struct report_format *format,
                               uint64_t limit);
void rotation_free(struct rotation *rotation);

/* Sets the path for that time, given the present file's size. True if it has changed. */
bool rotation_turn(struct rotation *rotation, int64_t wall, uint64_t size);
/* Deletes the oldest of its own files until they fit the limit together with the present one. */
void rotation_prune(struct rotation *rotation, uint64_t size);

#endif
