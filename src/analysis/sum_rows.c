#include "analysis/sum_rows.h"

struct stat_decl sum_declare(struct sum_place place)
{
    struct stat_decl decl = stat_declare(stat_unit_name(place.unit), STAT_COUNTER, place.unit);
    decl.dir = place.dir;
    decl.queue = place.queue;
    return decl;
}

struct stat_layout *sums_layout(const struct device_state *device)
{
    return device->sums.block ? device->sums.block->set->layout : NULL;
}

struct row sums_row(const struct baseline_view *from, const struct device_state *device,
                    struct sum_place place, struct stat_value value)
{
    static const struct stat_decl unfollowed[] = {
        [STAT_UNIT_PACKETS] = {.unit = STAT_UNIT_PACKETS, .packets = STAT_NONE},
        [STAT_UNIT_BYTES] = {.unit = STAT_UNIT_BYTES, .packets = STAT_NONE},
    };
    const struct stat_decl decl = sum_declare(place);
    int index = stat_layout_find(sums_layout(device), &decl);
    if (index == STAT_NONE)
        return (struct row){
            .device_state = device, .decl = &unfollowed[place.unit], .value = value};
    const struct source_track *track = &device->sums;
    struct stat_value followed = track_since(track, from->mark, (size_t)index);
    value.peak = followed.peak;
    value.flags = (value.flags & (uint16_t)~STAT_HAS_PEAK) | (followed.flags & STAT_HAS_PEAK);
    return (struct row){device, track, track_decl(track, (size_t)index), (size_t)index, value};
}
