#include "names/meanings.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "util/text.h"

const struct meaning_table *const meaning_tables[] = {
    &meanings_bnxt,    &meanings_intel,  &meanings_mlx5, &meanings_sfc,
    &meanings_virtual, &meanings_common, NULL,
};

void meanings_select(struct meanings *meanings, const char *driver)
{
    memset(meanings, 0, sizeof *meanings);
    for (const struct meaning_table *const *table = meaning_tables; *table; table++) {
        for (size_t i = 0; i < (*table)->count; i++) {
            if (!text_matches((*table)->entries[i].drivers, driver))
                continue;
            assert(meanings->count < MAX_DRIVER_MEANINGS);
            meanings->entries[meanings->count++] = &(*table)->entries[i];
        }
    }
}

/* The same for names that differ only in their digits, which no pattern tells apart. */
static uint64_t shape_of(const char *name)
{
    uint64_t hash = HASH_START;
    for (; *name; name++)
        hash = hash_bytes(hash, *name >= '0' && *name <= '9' ? "0" : name, 1);
    return hash;
}

static const char *search(const struct meanings *meanings, const char *name)
{
    for (size_t i = 0; i < meanings->count; i++)
        if (text_matches(meanings->entries[i]->names, name))
            return meanings->entries[i]->text;
    return NULL;
}

const char *meanings_find(struct meanings *meanings, const char *name)
{
    uint64_t shape = shape_of(name);
    struct remembered_meaning *slot = &meanings->remembered[shape % REMEMBERED_MEANINGS];
    if (slot->shape != shape)
        *slot = (struct remembered_meaning){shape, search(meanings, name)};
    return slot->text;
}
