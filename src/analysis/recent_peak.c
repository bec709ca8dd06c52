#include "analysis/recent_peak.h"

#include <math.h>

#include "util/clock.h"

#define SLOT_TIME (5 * SECOND)
#define WINDOW ((RECENT_PEAK_SLOTS - 1) * SLOT_TIME)

void recent_peak_add(struct recent_peak *peak, int64_t time, const struct stat_value *value)
{
    /* Its rates so far came from reading a slow counter too often. */
    if (value->flags & STAT_RUN_IS_VOID)
        *peak = (struct recent_peak){0};
    if (!(value->flags & STAT_HAS_PEAK))
        return;
    uint64_t turn = (uint64_t)time / SLOT_TIME;
    size_t at = turn % RECENT_PEAK_SLOTS;
    __typeof__(*peak->slots) *slot = &peak->slots[at];
    bool is_current = peak->is_used[at] && (uint64_t)slot->time / SLOT_TIME == turn;
    slot->rate = is_current ? fmax(slot->rate, value->peak.rate) : value->peak.rate;
    peak->is_ambiguous[at] =
        (is_current && peak->is_ambiguous[at]) || (value->flags & STAT_AMBIGUOUS);
    slot->time = time;
    peak->is_used[at] = true;
}

static bool is_recent(const struct recent_peak *peak, size_t slot, int64_t time)
{
    int64_t age = time - peak->slots[slot].time;
    return peak->is_used[slot] && age >= 0 && age <= WINDOW;
}

double recent_peak_at(const struct recent_peak *peak, int64_t time)
{
    double highest = NAN;
    for (size_t i = 0; i < RECENT_PEAK_SLOTS; i++)
        if (is_recent(peak, i, time))
            highest = fmax(highest, peak->slots[i].rate);
    return highest;
}

bool recent_peak_is_ambiguous(const struct recent_peak *peak, int64_t time)
{
    for (size_t i = 0; i < RECENT_PEAK_SLOTS; i++)
        if (is_recent(peak, i, time) && peak->is_ambiguous[i])
            return true;
    return false;
}
