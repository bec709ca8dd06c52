/* --fail-if: remembers the stats that have matched at any report. */
#ifndef OUTPUT_FAIL_CHECK_H
#define OUTPUT_FAIL_CHECK_H

#include "query/rows.h"

/* All zeros is one that nothing has matched. */
struct fail_check {
    struct fail_match *matches; /* in order of key */
    size_t count, capacity;
    bool has_reports, has_named_a_stat;
    bool was_blind; /* a source was not being read */
};

void fail_check_report(struct fail_check *check, const struct baseline_view *from,
                       const struct filter *filter);
/* Says on stderr what matched, and frees it. True if anything did. */
bool fail_check_finish(struct fail_check *check);

#endif
