#include "analysis/episodes/frame_signs.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/episodes/parameters.h"
#include "analysis/loss/rules/match.h"
#include "base/hash.h"
#include "frame/ip_balance.h"
#include "util/alloc.h"

enum { FEWEST_CLASSES = 64, MOST_CLASSES = 1 << 16 };

struct stat_class {
    uint64_t key; /* 0 for a free slot */
    uint8_t signs;
    int8_t weights[IP_BALANCE_COUNT];
};

static int is_among(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static struct stat_class classify(const struct monitor *monitor, const struct device_state *device,
                                  const struct source_track *track, size_t index)
{
    const struct stat_decl *decl = track_decl(track, index);
    if (decl->kind != STAT_COUNTER)
        return (struct stat_class){.signs = stat_is_parameter(track, decl) ? SIGN_OF_SETTING : 0};
    const struct baseline_view from = {.monitor = monitor};
    const struct row row = row_at(&from, device, track, index);
    enum loss_cause cause = loss_cause_of(&from, &row);
    bool is_loss = cause ? loss_causes[cause].intent != ONLY_A_WARNING : decl->trouble != 0;
    struct stat_class class = {.signs = is_loss ? SIGN_OF_LOSS : 0};
    for (size_t i = 0; track->traits->role == SOURCE_ROLE_PROTOCOLS && i < IP_BALANCE_COUNT; i++)
        class.weights[i] = (int8_t)(is_among(ip_balances[i].plus, decl->name) -
                                    is_among(ip_balances[i].minus, decl->name));
    return class;
}

static struct stat_class *slot_of(const struct frame_signs *signs, uint64_t key)
{
    size_t at = (size_t)(key >> 32) & (signs->class_capacity - 1);
    while (signs->classes[at].key && signs->classes[at].key != key)
        at = (at + 1) & (signs->class_capacity - 1);
    return &signs->classes[at];
}

/* At its largest it starts afresh, so that stats which come and go cannot fill it. */
static void make_room(struct frame_signs *signs)
{
    struct stat_class *old = signs->classes;
    size_t kept = signs->class_capacity < MOST_CLASSES ? signs->class_capacity : 0;
    signs->class_capacity = kept ? 2 * kept : FEWEST_CLASSES;
    signs->class_count = kept ? signs->class_count : 0;
    signs->classes = xcalloc(signs->class_capacity, sizeof *signs->classes);
    for (size_t i = 0; i < kept; i++)
        if (old[i].key)
            *slot_of(signs, old[i].key) = old[i];
    free(old);
}

static uint64_t add_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return hash;
}

static bool is_plain_traffic(const struct stat_decl *decl)
{
    return decl->kind == STAT_COUNTER && !decl->trouble &&
           (decl->unit == STAT_UNIT_BYTES || decl->coverage != STAT_COVERS_SOME);
}

/* Few stats change, so this is most of the work. Returns their count if there is no more. */
static size_t next_change(const struct stat_set *set, const struct stat_set *before, size_t at)
{
    for (size_t count = set->layout->count; at < count; at++) {
        const struct stat_value *value = stat_set_value(set, at);
        const struct stat_value *old = stat_set_value(before, at);
        if ((value->raw ^ old->raw) | (value->count ^ old->count) |
            ((value->flags ^ old->flags) & STAT_PRESENT))
            break;
    }
    return at;
}

