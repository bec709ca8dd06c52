#include "sampler/profile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "base/compiler.h"
#include "sources/api/listing.h"
#include "util/alloc.h"
#include "util/format.h"

struct profile {
    atomic_bool is_on;
    struct nicstat_object *root, *parts[2]; /* made before it is first on */
    struct nicstat_snapshot *snapshots[2];
};

struct profile *profile_new(void)
{
    return xcalloc(1, sizeof(struct profile));
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < COUNT_OF(profile->snapshots); i++)
        nicstat_snapshot_free(profile->snapshots[i]);
    nicstat_close(profile->root);
    free(profile);
}

void profile_switch(struct profile *profile, bool on)
{
    if (on && !profile->root) {
        profile->root = must_have(nicstat_open(NULL, 0));
        profile->parts[PROFILE_WHOLE] =
            must_have(nicstat_register(profile->root, "whole", NULL, NULL));
        profile->parts[PROFILE_SHARE] =
            must_have(nicstat_register(profile->root, "share", NULL, NULL));
    }
    profile->is_on = on;
}

bool profile_is_on(const struct profile *profile)
{
    return profile->is_on;
}

HOT struct nicstat_shard *profile_timer(struct profile *profile, enum profile_part part)
{
    struct nicstat_shard *timer =
        profile->is_on ? nicstat_thread_shard(profile->parts[part]) : NULL;
    if (timer)
        nicstat_time_spans(timer, true);
    return timer;
}

static void take_snapshots(void *shared, const struct device_list *devices)
{
    (void)devices;
    struct profile *profile = shared;
    for (size_t i = 0; i < COUNT_OF(profile->snapshots); i++) {
        nicstat_snapshot_free(profile->snapshots[i]);
        profile->snapshots[i] = must_have(nicstat_read(profile->parts[i], NICSTAT_TOTAL));
    }
}

/* The library spells them span.ns[tick/link]. */
static void list_spans(struct listing *listing, const struct nicstat_snapshot *snapshot,
                       enum profile_part part)
{
    enum nicstat_kind kind;
    const char *full_name;
    for (int id = 0; (full_name = nicstat_name(snapshot, id, &kind)); id++) {
        int length = (int)strcspn(full_name, "[");
        const struct short_text name = format_short("%.*s", length, full_name);
        const struct short_text path =
            format_short("%.*s", (int)strlen(full_name) - length - 2, full_name + length + 1);
        struct stat_decl decl =
            stat_declare(name.text, kind == NICSTAT_MAX ? STAT_MAX : STAT_COUNTER, STAT_UNIT_COUNT);
        decl.instance = path.text;
        decl.created_on_use = true;
        int64_t value;
        if ((part == PROFILE_WHOLE || strcmp(path.text, TICK_SPAN) != 0) &&
            nicstat_get(snapshot, full_name, &value) == 0)
            listing_add(listing, &decl, (uint64_t)value);
    }
}

static enum source_status list_cost(struct source_call *call, struct listing *listing)
{
    const struct profile *profile = call->shared;
    struct timespec used;
    struct rusage usage;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    getrusage(RUSAGE_SELF, &usage);
    const struct stat_decl cpu = stat_declare(OWN_CPU_STAT, STAT_COUNTER, STAT_UNIT_COUNT);
    const struct stat_decl memory = stat_declare(OWN_MEMORY_STAT, STAT_MAX, STAT_UNIT_BYTES);
    listing_add(listing, &cpu, (uint64_t)(used.tv_sec * SECOND + used.tv_nsec));
    listing_add(listing, &memory, (uint64_t)usage.ru_maxrss * 1024);
    for (enum profile_part part = PROFILE_WHOLE; part <= PROFILE_SHARE && profile->snapshots[part];
         part++)
        list_spans(listing, profile->snapshots[part], part);
    return SOURCE_OK;
}

const struct source profile_source = {
    .name = OWN_COST_SOURCE,
    .scope = SCOPE_HOST,
    .prepare = take_snapshots,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = list_cost,
};
