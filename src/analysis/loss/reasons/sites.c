#include "analysis/loss/reasons/sites.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "frame/drop_site.h"
#include "util/clock.h"

/* A first reading that is this far behind the others was of a source yet to be attached. */
#define LATEST_START (250 * MILLISECOND)
#define LONGEST_DELAY (5 * SECOND)

struct row reasons_row(const struct baseline_view *from, const char *name)
{
    const struct device_state *host = namespace_state(from);
    return host ? row_named(from, host, REASONS_SOURCE, name)
                : (struct row){.value = stat_absent()};
}

bool reasons_cover(const struct baseline_view *from)
{
    struct row row = reasons_row(from, "drops_skipped");
    const struct mark *mark = &from->monitor->marks[from->mark];
    if (!row.decl || block_is_failing(row.track->block) ||
        (from->mark == 0 ? strcmp(mark->name, START_MARK) != 0
                         : strcmp(mark->name, BOOT_MARK) == 0))
        return false;
    /* A namespace that came later was found only after it had begun. */
    if (from->netns_id && row.device_state->appeared_at > mark->time)
        return false;
    struct track_mark first = track_mark(row.track, from->mark);
    /* A busy machine delays every source's reading. */
    int64_t others_at = mark->time;
    const struct device_state *host = row.device_state;
    for (const struct source_track *other = host->tracks; other < host->tracks + host->track_count;
         other++) {
        struct track_mark its = track_mark(other, from->mark);
        if (other != row.track && other->traits->role != SOURCE_ROLE_OWN_COST && its.baseline &&
            its.read_at > others_at && its.read_at - mark->time < LONGEST_DELAY)
            others_at = its.read_at;
    }
    return first.baseline && first.read_at - others_at < LATEST_START && !row_is_lower_bound(&row);
}

bool site_of(const struct stat_decl *decl, struct site *site)
{
    static_assert(ITEM_TEXT_SIZE == 64, "the widths below");
    site->device[0] = '\0';
    return decl->instance && decl->unit == STAT_UNIT_PACKETS &&
           sscanf(decl->instance, "%63s %63s %63s", site->function, site->traffic, site->device) >=
               2;
}
