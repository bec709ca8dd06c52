#include "output/verdict/reported.h"

#include <math.h>
#include <string.h>

bool verdict_has_readings(const struct baseline_view *from)
{
    const struct monitor *monitor = from->monitor;
    return monitor->ticks_taken || monitor_elapsed(monitor, 0) > 0 ||
           strcmp(monitor->marks[from->mark].name, START_MARK) != 0;
}

struct verdict verdict_to_report(struct loss_cache *cache, const struct baseline_view *from)
{
    struct verdict verdict = cache ? verdict_cached(cache, from, NULL) : verdict_find(from, NULL);
    if (verdict.state == VERDICT_CLEAN && !verdict_has_readings(from)) {
        gap_add(&verdict.gaps, GAP_NOTHING_WATCHED, NULL, 0,
                "There is only one reading, and nothing to compare it with. Use two, or --since "
                "boot.");
        verdict.state = VERDICT_UNSURE;
        verdict.share = NAN;
    }
    return verdict;
}
