#include "analysis/loss/host_stats.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"

bool next_namespace(struct baseline_view *view)
{
    const struct monitor *monitor = view->monitor;
    if (!monitor->has_namespaces)
        return false;
    const struct device_state *at =
        view->netns_id ? namespace_state(view) + 1 : monitor->device_states;
    for (; at < monitor->device_states + monitor->device_state_count; at++) {
        if (device_is_namespace(at->device)) {
            view->netns_id = at->device->id;
            return true;
        }
    }
    return false;
}

/* Each of hundreds of namespaces is asked for the same names, and most share their layouts. */
static int find_name(const struct source_track *track, const char *name)
{
    enum { HINTS = 512 };
    static int hints[HINTS]; /* only the main thread judges */
    const struct stat_layout *layout = track->block->set->layout;
    if (track->traits->role != SOURCE_ROLE_PROTOCOLS)
        return stat_layout_find_name(layout, name);
    /* Its names are unique, and begin with a capital. */
    if (!isupper((unsigned char)name[0]))
        return STAT_NONE;
    int *hint = &hints[hash_bytes(HASH_START, name, strlen(name)) % HINTS];
    if ((size_t)*hint >= layout->count || strcmp(layout->stats[*hint].name, name) != 0)
        *hint = stat_layout_find_name(layout, name);
    return *hint;
}

static struct row row_of(const struct baseline_view *from, const struct device_state *host,
                         const char *name, bool only_of_host)
{
    for (size_t at = 0; host && at < host->track_count; at++) {
        const struct source_track *track = &host->tracks[at];
        const struct stat_set *set =
            only_of_host && track->block->scope != SCOPE_HOST ? NULL : track->block->set;
        int index = set ? find_name(track, name) : STAT_NONE;
        if (index != STAT_NONE)
            return row_at(from, host, track, (size_t)index);
    }
    return (struct row){.device_state = host, .value = stat_absent()};
}

struct row host_row(const struct baseline_view *from, const char *name)
{
    struct row row = row_of(from, namespace_state(from), name, false);
    if (row.decl || !from->netns_id)
        return row;
    struct row of_host = row_of(from, monitor_device_state(from->monitor, NO_DEVICE), name, true);
    return of_host.decl ? of_host : row;
}

uint64_t host_count(const struct baseline_view *from, const char *name)
{
    struct stat_value value = host_row(from, name).value;
    return value.flags & STAT_COUNTED ? value.count : 0;
}

int64_t row_level(struct row gauge)
{
    return gauge.value.flags & STAT_PRESENT ? (int64_t)gauge.value.raw : LEVEL_UNKNOWN;
}

int64_t row_highest_level(struct row gauge)
{
    return gauge.value.flags & STAT_HAS_PEAK ? gauge.value.peak.level : row_level(gauge);
}

static struct stat_value add_terms(struct host_sum *sum, const struct baseline_view *from,
                                   const char *const *names)
{
    struct stat_value total = {0};
    for (; *names; names++) {
        struct row row = host_row(from, *names);
        sum->has_all_terms &= row.decl != NULL;
        if (!row.decl)
            continue;
        sum->is_exact &= (row.value.flags & STAT_COUNTED) && !row_is_lower_bound(&row);
        total.count += row.value.count;
        total.rate += row.value.rate;
    }
    return total;
}

struct host_sum host_sum_of(const struct baseline_view *from, const struct counter_sum *terms)
{
    struct host_sum sum = {stat_absent(), host_row(from, terms->plus[0]), true, true};
    if (!sum.first.decl)
        return (struct host_sum){.value = stat_absent()};
    if (row_is_idle(&sum.first) && !terms->plus[1])
        return sum;
    struct stat_value plus = add_terms(&sum, from, terms->plus);
    struct stat_value minus = add_terms(&sum, from, terms->minus);
    sum.value.count = plus.count > minus.count ? plus.count - minus.count : 0;
    sum.value.rate = plus.rate < minus.rate ? 0 : plus.rate - minus.rate;
    sum.value.flags = STAT_PRESENT | STAT_COUNTED | (sum.value.count ? STAT_CHANGED : 0);
    return sum;
}
