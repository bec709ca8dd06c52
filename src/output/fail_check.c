#include "output/fail_check.h"

#include <stdlib.h>

#include "analysis/loss/verdict.h"
#include "output/report.h"
#include "util/alloc.h"

enum { MOST_NAMED = 20 };

struct fail_match {
    uint64_t key;
    size_t order; /* in which they first matched */
    struct buffer text;
};

static int compare_keys(const void *a, const void *b)
{
    uint64_t left = ((const struct fail_match *)a)->key;
    uint64_t right = ((const struct fail_match *)b)->key;
    return (left > right) - (left < right);
}

static int compare_order(const void *a, const void *b)
{
    return ((const struct fail_match *)a)->order < ((const struct fail_match *)b)->order ? -1 : 1;
}

static void describe(struct buffer *text, const struct row *row)
{
    const struct source_block *block = row->track->block;
    const char *device = device_state_name(row->device_state);
    buffer_clear(text);
    buffer_printf(text, device ? "%s %s " : "(%s) %s ",
                  device ? device : source_scope_name(block->scope), block->source);
    row_append_label(text, row);
    for (enum row_measure measure = MEASURE_VALUE; measure < MEASURE_COUNT; measure++)
        if (report_figure(row, measure).text[0])
            buffer_printf(text, " %s=%s", row_measure_names[measure],
                          report_figure(row, measure).text);
}

static bool names_a_stat(const struct baseline_view *from, const struct filter *filter)
{
    struct rows rows = {0};
    rows_select(&rows, from, &(struct row_query){.with_removed = true});
    bool found = false;
    for (size_t i = 0; !found && i < rows.count; i++)
        found = filter_could_pass(filter, &rows.list[i]);
    rows_free(&rows);
    return found;
}

void fail_check_report(struct fail_check *check, const struct baseline_view *from,
                       const struct filter *filter)
{
    struct rows rows = {0};
    rows_select(&rows, from, &(struct row_query){.filter = filter, .with_removed = true});
    size_t known = check->count;
    for (size_t i = 0; i < rows.count; i++) {
        const struct fail_match fresh = {.key = row_key(&rows.list[i]), .order = check->count};
        struct fail_match *match =
            known ? bsearch(&fresh, check->matches, known, sizeof fresh, compare_keys) : NULL;
        if (!match) {
            match = APPEND(check->matches, check->count, check->capacity);
            *match = fresh;
        }
        describe(&match->text, &rows.list[i]);
    }
    if (check->count > known)
        qsort(check->matches, check->count, sizeof *check->matches, compare_keys);
    check->has_named_a_stat = check->has_named_a_stat || names_a_stat(from, filter);
    check->has_reports = true;
    struct verdict verdict = verdict_find(from, NULL);
    check->was_blind = verdict.misses_source;
    verdict_free(&verdict);
    rows_free(&rows);
}

bool fail_check_finish(struct fail_check *check)
{
    if (check->count)
        qsort(check->matches, check->count, sizeof *check->matches, compare_order);
    for (size_t i = 0; i < check->count; i++) {
        if (i < MOST_NAMED)
            log_error("--fail-if matched %s", check->matches[i].text.data);
        buffer_free(&check->matches[i].text);
    }
    if (check->count > MOST_NAMED)
        log_error("--fail-if matched %zu more", check->count - MOST_NAMED);
    if (check->has_reports && !check->has_named_a_stat)
        log_error("--fail-if tested nothing: no stat has those names and fields (see --list)");
    else if (check->count == 0 && check->was_blind)
        log_error("--fail-if matched nothing, but not every source was read at the end");
    bool fired = check->count > 0;
    free(check->matches);
    *check = (struct fail_check){0};
    return fired;
}
