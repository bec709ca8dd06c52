/* What a CSV log says of itself, as it has no place for events. */
#ifndef OUTPUT_CSV_FORMAT_H
#define OUTPUT_CSV_FORMAT_H

#include "output/report.h"

/* A row that counts the reports missing just before this time. Only a CSV file gets one. */
void csv_append_missed(struct buffer *out, const struct stream_state *state, int64_t wall,
                       uint64_t reports);

#endif
