/* What a driver's counters mean, and whether to worry about them. */
#ifndef NAMES_MEANINGS_H
#define NAMES_MEANINGS_H

#include <stddef.h>
#include <stdint.h>

/* The patterns are text_matches()'s. `names` has % for every number, never a digit. */
struct meaning {
    const char *drivers, *names, *text;
};

struct meaning_table {
    const struct meaning *entries;
    size_t count;
};

extern const struct meaning_table meanings_bnxt, meanings_common, meanings_intel, meanings_mlx5,
    meanings_sfc, meanings_virtual;

/* In the order searched, and ending with NULL. The first entry that matches wins. */
extern const struct meaning_table *const meaning_tables[];

enum { MAX_DRIVER_MEANINGS = 256, REMEMBERED_MEANINGS = 512 };

/* The entries that apply to one driver. */
struct meanings {
    const struct meaning *entries[MAX_DRIVER_MEANINGS];
    size_t count;
    /* Each queue repeats the same names but for a number, so they are searched for only once. */
    struct remembered_meaning {
        uint64_t shape;
        const char *text;
    } remembered[REMEMBERED_MEANINGS];
};

/* An unknown or empty driver has none. */
void meanings_select(struct meanings *meanings, const char *driver);
/* Static text, or NULL. */
const char *meanings_find(struct meanings *meanings, const char *name);

#endif
