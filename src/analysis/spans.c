#include "analysis/spans.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static bool is_span(const struct stat_decl *decl)
{
    return decl->instance && decl->shard_of == STAT_NONE && strcmp(decl->name, "span.count") == 0;
}

bool device_state_has_spans(const struct device_state *device_state)
{
    const struct source_track *track = device_state_role_track(device_state, SOURCE_ROLE_PUBLISHED);
    for (size_t i = 0; track && i < track_stat_count(track); i++)
        if (is_span(track_decl(track, i)))
            return true;
    return false;
}

static struct row same_span_row(const struct baseline_view *from, const struct row *count,
                                const char *name, enum stat_kind kind)
{
    struct stat_decl like = *count->decl;
    like.name = name;
    like.kind = kind;
    int index = stat_layout_find(count->track->block->set->layout, &like);
    return index == STAT_NONE ? (struct row){.value = stat_absent()}
                              : row_at(from, count->device_state, count->track, (size_t)index);
}

/* A slash sorts before all else, so that nothing comes between a span and those inside it. */
static int compare_paths(const void *a, const void *b)
{
    const unsigned char *left = (const unsigned char *)((const struct timed_span *)a)->path;
    const unsigned char *right = (const unsigned char *)((const struct timed_span *)b)->path;
    for (; *left && *left == *right; left++)
        right++;
    return (*left == '/' ? 1 : 2 * *left) - (*right == '/' ? 1 : 2 * *right);
}

struct timed_spans spans_of(const struct baseline_view *from,
                            const struct device_state *device_state)
{
    struct timed_spans spans = {0};
    const struct source_track *track = device_state_role_track(
        device_state,
        device_state_name(device_state) ? SOURCE_ROLE_PUBLISHED : SOURCE_ROLE_OWN_COST);
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        if (!is_span(track_decl(track, i)))
            continue;
        struct timed_span *span = APPEND(spans.list, spans.count, spans.capacity);
        span->count = row_at(from, device_state, track, i);
        span->time = same_span_row(from, &span->count, "span.ns", STAT_COUNTER);
        span->longest = same_span_row(from, &span->count, "span.max_ns", STAT_MAX);
        span->path = span->name = span->count.decl->instance;
        for (const char *slash; (slash = strchr(span->name, '/')); span->depth++)
            span->name = slash + 1;
    }
    if (spans.count > 1)
        qsort(spans.list, spans.count, sizeof *spans.list, compare_paths);
    return spans;
}

double span_mean(const struct timed_span *span)
{
    double count = stat_known_count(&span->count.value);
    return count > 0 ? stat_known_count(&span->time.value) / count : NAN;
}

bool monitor_is_profiled(const struct monitor *monitor)
{
    return monitor->own_cost.track_count && monitor->own_cost.tracks->window.ended >= monitor->time;
}

struct own_cost own_cost_of(const struct baseline_view *from)
{
    const struct device_state *device_state = &from->monitor->own_cost;
    const struct row cpu = row_in_role(from, device_state, SOURCE_ROLE_OWN_COST, OWN_CPU_STAT);
    const struct row memory =
        row_in_role(from, device_state, SOURCE_ROLE_OWN_COST, OWN_MEMORY_STAT);
    int64_t time =
        cpu.track ? cpu.track->window.ended - track_mark(cpu.track, from->mark).read_at : 0;
    return (struct own_cost){time > 0 ? stat_known_count(&cpu.value) / (double)time : NAN,
                             (double)row_measure(&memory, MEASURE_VALUE)};
}

struct short_text own_cost_line(struct own_cost cost)
{
    const struct short_text memory = format_short("at most %.1f MiB", cost.most_bytes / (1 << 20));
    if (isnan(cost.core_share))
        return memory;
    return format_short("%.2f%% of a core, %.20s", 100 * cost.core_share, memory.text);
}
