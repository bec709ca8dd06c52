/* Reads what a counter's name says that it counts: kind, trouble, unit and coverage. */
#ifndef NAMES_NAME_MEANING_H
#define NAMES_NAME_MEANING_H

#include "names/name_tokens.h"
#include "stats/layout.h"

/* The labels must be set, and their numbers marked as used. */
void name_meaning(const struct tokens *tokens, struct stat_decl *decl);

#endif
