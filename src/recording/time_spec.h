/* A moment of a recording, as a user gives it. */
#ifndef RECORDING_TIME_SPEC_H
#define RECORDING_TIME_SPEC_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

/* All zeros is none. */
struct time_spec {
    enum { TIME_NONE, TIME_EXACT, TIME_OF_DAY, TIME_AFTER, TIME_BEFORE, TIME_OF_MARK } kind;
    int64_t nanoseconds;
    const char *mark; /* borrowed */
};

/*
 * "03:10", "03:10:05.5", "2026-01-02 03:10", as reports write times, "@1767323045", "+10m" (the
 * plus is optional) or "-10m". Local time unless it has a zone. Returns 0 or -1.
 */
int time_spec_parse(const char *text, struct time_spec *spec, struct error *error);
/* The same, but "mark:NAME", and what does not begin as a time does, names a mark. */
int time_spec_parse_or_mark(const char *text, struct time_spec *spec, struct error *error);

/*
 * A duration counts on from `start`, or back from `end`. A time of day is the first such between
 * the two, or else the nearest.
 */
int64_t time_spec_resolve(struct time_spec spec, int64_t start, int64_t end);

#endif
