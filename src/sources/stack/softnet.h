/* What saved text shares with the `softnet` source. */
#ifndef SOURCES_STACK_SOFTNET_H
#define SOURCES_STACK_SOFTNET_H

#include "stats/layout.h"

enum { SOFTNET_CPU_FIELD = 12 };

/* Each column's total in turn, and its place in a row. False beyond the last. */
bool softnet_declare(size_t column, struct stat_decl *decl, size_t *field);

#endif
