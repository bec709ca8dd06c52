/* Numbers, durations and times as people write and read them, whatever the locale. */
#ifndef UTIL_FORMAT_H
#define UTIL_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that a call can stand in an argument list: format_si(x).text. */
struct short_text {
    char text[48];
};

struct short_text format_short(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same as "%s%s%s", for what is made hundreds of times for each screen. */
struct short_text format_joined(const char *first, const char *second, const char *third);

/* Three significant digits and an SI prefix: "12.3k". With a unit: "12.3 kb/s". */
struct short_text format_si(double value, const char *unit);
struct short_text format_integer(uint64_t value);
/* "1,234,567". */
struct short_text format_grouped(uint64_t value);
/* A plain decimal with no exponent, in which a small rate does not round to zero. */
struct short_text format_decimal(double value);
/* "250ms", "2s", "5m": what parse_duration() reads. */
struct short_text format_duration(int64_t nanoseconds);
/* Three digits: "840 ns", "5.12 ms". A dash for NAN. */
struct short_text format_brief_time(double nanoseconds);
/* "12s", "3m05s", "2h10m". */
struct short_text format_age(int64_t nanoseconds);
/* As a duration below ten seconds, and from there as an age. */
struct short_text format_span(int64_t nanoseconds);
/* "2026-01-02T03:04:05.678901Z". This and the next are empty for NO_WALL_TIME. */
struct short_text format_utc(int64_t wall);
/* strftime in the local zone. */
struct short_text format_local(int64_t wall, const char *format)
    __attribute__((format(strftime, 2, 0)));

/* "2", "0.5", "250ms", "100us", "5m", "1h". */
bool parse_duration(const char *text, int64_t *nanoseconds);
/* "-3", "1.5k", "10G"; prefixes are powers of 1000, in either case. */
bool parse_si(const char *text, long double *value);

#endif
