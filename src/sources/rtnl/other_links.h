/* Unwatched links that carry a watched link's packets: its ifb, or the members of its bond. */
#ifndef SOURCES_RTNL_OTHER_LINKS_H
#define SOURCES_RTNL_OTHER_LINKS_H

#include "sources/rtnl/tc_filters.h"

struct other_link {
    uint32_t device_id; /* of the first watched link whose packets it carries */
    int ifindex;
    char name[LINK_WORD_SIZE];
    enum stat_dir dir;
    bool is_carrying; /* otherwise it did until this round */
    bool is_listed;   /* in an earlier round */
    bool has_qdisc;   /* in this round */
};

/* All zeros is none. */
struct other_links {
    struct other_link *list;
    size_t count, capacity;
};

/* Once a round. True if there is one that was not there before. */
bool other_links_find(struct other_links *others, const struct device_list *devices,
                      const struct tc_filters *filters);
void other_links_list(struct other_links *others, const struct qdisc_table *table,
                      struct source_call *call, struct listing *listing);

#endif
