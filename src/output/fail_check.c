#include "output/fail_check.h"

#include <stdlib.h>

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
    const char *device = device_state_place(row->device_state);
    buffer_clear(text);
    buffer_printf(text, device ? "%s %s " : "(%s) %s ",
                  device ? device : source_scope_name(block->scope), block->source);
    row_append_label(text, row);
    for (enum row_measure measure = MEASURE_VALUE; measure < MEASURE_COUNT; measure++)
        if (report_figure(row, measure).text[0])
            buffer_printf(text, " %s=%s", row_measure_names[measure],
                          report_figure(row, measure).text);
}

static void look_at_track(struct fail_check *check, struct error *doubt,
                          const struct baseline_view *from, const struct filter *filter,
                          const struct device_state *device, const struct source_track *track)
{
    const struct source_block *block = track->block;
    const char *owner =
        device_state_place(device) ? device_state_place(device) : source_scope_name(block->scope);
    /* Nobody knows the stats of a source that has never answered. */
    bool is_needed =
        !track_stat_count(track) && filter_covers_source(filter, device, block->source);
    for (size_t i = 0; i < track_stat_count(track); i++) {
        struct row row = row_at(from, device, track, i);
        if (!filter_could_pass(filter, &row))
            continue;
        is_needed = true;
        check->has_tested_a_stat |= filter_has_its_figures(filter, &row);
        if (row_is_lower_bound(&row))
            error_set(doubt, "%s %s %s may have grown more than was counted", owner, block->source,
                      row.decl->name);
    }
    if (!is_needed || !block_is_failing(block) || device->removed)
        return;
    error_set(doubt, "%s %s is %s: %s", owner, block->source, source_state_name(block->state),
              block->remarks->message);
    if (block->state == STATE_FAILED && filter_needs_every_reading(filter))
        error_set(&check->lasting_doubt, "%s %s failed for a time: %s", owner, block->source,
                  block->remarks->message);
}

static int compare_ids(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* A renamed link is still watched, but `dev:` no longer finds it. */
static void look_for_renames(struct fail_check *check, const struct monitor *monitor,
                             const struct filter *filter)
{
    uint32_t *covered = xcalloc(monitor->device_state_count, sizeof *covered);
    size_t count = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device = &monitor->device_states[i];
        if (filter_covers_source(filter, device, NULL))
            covered[count++] = device->device->id;
        else if (check->covered_count && device_state_place(device) &&
                 bsearch(&device->device->id, check->covered, check->covered_count, sizeof *covered,
                         compare_ids))
            error_set(&check->lasting_doubt, "a device that it tested was renamed to %s",
                      device_state_place(device));
    }
    qsort(covered, count, sizeof *covered, compare_ids);
    free(check->covered);
    check->covered = covered;
    check->covered_count = count;
}

static void look_for_doubt(struct fail_check *check, const struct baseline_view *from,
                           const struct filter *filter)
{
    const struct monitor *monitor = from->monitor;
    const struct mark *mark = &monitor->marks[from->mark];
    struct error doubt = {0};
    if (monitor->gap_events > mark->gap_events_before &&
        monitor->last_gap_event.type != EVENT_REPLAY)
        error_set(&doubt, "%s", event_line(&monitor->last_gap_event).text);
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device = &monitor->device_states[i];
        for (size_t at = 0; at < device->track_count; at++)
            look_at_track(check, &doubt, from, filter, device, &device->tracks[at]);
    }
    bool has_forgotten = mark->forgotten.short_devices;
    for (size_t i = 0; i < MAX_FORGOTTEN_COUNTS; i++)
        has_forgotten |= mark->forgotten.counts[i] > 0;
    if (has_forgotten)
        error_set(&doubt, "links that dropped packets were removed, too many to keep their stats");
    check->doubt = doubt;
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
    look_for_doubt(check, from, filter);
    look_for_renames(check, from->monitor, filter);
    rows_free(&rows);
}

void fail_check_end_baseline(struct fail_check *check)
{
    if (check->doubt.text[0])
        check->lasting_doubt = check->doubt;
}

void fail_check_end_run(struct fail_check *check)
{
    fail_check_end_baseline(check);
    check->covered_count = 0;
}

enum gate_result fail_check_finish(struct fail_check *check, const char *cut_short)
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
    enum gate_result result = check->count ? GATE_FAILED : GATE_CANNOT_TELL;
    fail_check_end_baseline(check);
    const char *doubt = check->lasting_doubt.text[0] ? check->lasting_doubt.text : cut_short;
    if (!check->count && doubt)
        log_error("--fail-if matched nothing, but cannot tell: %s", doubt);
    else if (!check->count && !check->has_tested_a_stat)
        log_error("--fail-if tested nothing: no stat has those names and figures (see --list)");
    else if (!check->count)
        result = GATE_PASSED;
    free(check->matches);
    free(check->covered);
    *check = (struct fail_check){0};
    return result;
}
