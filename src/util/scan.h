/* Pieces of dates and times. Each moves `*text` past what it takes, and not at all if it fails. */
#ifndef UTIL_SCAN_H
#define UTIL_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DIGITS "0123456789"

bool scan_one_of(const char **text, const char *characters);
/* Takes `fewest` to `most` digits, if there are no more than that. */
bool scan_number(const char **text, size_t fewest, size_t most, int *number);
/* Takes any digits, as those after a decimal point in seconds. Returns nanoseconds. */
int64_t scan_fraction(const char **text);

/* The caller checks the ranges. */
struct scanned_time {
    int hour, minute, second;
    bool has_second, is_negative;
};

/* 3:10, 03:10 or 03:10:59. */
bool scan_clock(const char **text, struct scanned_time *time);
/* +02, +0530 or -08:00. */
bool scan_utc_offset(const char **text, struct scanned_time *offset);
/* Since midnight, or east of UTC. */
int scanned_seconds(struct scanned_time time);

#endif
