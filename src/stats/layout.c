#include "stats/layout.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

enum { REPEAT_SUFFIX_SIZE = sizeof "#18446744073709551615" };

struct stat_decl stat_declare(const char *name, enum stat_kind kind, enum stat_unit unit)
{
    return (struct stat_decl){
        .name = name,
        .kind = kind,
        .unit = unit,
        .width = 64,
        .queue = STAT_NONE,
        .cpu = STAT_NONE,
        .priority = STAT_NONE,
        .shard_of = STAT_NONE,
        .watches = STAT_NONE,
        .packets = STAT_NONE,
        .part_of = STAT_NONE,
    };
}

struct stat_layout *stat_layout_new(void)
{
    struct stat_layout *layout = calloc(1, sizeof *layout);
    if (layout)
        atomic_init(&layout->references, 1);
    return layout;
}

struct stat_layout *stat_layout_ref(struct stat_layout *layout)
{
    if (layout)
        atomic_fetch_add(&layout->references, 1);
    return layout;
}

void stat_layout_unref(struct stat_layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->references, 1) != 1)
        return;
    for (size_t i = 0; i < layout->count; i++) {
        free((char *)layout->stats[i].name);
        free((char *)layout->stats[i].instance);
    }
    free(layout->stats);
    free(layout->slots);
    free(layout);
}

static uint64_t identity_hash(const struct stat_decl *decl)
{
    const int64_t labels[] = {decl->dir, decl->queue, decl->cpu, decl->priority,
                              (int64_t)decl->bucket.low};
    uint64_t hash = hash_bytes(HASH_START, decl->name, strlen(decl->name) + 1);
    if (decl->instance)
        hash = hash_bytes(hash, decl->instance, strlen(decl->instance));
    for (size_t i = 0; i < sizeof labels / sizeof labels[0]; i++)
        hash = hash_number(hash, (uint64_t)labels[i]);
    return hash;
}

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_identity(const struct stat_decl *a, const struct stat_decl *b)
{
    return a->dir == b->dir && a->queue == b->queue && a->cpu == b->cpu &&
           a->priority == b->priority && a->bucket.present == b->bucket.present &&
           a->bucket.low == b->bucket.low && a->bucket.high == b->bucket.high &&
           a->remainder == b->remainder && same_text(a->name, b->name) &&
           same_text(a->instance, b->instance);
}

/* The slot that holds this identity, or the empty one where it belongs. */
static int32_t *slot_for(const struct stat_layout *layout, const struct stat_decl *decl)
{
    size_t mask = 2 * layout->capacity - 1;
    uint64_t hash = identity_hash(decl);
    for (size_t at = (size_t)(hash ^ hash >> 32) & mask;; at = (at + 1) & mask) {
        int32_t *slot = &layout->slots[at];
        if (*slot == STAT_NONE || same_identity(&layout->stats[*slot], decl))
            return slot;
    }
}

/* The slot that holds the first stat of this name, or the empty one where it belongs. */
static int32_t *slot_for_name(const struct stat_layout *layout, const char *name)
{
    size_t mask = 2 * layout->capacity - 1;
    uint64_t hash = hash_bytes(HASH_START, name, strlen(name));
    for (size_t at = (size_t)(hash ^ hash >> 32) & mask;; at = (at + 1) & mask) {
        int32_t *slot = &layout->slots[2 * layout->capacity + at];
        if (*slot == STAT_NONE || strcmp(layout->stats[*slot].name, name) == 0)
            return slot;
    }
}

static void index_name(struct stat_layout *layout, size_t index)
{
    int32_t *slot = slot_for_name(layout, layout->stats[index].name);
    if (*slot == STAT_NONE)
        *slot = (int32_t)index;
}

static int make_room(struct stat_layout *layout)
{
    if (layout->count < layout->capacity)
        return 0;
    size_t capacity = layout->capacity ? 2 * layout->capacity : 16;
    struct stat_decl *stats = realloc(layout->stats, capacity * sizeof *stats);
    if (!stats)
        return -ENOMEM;
    layout->stats = stats;
    int32_t *slots = realloc(layout->slots, 4 * capacity * sizeof *slots);
    if (!slots)
        return -ENOMEM;
    layout->slots = slots;
    layout->capacity = capacity;
    for (size_t i = 0; i < 4 * capacity; i++)
        slots[i] = STAT_NONE;
    for (size_t i = 0; i < layout->count; i++) {
        *slot_for(layout, &stats[i]) = (int32_t)i;
        index_name(layout, i);
    }
    return 0;
}

static const struct stat_decl *earlier(const struct stat_layout *layout, int32_t index)
{
    return index >= 0 && (size_t)index < layout->count ? &layout->stats[index] : NULL;
}

static bool is_valid(const struct stat_layout *layout, const struct stat_decl *decl)
{
    if (decl->width == 0 || decl->width > 64)
        return false;
    if (decl->kind == STAT_HIWMARK) {
        const struct stat_decl *watched = earlier(layout, decl->watches);
        if (!watched || (watched->kind != STAT_GAUGE && watched->kind != STAT_COUNTER))
            return false;
    }
    const struct stat_decl *total = earlier(layout, decl->shard_of);
    return decl->shard_of == STAT_NONE || (total && total->kind == decl->kind);
}

