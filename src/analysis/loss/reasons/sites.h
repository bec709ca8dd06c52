/* The stats of the `reasons` source, each of which is one reason at one site. */
#ifndef ANALYSIS_LOSS_REASONS_SITES_H
#define ANALYSIS_LOSS_REASONS_SITES_H

#include "query/row.h"

/* Its decl is NULL unless the run has that source. */
struct row reasons_row(const struct baseline_view *from, const char *name);
/* Whether the kernel has told of every drop since the baseline, but for those it says it missed. */
bool reasons_cover(const struct baseline_view *from);

struct site {
    char function[ITEM_TEXT_SIZE], traffic[ITEM_TEXT_SIZE];
    char device[ITEM_TEXT_SIZE]; /* may be empty */
};

/* False for a stat that counts no buffers at a site. */
bool site_of(const struct stat_decl *decl, struct site *site);

#endif
