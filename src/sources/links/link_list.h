/* The kernel's two ways of describing links, both turned into reports for the link table. */
#ifndef SOURCES_LINKS_LINK_LIST_H
#define SOURCES_LINKS_LINK_LIST_H

#include <linux/netlink.h>

#include "sources/links/link_table.h"
#include "util/buffer.h"

/* Applies RTM_NEWLINK or RTM_DELLINK; anything else is ignored. */
void link_list_apply_message(struct link_table *table, struct nlmsghdr *message);
/* A whole listing from /proc/net/dev and ioctls, for where netlink is denied. 0 or -errno. */
int link_list_from_proc(struct link_table *table, const char *proc_root);
/* Appends every name and altname that there is now, each terminated. */
void link_list_names(struct buffer *names);

#endif
