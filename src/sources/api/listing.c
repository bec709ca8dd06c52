#include "sources/api/listing.h"

#include <string.h>

#include "sources/api/layout_hash.h"
#include "util/alloc.h"

/* Not 0, which stands for never described. */
enum { EMPTY_LAYOUT_HASH = 1 };

struct listing {
    /* While describing. */
    struct stat_layout *layout;
    const struct stat_layout *previous;
    /* While sampling. */
    struct stat_reading *readings;
    size_t room;

    size_t count;
    uint64_t layout_hash;
};

enum source_status listing_describe(struct source_call *call, struct stat_layout *layout)
{
    struct listing listing = {
        .layout = layout, .previous = call->described, .layout_hash = EMPTY_LAYOUT_HASH};
    enum source_status status = call->source->list(call, &listing);
    if (status == SOURCE_OK)
        call->layout_hash = listing.layout_hash;
    return status;
}

enum source_status listing_sample(struct source_call *call, struct stat_reading *readings,
                                  size_t count)
{
    struct listing listing = {
        .readings = readings, .room = count, .layout_hash = EMPTY_LAYOUT_HASH};
    enum source_status status = call->source->list(call, &listing);
    return status == SOURCE_OK && listing.layout_hash != call->layout_hash ? SOURCE_CHANGED
                                                                           : status;
}

static uint64_t hash_decl(uint64_t hash, const struct stat_decl *decl)
{
    const int32_t facts[] = {(int32_t)decl->dir, decl->queue, decl->cpu, decl->width,
                             decl->part_of};
    hash = layout_hash_add(hash, decl->name, strlen(decl->name));
    if (decl->instance)
        hash = layout_hash_add(hash, decl->instance, strlen(decl->instance));
    hash = layout_hash_add(hash, &decl->meaning, sizeof decl->meaning);
    return layout_hash_add(hash, facts, sizeof facts);
}

int32_t listing_add(struct listing *listing, const struct stat_decl *decl, uint64_t value)
{
    if (listing->layout)
        must_succeed(stat_layout_add_numbered(listing->layout, decl));
    if (listing->count < listing->room)
        listing->readings[listing->count] = (struct stat_reading){value, true};
    listing->layout_hash = hash_decl(listing->layout_hash, decl);
    return (int32_t)listing->count++;
}

const struct stat_decl *listing_previous(const struct listing *listing,
                                         const struct stat_decl *decl)
{
    int index = stat_layout_find(listing->previous, decl);
    return index == STAT_NONE ? NULL : &listing->previous->stats[index];
}

void numbers_set(struct numbers *numbers, size_t at, uint64_t value)
{
    if (at >= MAX_FIELDS)
        return;
    numbers->values[at] = value;
    numbers->present |= UINT64_C(1) << at;
}

bool numbers_has(const struct numbers *numbers, size_t at)
{
    return at < MAX_FIELDS && (numbers->present >> at & 1);
}

struct field_stats field_stats_none(void)
{
    struct field_stats stats;
    for (size_t i = 0; i < MAX_FIELDS; i++)
        stats.of[i] = STAT_NONE;
    return stats;
}

struct stat_decl field_declare(const struct field *fields, size_t at,
                               const struct field_stats *listed)
{
    const struct field *field = &fields[at];
    struct stat_decl decl = stat_declare(field->name, field->kind, field->unit);
    decl.dir = field->dir;
    decl.trouble = field->trouble;
    decl.coverage = field->coverage;
    decl.fcs = field->fcs;
    decl.meaning = field->meaning;
    if (field->width)
        decl.width = field->width;
    if (field->packets)
        decl.packets = listed->of[field->packets - 1];
    if (field->part_of)
        decl.part_of = listed->of[field->part_of - 1];
    return decl;
}
