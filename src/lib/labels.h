/* Between the public kinds and labels, which the file also holds, and those of the stat model. */
#ifndef LIB_LABELS_H
#define LIB_LABELS_H

#include "lib/format.h"
#include "lib/nicstat.h"
#include "stats/layout.h"

enum nicstat_kind kind_to_public(enum stat_kind kind);
/* What the file holds for a kind. */
uint8_t kind_number(enum nicstat_kind kind);
/* From its kind_number(). False if there is no such kind. */
bool kind_from_public(uint64_t number, enum stat_kind *kind);
/* Whether a stat of this kind that holds `raw` has had no value yet. */
bool kind_is_unset(enum stat_kind kind, uint64_t raw);
uint64_t kind_first_value(enum stat_kind kind);

bool labels_are_valid(unsigned labels);
/* Overrides what the labels speak of, and leaves the rest. */
void labels_apply(uint64_t labels, struct stat_decl *decl);

/* One of the three stats of a span, with no instance yet. */
struct stat_decl timer_declare(enum timer_value which);

#endif
