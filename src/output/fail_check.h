/* --fail-if: remembers the stats that have matched at any report. */
#ifndef OUTPUT_FAIL_CHECK_H
#define OUTPUT_FAIL_CHECK_H

#include "output/verdict/gate.h"
#include "query/rows.h"

/* All zeros is one that nothing has matched. */
struct fail_check {
    struct fail_match *matches; /* in order of key */
    size_t count, capacity;
    bool has_tested_a_stat;
    struct error doubt;         /* why the latest report may have missed a match; or empty */
    struct error lasting_doubt; /* one that no later report can settle */
    uint32_t *covered; /* the devices that the filter took in at that report, in order of id */
    size_t covered_count;
};

void fail_check_report(struct fail_check *check, const struct baseline_view *from,
                       const struct filter *filter);
/* Any further report counts from a new baseline. */
void fail_check_end_baseline(struct fail_check *check);
/* Any further report is of another run. */
void fail_check_end_run(struct fail_check *check);
/* Says on stderr why it did not pass, and frees it. `cut_short` says how the run was, or is NULL.
 */
enum gate_result fail_check_finish(struct fail_check *check, const char *cut_short);

#endif
