#include "analysis/episodes/stretches.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/traffic.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

struct progress progress_of(const struct monitor *monitor)
{
    const struct baseline_view from = {.monitor = monitor};
    struct progress progress = {monitor->time, monitor->wall, 0};
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *device = &monitor->device_states[i];
        for (enum stat_dir dir = STAT_RX; device_state_name(device) && dir <= STAT_TX; dir++) {
            const struct traffic traffic = traffic_of(&from, device, dir);
            progress.packets += fmax(stat_known_count(&traffic.packets.value), 0) +
                                fmax(stat_known_count(&traffic.drops), 0);
        }
    }
    return progress;
}

static void open_stretch(struct stretches *stretches, struct progress start, const char *mark)
{
    stretches->open = (struct stretch){.start = start};
    text_copy(stretches->open.from, MARK_NAME_SIZE, mark);
}

void stretches_begin(struct stretches *stretches, const struct monitor *monitor, const char *mark)
{
    stretches->count = stretches->change_count = 0;
    stretches->forgotten = 0;
    stretches->has_forgotten_changes = false;
    /* Nothing has been counted at the first mark, and a thousand links take long to add up. */
    bool is_at_zero = monitor->marks[0].time == monitor->time;
    open_stretch(stretches,
                 is_at_zero ? (struct progress){monitor->time, monitor->wall, 0}
                            : progress_of(monitor),
                 mark);
}

struct stretch stretches_last(const struct stretches *stretches, const struct monitor *monitor)
{
    struct stretch stretch = stretches->open;
    int mark = monitor_find_mark(monitor, stretch.from);
    struct verdict verdict = verdict_find(
        &(struct baseline_view){monitor, mark == NO_MARK ? 0 : (size_t)mark, true, 0}, NULL);
    stretch.end = progress_of(monitor);
    stretch.state = verdict.state;
    stretch.harmful = verdict.harmful;
    stretch.unclear = verdict.unclear;
    stretch.share = verdict.share;
    if (verdict.harmful || verdict.unclear)
        stretch.reason = cause_reason(cause_of(&verdict.findings.list[0]));
    verdict_free(&verdict);
    return stretch;
}

void stretches_mark(struct stretches *stretches, const struct monitor *monitor, const char *mark)
{
    if (monitor->time == stretches->open.start.time) {
        open_stretch(stretches, stretches->open.start, mark);
        return;
    }
    if (stretches->count == MAX_STRETCHES) {
        stretches->count /= 2;
        stretches->forgotten += stretches->count;
        memcpy(stretches->closed, stretches->closed + stretches->count,
               stretches->count * sizeof *stretches->closed);
    }
    struct stretch closed = stretches_last(stretches, monitor);
    text_copy(closed.to, sizeof closed.to, mark);
    *APPEND(stretches->closed, stretches->count, stretches->capacity) = closed;
    open_stretch(stretches, closed.end, mark);
}

void stretches_add_change(struct stretches *stretches, const struct setting_change *change)
{
    if (stretches->change_count == MAX_SETTING_CHANGES) {
        size_t half = stretches->change_count /= 2;
        stretches->has_forgotten_changes = true;
        stretches->forgotten_until = stretches->changes[half - 1].at.time;
        memcpy(stretches->changes, stretches->changes + half, half * sizeof *change);
    }
    *APPEND(stretches->changes, stretches->change_count, stretches->change_capacity) = *change;
}

static bool is_same_setting(const struct setting_change *a, const struct setting_change *b)
{
    return a->device_id == b->device_id && strcmp(a->name, b->name) == 0;
}

/* By its packets, and where there are none by its time. Below 0 if it lies outside the stretch. */
static double weight_of(const struct stretch *stretch, struct progress from, struct progress to)
{
    from = from.time > stretch->start.time ? from : stretch->start;
    to = to.time < stretch->end.time ? to : stretch->end;
    if (to.time <= from.time)
        return -1;
    return fmax(to.packets - from.packets, 0) +
           (double)(to.time - from.time) / (double)(stretch->end.time - stretch->start.time);
}

static struct stretch_setting setting_in(const struct stretches *stretches,
                                         const struct stretch *stretch, size_t first)
{
    const struct setting_change *change = &stretches->changes[first];
    struct stretch_setting setting = {change->netns, change->device, change->name, change->before,
                                      false};
    const char *value = change->before;
    struct progress since = stretch->start;
    double most = -1;
    for (size_t i = first; i <= stretches->change_count; i++) {
        const struct setting_change *next =
            i < stretches->change_count ? &stretches->changes[i] : NULL;
        if (next && !is_same_setting(next, change))
            continue;
        double weight = weight_of(stretch, since, next ? next->at : stretch->end);
        setting.changed |= weight >= 0 && most >= 0;
        if (weight > most) {
            most = weight;
            setting.value = value;
        }
        if (next) {
            since = next->at;
            value = next->after;
        }
    }
    return setting;
}

bool stretch_next_setting(const struct stretches *stretches, const struct stretch *stretch,
                          size_t *at, struct stretch_setting *setting)
{
    if (stretches->has_forgotten_changes && stretch->start.time < stretches->forgotten_until)
        return false;
    for (; *at < stretches->change_count; ++*at) {
        size_t first = 0;
        while (!is_same_setting(&stretches->changes[first], &stretches->changes[*at]))
            first++;
        if (first == *at) {
            *setting = setting_in(stretches, stretch, (*at)++);
            return true;
        }
    }
    return false;
}

void stretches_free(struct stretches *stretches)
{
    free(stretches->closed);
    free(stretches->changes);
}
