/* What grep, ts, cat -n, a system log or a parallel shell puts before every line. */
#ifndef IMPORT_LINES_PREFIX_H
#define IMPORT_LINES_PREFIX_H

#include "import/lines/date_line.h"

enum { PREFIX_ORIGIN_SIZE = 256 };

struct line_prefix {
    bool has_date;
    struct saved_date date;
    char origin[PREFIX_ORIGIN_SIZE]; /* a file, a host or an interface; or empty */
    bool is_file;
};

/*
 * Takes off one prefix, and adds what it tells to `prefix`. `previous` is that of the line before.
 * Returns the rest of the line, or NULL if there is no prefix.
 */
char *prefix_remove(char *text, struct line_prefix *prefix, const struct line_prefix *previous);

#endif