int stat_layout_add(struct stat_layout *layout, const struct stat_decl *decl)
{
    if (!is_valid(layout, decl))
        return -EINVAL;
    if (make_room(layout))
        return -ENOMEM;
    int32_t *slot = slot_for(layout, decl);
    if (*slot != STAT_NONE)
        return -EEXIST;

    char *name = strdup(decl->name);
    char *instance = decl->instance ? strdup(decl->instance) : NULL;
    if (!name || (decl->instance && !instance)) {
        free(name);
        free(instance);
        return -ENOMEM;
    }
    struct stat_decl *added = &layout->stats[layout->count];
    *added = *decl;
    added->name = name;
    added->instance = instance;
    added->id = identity_hash(decl);
    added->is_total = false;
    if (decl->shard_of != STAT_NONE)
        layout->stats[decl->shard_of].is_total = true;
    index_name(layout, layout->count);
    *slot = (int32_t)layout->count++;
    return *slot;
}

/* `suffix` points to the end of the name that `renamed` holds. */
static bool repeat_is_taken(const struct stat_layout *layout, const struct stat_decl *renamed,
                            char *suffix, size_t repeat)
{
    snprintf(suffix, REPEAT_SUFFIX_SIZE, "#%zu", repeat);
    return *slot_for(layout, renamed) != STAT_NONE;
}

int stat_layout_add_numbered(struct stat_layout *layout, const struct stat_decl *decl)
{
    int index = stat_layout_add(layout, decl);
    if (index != -EEXIST)
        return index;
    size_t length = strlen(decl->name);
    char *name = malloc(length + REPEAT_SUFFIX_SIZE);
    if (!name)
        return -ENOMEM;
    memcpy(name, decl->name, length + 1);
    struct stat_decl renamed = *decl;
    renamed.name = name;

    /* Numbers are given out in order, so the next is found by doubling and then halving. */
    size_t taken = 1;
    size_t vacant = 2;
    while (repeat_is_taken(layout, &renamed, name + length, vacant)) {
        taken = vacant;
        vacant *= 2;
    }
    while (vacant - taken > 1) {
        size_t middle = taken + (vacant - taken) / 2;
        if (repeat_is_taken(layout, &renamed, name + length, middle))
            taken = middle;
        else
            vacant = middle;
    }
    snprintf(name + length, REPEAT_SUFFIX_SIZE, "#%zu", vacant);
    index = stat_layout_add(layout, &renamed);
    free(name);
    return index;
}

static int32_t shifted(int32_t index, int by)
{
    return index == STAT_NONE ? STAT_NONE : index + by;
}

int stat_layout_nest(struct stat_layout *layout, const char *prefix,
                     const struct stat_layout *child)
{
    int first = (int)layout->count;
    for (size_t i = 0; i < child->count; i++) {
        struct stat_decl decl = child->stats[i];
        char *name;
        if (asprintf(&name, "%s.%s", prefix, decl.name) < 0)
            return -ENOMEM;
        decl.name = name;
        decl.shard_of = shifted(decl.shard_of, first);
        decl.watches = shifted(decl.watches, first);
        decl.packets = shifted(decl.packets, first);
        decl.part_of = shifted(decl.part_of, first);
        int index = stat_layout_add(layout, &decl);
        free(name);
        if (index < 0)
            return index;
    }
    return first;
}

int stat_layout_find(const struct stat_layout *layout, const struct stat_decl *like)
{
    if (!layout || layout->count == 0)
        return STAT_NONE;
    int32_t index = *slot_for(layout, like);
    return index != STAT_NONE && layout->stats[index].kind == like->kind ? index : STAT_NONE;
}

int stat_layout_find_name(const struct stat_layout *layout, const char *name)
{
    return layout->count ? *slot_for_name(layout, name) : STAT_NONE;
}

static bool same_decl(const struct stat_decl *a, const struct stat_decl *b)
{
    return same_identity(a, b) && a->kind == b->kind && a->unit == b->unit &&
           a->trouble == b->trouble && a->coverage == b->coverage && a->fcs == b->fcs &&
           a->width == b->width && a->clear_on_read == b->clear_on_read &&
           a->created_on_use == b->created_on_use && a->shard_of == b->shard_of &&
           a->watches == b->watches && a->packets == b->packets && a->part_of == b->part_of &&
           a->refresh_ms == b->refresh_ms && a->sign_extends == b->sign_extends &&
           a->no_value == b->no_value && a->zero_is_no_value == b->zero_is_no_value &&
           a->repeats_total == b->repeats_total && a->generation == b->generation &&
           same_text(a->meaning, b->meaning);
}

bool stat_layout_equal(const struct stat_layout *a, const struct stat_layout *b)
{
    if (!a || !b || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_decl(&a->stats[i], &b->stats[i]))
            return false;
    return true;
}

const char *stat_kind_name(enum stat_kind kind)
{
    static const char *const names[] = {
        [STAT_COUNTER] = "counter", [STAT_GAUGE] = "gauge", [STAT_HIWMARK] = "max",
        [STAT_MIN] = "min",         [STAT_MAX] = "max",     [STAT_HISTOGRAM] = "counter",
    };
    return names[kind];
}

const char *stat_unit_name(enum stat_unit unit)
{
    static const char *const names[] = {"count", "packets", "bytes", "events"};
    return names[unit];
}

const char *stat_dir_name(enum stat_dir dir)
{
    static const char *const names[] = {NULL, "rx", "tx"};
    return names[dir];
}

const char *stat_trouble_name(enum stat_trouble trouble)
{
    static const char *const names[] = {NULL, "drop", "error"};
    return names[trouble];
}
