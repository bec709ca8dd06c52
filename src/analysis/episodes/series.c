#include "analysis/episodes/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/traffic.h"
#include "util/alloc.h"

enum { FIRST_DEVICES = MAX_SERIES / 2 };

void series_add_device(struct series *series, uint32_t device_id)
{
    for (size_t i = 0; i < series->device_count; i++)
        if (series->devices[i]->device_id == device_id)
            return;
    if (series->device_count == MAX_SERIES)
        return;
    struct device_series *added = xcalloc(1, sizeof *added);
    added->device_id = device_id;
    for (size_t i = 0; i < series->count; i++)
        added->packets[i][0] = added->packets[i][1] = NAN;
    series->devices[series->device_count++] = added;
}

double series_packets(const struct monitor *monitor, uint32_t device_id, enum stat_dir dir)
{
    const struct device_state *device = monitor_device_state(monitor, device_id);
    if (!device)
        return NAN;
    const struct traffic traffic =
        traffic_of(&(struct baseline_view){.monitor = monitor}, device, dir);
    return traffic.packets.value.flags & STAT_PRESENT ? stat_known_count(&traffic.packets.value)
                                                      : NAN;
}

static void thin_out(struct series *series)
{
    series->count /= 2;
    for (size_t i = 1; i < series->count; i++) {
        series->points[i] = series->points[2 * i];
        for (size_t at = 0; at < series->device_count; at++)
            memcpy(series->devices[at]->packets[i], series->devices[at]->packets[2 * i],
                   sizeof series->devices[at]->packets[i]);
    }
    series->step = (series->points[series->count - 1].time - series->points[0].time) /
                   (int64_t)(series->count - 1);
    for (size_t at = 0; at < series->device_count; at++)
        series->devices[at]->revision = 0;
}

void series_follow(struct series *series, const struct monitor *monitor, uint64_t lost,
                   bool is_needed)
{
    if (series->count) {
        int64_t passed = monitor->time - series->points[series->count - 1].time;
        if (passed <= 0 || (!is_needed && passed < series->step - monitor->interval / 2))
            return;
    }
    if (series->count == MAX_POINTS)
        thin_out(series);
    for (size_t i = 0; series->device_count < FIRST_DEVICES && i < monitor->device_state_count; i++)
        if (device_state_name(&monitor->device_states[i]))
            series_add_device(series, monitor->device_states[i].device->id);
    size_t point = series->count++;
    series->points[point] = (struct series_point){monitor->time, monitor->wall, lost};
    for (size_t i = 0; i < series->device_count; i++) {
        struct device_series *own = series->devices[i];
        const struct device_state *device = monitor_device_state(monitor, own->device_id);
        bool is_same = point && device && device->revision == own->revision;
        for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
            own->packets[point][dir - STAT_RX] = is_same
                                                     ? own->packets[point - 1][dir - STAT_RX]
                                                     : series_packets(monitor, own->device_id, dir);
        own->revision = device ? device->revision : 0;
    }
}

void series_clear(struct series *series)
{
    for (size_t i = 0; i < series->device_count; i++)
        free(series->devices[i]);
    series->count = series->device_count = 0;
    series->step = 0;
}
