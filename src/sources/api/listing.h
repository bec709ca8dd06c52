/*
 * For sources whose stats come and go. Their list() hook names each stat with its value, and that
 * one walk serves to declare them, to read them and to notice a change of layout. It may be called
 * several times in a round, and must list the same each time.
 */
#ifndef SOURCES_API_LISTING_H
#define SOURCES_API_LISTING_H

#include "sources/api/source.h"

/* The describe() and sample() hooks of such a source. */
enum source_status listing_describe(struct source_call *call, struct stat_layout *layout);
enum source_status listing_sample(struct source_call *call, struct stat_reading *readings,
                                  size_t count);

/* Returns the stat's index. A total's value is ignored once it has shards. */
int32_t listing_add(struct listing *listing, const struct stat_decl *decl, uint64_t value);
/* This stat as it was last described; NULL if it is new, and whenever only values are wanted. */
const struct stat_decl *listing_previous(const struct listing *listing,
                                         const struct stat_decl *decl);

enum { MAX_FIELDS = 36 };

/* Some numbers from the kernel, usually by attribute type. */
struct numbers {
    uint64_t present; /* a bit for each */
    uint64_t values[MAX_FIELDS];
};

void numbers_set(struct numbers *numbers, size_t at, uint64_t value);
bool numbers_has(const struct numbers *numbers, size_t at);

/* What the number at the same place means. Those without a name are not listed. */
struct field {
    const char *name;
    enum stat_dir dir;
    enum stat_unit unit;
    enum stat_trouble trouble;
    enum stat_kind kind;
    enum stat_coverage coverage;
    enum stat_fcs fcs;
    uint8_t width;            /* 0 for 64 */
    uint8_t packets, part_of; /* FIELD() of an earlier one, or 0 */
    const char *meaning;
};

#define FIELD(at) ((at) + 1)

/* The stat that each field became, or STAT_NONE. */
struct field_stats {
    int32_t of[MAX_FIELDS];
};

struct field_stats field_stats_none(void);
/* Declares fields[at], with its references to the related fields that `listed` holds. */
struct stat_decl field_declare(const struct field *fields, size_t at,
                               const struct field_stats *listed);

#endif
