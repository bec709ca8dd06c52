#include "query/rows.h"

#include <stdlib.h>

#include "util/alloc.h"

bool row_query_covers(const struct row_query *query, const struct subject *subject)
{
    if (query->device)
        return subject == query->device || !subject_name(subject);
    return !subject->removed || query->with_removed;
}

static void select_from_track(struct rows *rows, const struct viewpoint *from,
                              const struct row_query *query, const struct subject *subject,
                              const struct track *track)
{
    for (size_t i = 0; i < track_stat_count(track); i++) {
        struct row row = row_at(from, subject, track, i);
        if (row.decl->repeats_total || !track_lists(track, &row.value))
            continue;
        if (!filter_passes(query->filter, &row))
            rows->filtered_out++;
        else if (query->hide_idle && row_is_idle(&row))
            rows->hidden_idle++;
        else
            *APPEND(rows->list, rows->count, rows->capacity) = row;
    }
}

void rows_select(struct rows *rows, const struct viewpoint *from, const struct row_query *query)
{
    rows->count = rows->hidden_idle = rows->filtered_out = 0;
    for (size_t i = 0; i < from->monitor->subject_count; i++) {
        const struct subject *subject = &from->monitor->subjects[i];
        for (size_t at = 0; row_query_covers(query, subject) && at < subject->track_count; at++)
            select_from_track(rows, from, query, subject, &subject->tracks[at]);
    }
    if (query->order.key != SORT_SOURCE || query->order.descending)
        sort_rows(rows->list, rows->count, query->order);
}

void rows_free(struct rows *rows)
{
    free(rows->list);
    *rows = (struct rows){0};
}
