/* A comparison in each format. */
#ifndef OUTPUT_COMPARE_COMPARISON_FORMATS_H
#define OUTPUT_COMPARE_COMPARISON_FORMATS_H

#include "analysis/compare/comparison.h"
#include "output/report.h"

/* Any but raw. People get only the stats that differ most, unless `with_all`. */
void comparison_write(struct buffer *out, const struct comparison *comparison,
                      const struct report_format *format, bool with_all);

#endif