static unsigned signs_of_stats(struct frame_signs *signs, const struct monitor *monitor,
                               const struct device_state *device, const struct source_track *track,
                               const struct stat_set *set)
{
    /* The rules go by these, so links of one driver share what is learnt. */
    uint64_t kind = add_text(add_text(add_text(0, track->block->source), device->details->driver),
                             device->device->kind);
    uint64_t balances[IP_BALANCE_COUNT] = {0};
    unsigned found = 0;
    const struct stat_set *before = track->block->set;
    for (size_t i = 0; (i = next_change(set, before, i)) < set->layout->count; i++) {
        const struct stat_value *value = stat_set_value(set, i);
        const struct stat_value *old = stat_set_value(before, i);
        bool came_or_went = (value->flags ^ old->flags) & STAT_PRESENT;
        const struct stat_decl *decl = &set->layout->stats[i];
        found |= came_or_went ? SIGN_OF_LOSS | SIGN_OF_SETTING : 0;
        signs->has_traffic |= decl->kind == STAT_COUNTER && track->block->scope != SCOPE_HOST;
        if (is_plain_traffic(decl) && track->traits->role != SOURCE_ROLE_PROTOCOLS)
            continue;
        if (2 * signs->class_count >= signs->class_capacity)
            make_room(signs);
        uint64_t key = hash_number(kind, decl->id) | 1;
        struct stat_class *class = slot_of(signs, key);
        if (!class->key) {
            *class = classify(monitor, device, track, i);
            class->key = key;
            signs->class_count++;
        }
        found |= class->signs;
        for (size_t at = 0; at < IP_BALANCE_COUNT; at++)
            balances[at] += (uint64_t) class->weights[at] * (value->count - old->count);
    }
    for (size_t at = 0; at < IP_BALANCE_COUNT; at++)
        found |= balances[at] ? SIGN_OF_LOSS : 0;
    return found;
}

static bool has_same_remarks(const struct source_block *a, const struct source_block *b)
{
    struct remarks_parts parts = remarks_parts(b->remarks);
    parts.message = a->remarks->message;
    return a->remarks == b->remarks || remarks_say(a->remarks, parts);
}

static unsigned signs_of_block(struct frame_signs *signs, const struct monitor *monitor,
                               const struct frame_entry *entry)
{
    const struct source_block *block = entry->block;
    const struct device_state *device = monitor_device_state(monitor, entry->device_id);
    const struct source_track *track = NULL;
    for (size_t i = 0; device && i < device->track_count; i++)
        if (device->tracks[i].source_order == block->source_order)
            track = &device->tracks[i];
    if (!track)
        return source_role_of(block->source) == SOURCE_ROLE_OWN_COST ? 0 : SIGN_OF_LOSS;
    if (track->traits->role == SOURCE_ROLE_INTERRUPTS)
        return 0;
    const struct source_block *old = track->block;
    unsigned found = has_same_remarks(block, old) ? 0 : SIGN_OF_LOSS | SIGN_OF_SETTING;
    if (block->set && old->set && block->set->layout == old->set->layout)
        return found | signs_of_stats(signs, monitor, device, track, block->set);
    return block->set || old->set ? SIGN_OF_LOSS | SIGN_OF_SETTING : found;
}

static void note(struct frame_signs *signs, uint32_t device_id, unsigned found)
{
    if (!found)
        return;
    signs->all |= found;
    if (!signs->count || signs->list[signs->count - 1].device_id != device_id)
        APPEND(signs->list, signs->count, signs->capacity)->device_id = device_id;
    signs->list[signs->count - 1].signs |= found;
}

void frame_signs_find(struct frame_signs *signs, const struct monitor *monitor,
                      const struct frame *frame, const struct frame *previous)
{
    signs->count = signs->all = 0;
    signs->has_traffic = false;
    for (size_t i = 0, at = 0; i < frame->entry_count; i++) {
        const struct frame_entry *entry = &frame->entries[i];
        while (at < previous->entry_count && !entry_repeats(entry, &previous->entries[at]) &&
               entry_key(&previous->entries[at]) < entry_key(entry))
            at++;
        if (at < previous->entry_count && entry_repeats(entry, &previous->entries[at]))
            at++;
        else
            note(signs, entry->device_id, signs_of_block(signs, monitor, entry));
    }
    for (size_t i = 0; frame->devices != previous->devices && i < frame->devices->count; i++) {
        const struct device *device = &frame->devices->devices[i];
        const struct device *was = device_list_find(previous->devices, device->id);
        note(signs, device->id, was && was->mtu != device->mtu ? SIGN_OF_SETTING : 0);
    }
}

void frame_signs_free(struct frame_signs *signs)
{
    free(signs->list);
    free(signs->classes);
}
