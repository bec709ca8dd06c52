/* The `reasons` source: why, where and from which flows the kernel has dropped buffers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frame/drop_site.h"
#include "sources/api/listing.h"
#include "sources/drops/site_table.h"
#include "util/alloc.h"
#include "util/text.h"

struct reasons_source {
    struct tracer_user *user;
    char refusal[SOURCE_MESSAGE_SIZE]; /* if there is none */
    struct site_table table;
    bool has_started;
    /* Of this round. */
    struct tracer_misses misses;
    struct read_window window;
    int error;
};

static void *reasons_open(const struct source_paths *paths)
{
    (void)paths;
    return xcalloc(1, sizeof(struct reasons_source));
}

static void reasons_close(void *shared)
{
    struct reasons_source *source = shared;
    tracer_hub_leave(source->user);
    site_table_free(&source->table);
    free(source);
}

static int reasons_attach(void *shared, const struct target *target, struct error *error)
{
    struct reasons_source *source = shared;
    (void)target;
    source->user = tracer_hub_join(error);
    if (!source->user)
        text_copy(source->refusal, sizeof source->refusal, error->text);
    return source->user ? 0 : -1;
}

static void reasons_prepare(void *shared, const struct device_list *devices)
{
    struct reasons_source *source = shared;
    if (!source->user)
        return;
    source->error = -site_table_read(&source->table, tracer_hub_lock(), source->user, devices);
    if (!source->error)
        source->error = -tracer_hub_misses(source->user, &source->misses, &source->window);
    tracer_hub_unlock();
    /* The first reading is where counting begins. */
    if (!source->has_started)
        item_list_clear(&source->table.flows);
    source->has_started |= !source->error;
}

static void list_misses(const struct reasons_source *source, struct listing *listing)
{
    static const struct field fields[] = {
        {"drops_skipped", .unit = STAT_UNIT_EVENTS,
         .meaning = "Drops, in any namespace, that were not counted because they interrupted the "
                    "counting of another."},
        {"drops_unlisted", .unit = STAT_UNIT_EVENTS,
         .meaning = "Drops that have no reason listed, because the table of sites was full."},
        {"drops_of_unknown_namespace", .unit = STAT_UNIT_EVENTS,
         .meaning = "Buffers freed anywhere on the host that no longer told their namespace. The "
                    "losses among them have counters of their own."},
    };
    const struct tracer_misses *misses = &source->misses;
    const uint64_t values[] = {misses->skipped, misses->unlisted + source->table.unlisted,
                               misses->unplaced};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const struct stat_decl decl = field_declare(fields, i, NULL);
        listing_add(listing, &decl, values[i]);
    }
}

static void list_total(const struct site_total *total, struct listing *listing)
{
    struct stat_decl decl = stat_declare(total->reason, STAT_COUNTER, STAT_UNIT_PACKETS);
    decl.instance = total->site;
    decl.dir = total->dir;
    decl.trouble = total->facts.is_loss ? STAT_DROP : STAT_NO_TROUBLE;
    decl.meaning = total->facts.meaning;
    decl.created_on_use = true;
    listing_add(listing, &decl, total->buffers);
    if (!total->extra_segments || !total->facts.is_loss)
        return;
    char name[REASON_SIZE + sizeof EXTRA_SEGMENTS];
    snprintf(name, sizeof name, "%s" EXTRA_SEGMENTS, total->reason);
    decl.name = name;
    decl.unit = STAT_UNIT_COUNT;
    decl.trouble = STAT_NO_TROUBLE;
    decl.meaning = "Segments after the first in these buffers, where GSO or GRO made one of many.";
    listing_add(listing, &decl, total->extra_segments);
}

static enum source_status reasons_list(struct source_call *call, struct listing *listing)
{
    struct reasons_source *source = call->shared;
    if (!source->user)
        return source_call_say(call, SOURCE_FAILED, "%s", source->refusal);
    if (source->error)
        return source_call_say(call, SOURCE_FAILED, "cannot read the counts of drops: %s",
                               strerror(source->error));
    list_misses(source, listing);
    for (size_t i = 0; i < source->table.total_count; i++)
        list_total(&source->table.totals[i], listing);
    call->items = &source->table.flows;
    call->window = source->window;
    return SOURCE_OK;
}

const struct source reasons_source = {
    .name = REASONS_SOURCE,
    .summary = "the kernel's reason for each drop, and its flow; needs BPF",
    .scope = SCOPE_NAMESPACE,
    .off_by_default = true,
    .has_host_counters = true,
    .open = reasons_open,
    .close = reasons_close,
    .attach = reasons_attach,
    .prepare = reasons_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = reasons_list,
};
