#include "stats/slots.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int stat_slots_new(struct stat_slots **slots, size_t stat_count,
                   bool (*may_share)(size_t index, const void *context), const void *context)
{
    size_t sharers = 0;
    for (size_t i = 0; i < stat_count; i++)
        sharers += may_share(i, context);
    *slots = NULL;
    if (sharers < 2)
        return 0;
    size_t count = stat_count - sharers + 1;
    struct stat_slots *made = malloc(sizeof *made + (stat_count + count + 1) * sizeof(uint32_t));
    if (!made)
        return -ENOMEM;
    *made = (struct stat_slots){1, (uint32_t)stat_count, .shared = UINT32_MAX};
    uint32_t *first_stats = made->table + stat_count;
    for (uint32_t i = 0; i < stat_count; i++) {
        bool shares = may_share(i, context);
        if (shares && made->shared == UINT32_MAX)
            made->shared = made->count;
        made->table[i] = shares ? made->shared : made->count;
        if (made->table[i] == made->count)
            first_stats[made->count++] = i;
    }
    first_stats[made->count] = made->stat_count;
    *slots = made;
    return 0;
}

struct stat_slots *stat_slots_ref(struct stat_slots *slots)
{
    if (slots)
        atomic_fetch_add(&slots->references, 1);
    return slots;
}

void stat_slots_unref(struct stat_slots *slots)
{
    if (slots && atomic_fetch_sub(&slots->references, 1) == 1)
        free(slots);
}

struct stat_slots *stat_slots_covering(const struct stat_slots *held, struct stat_slots *wanted)
{
    if (!held || !wanted)
        return NULL;
    for (size_t i = 0; held != wanted && i < held->stat_count; i = stat_slots_next(held, i))
        if (!stat_slot_is_shared(held, i) && stat_slot_is_shared(wanted, i))
            return NULL;
    return wanted;
}

void *stat_slots_spread(const void *array, size_t size, size_t stat_count,
                        const struct stat_slots *from, const struct stat_slots *to)
{
    char *spread = calloc(stat_count ? stat_slots_count(to, stat_count) : 1, size);
    for (size_t i = 0; spread && i < stat_count; i = stat_slots_next(to, i))
        memcpy(spread + stat_slot(to, i) * size, (const char *)array + stat_slot(from, i) * size,
               size);
    return spread;
}
