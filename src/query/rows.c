#include "query/rows.h"

#include <stdlib.h>

#include "util/alloc.h"

bool row_query_covers(const struct row_query *query, const struct device_state *device_state)
{
    if (query->device)
        return device_state == query->device || device_state->device->id == NO_DEVICE ||
               device_state->device->id == query->device->device->netns_id;
    return !device_state->removed || query->with_removed;
}

static void select_from_track(struct rows *rows, const struct baseline_view *from,
                              const struct row_query *query,
                              const struct device_state *device_state,
                              const struct source_track *track)
{
    if (query->device && track->block->scope == SCOPE_NAMESPACE &&
        query->device->device->netns_id != device_state->device->netns_id)
        return;
    for (size_t i = 0; i < track_stat_count(track); i++) {
        struct row row = row_at(from, device_state, track, i);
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

/* Appends them in order. With `scope`, only those of that scope. */
static void select_sorted(struct rows *rows, const struct baseline_view *from,
                          const struct row_query *query, const enum source_scope *scope)
{
    size_t first = rows->count;
    for (size_t i = 0; i < from->monitor->device_state_count; i++) {
        const struct device_state *device_state = &from->monitor->device_states[i];
        for (size_t at = 0; row_query_covers(query, device_state) && at < device_state->track_count;
             at++)
            if (!scope || device_state->tracks[at].block->scope == *scope)
                select_from_track(rows, from, query, device_state, &device_state->tracks[at]);
    }
    if (rows->count > first && (query->order.key != SORT_SOURCE || query->order.descending))
        sort_rows(rows->list + first, rows->count - first, query->order);
}

void rows_select(struct rows *rows, const struct baseline_view *from, const struct row_query *query)
{
    static const enum source_scope nearest_first[] = {SCOPE_DEVICE, SCOPE_NAMESPACE, SCOPE_HOST};
    rows->count = rows->hidden_idle = rows->filtered_out = 0;
    if (!query->device)
        select_sorted(rows, from, query, NULL);
    for (size_t i = 0; query->device && i < COUNT_OF(nearest_first); i++)
        select_sorted(rows, from, query, &nearest_first[i]);
}

void rows_free(struct rows *rows)
{
    free(rows->list);
    *rows = (struct rows){0};
}
