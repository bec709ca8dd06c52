/* Reads what `date` prints, in its usual formats and languages. */
#ifndef IMPORT_LINES_DATE_LINE_H
#define IMPORT_LINES_DATE_LINE_H

#include <stdbool.h>
#include <stdint.h>

#define KIND_TIME_OF_DAY "a time of day"

struct saved_date {
    int64_t time;
    /*
     * Empty if `time` is wall-clock time. Otherwise what the line lacked or held, such as a zone
     * that several countries share; such a time compares only with others of its kind.
     */
    char kind[24];
};

enum date_verdict { DATE_NONE, DATE_READ, DATE_UNCLEAR };

enum date_verdict date_line_read(const char *line, struct saved_date *date);

#endif
