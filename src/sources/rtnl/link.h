/* What saved text shares with the `link` source. */
#ifndef SOURCES_RTNL_LINK_H
#define SOURCES_RTNL_LINK_H

#include "stats/layout.h"

/* Each counter in turn, with no reference to another. False beyond the last. */
bool link_declare(size_t field, struct stat_decl *decl);
/* Its column of /proc/net/dev, or -1. */
int link_proc_column(size_t field);

#endif
