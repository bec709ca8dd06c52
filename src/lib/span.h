/* Timed stretches of code, which may nest. */
#ifndef LIB_SPAN_H
#define LIB_SPAN_H

#include "lib/object.h"

/* With `from_arena`, their values are given back to the arena too. */
void spans_free(struct nicstat_object *object, bool from_arena);

/* The stat as snapshots name it, such as span.ns[poll/rx]. */
void span_stat_name(char name[NAME_SIZE], const struct timed_span *span, enum timer_value which);

#endif
