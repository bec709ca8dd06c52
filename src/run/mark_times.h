/* Finds a mark in recordings by its name, for --from and --to. */
#ifndef RUN_MARK_TIMES_H
#define RUN_MARK_TIMES_H

#include "recording/recording_stream.h"

/*
 * Gives the steady time of the first such mark after that one. It moves the stream, which must have
 * a catalog. Returns 0, or -1 with an error that lists the marks.
 */
int mark_time_find(struct recording_stream *stream, const char *name, int64_t after, int64_t *time,
                   struct error *error);

#endif
