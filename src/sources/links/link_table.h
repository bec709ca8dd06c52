/* Keeps track of which interfaces exist and which are watched, and turns changes into events. */
#ifndef SOURCES_LINKS_LINK_TABLE_H
#define SOURCES_LINKS_LINK_TABLE_H

#include "frame/event.h"

/* Interface names, altnames or globs; none means every interface. Borrowed. */
struct targets {
    char *const *patterns;
    size_t count;
    bool knows_peers;      /* other namespaces are watched too, which tells whose end a veth is */
    bool may_be_elsewhere; /* so it is no error if this namespace has none of them */
};

/* What the kernel says about one link. */
struct link_report {
    struct device device; /* without what the table keeps, such as its id and speed */
    const char *altnames; /* each terminated, and then an empty one; or NULL */
    int master, link;     /* as IFLA_MASTER and IFLA_LINK, if in this namespace; or 0 */
    uint32_t carrier_changes;
    const char *qdisc; /* the kind of its root qdisc, or NULL */
    bool polled;       /* not a sign that anything has changed */
    bool unused;       /* it has counted nothing yet */
};

/* The other end of a veth that leads into another namespace. */
struct far_peer {
    int ifindex, far_ifindex, nsid;
    char netns[DEVICE_NAME_SIZE], name[LINK_WORD_SIZE]; /* empty until they are found */
};

struct link_table;

struct link_table *link_table_new(struct targets targets);
/*
 * Makes it one of several, which draw their ids from `last_id`. In a namespace that `is_new`, the
 * virtual links of the first listing count from zero.
 */
void link_table_join(struct link_table *table, uint32_t *last_id, bool is_new);
void link_table_free(struct link_table *table);

void link_table_update(struct link_table *table, const struct link_report *report);
/* `last` has the counters that it left with, or is NULL. One that `has_moved` lives elsewhere. */
void link_table_remove(struct link_table *table, int ifindex, const struct removed_link *last,
                       bool has_moved);
/* Removed links are in each snapshot until this is called after one. */
void link_table_forget_removed(struct link_table *table);
void link_table_set_filtering(struct link_table *table, int ifindex, bool filters_frames);
/*
 * Gives, for the caller to free, the peers of watched links that have changed lately. Each is given
 * a few times, as a container gets its name and its link's a moment after the pair is made.
 */
struct far_peer *link_table_take_far_peers(struct link_table *table, size_t *count);
bool link_table_has_peers_to_find(const struct link_table *table);
void link_table_set_peer(struct link_table *table, const struct far_peer *peer);
void link_table_set_speed(struct link_table *table, const struct device *device, uint32_t mbit);

/* Links not updated between these two calls are removed, but only if the listing was complete. */
void link_table_begin_listing(struct link_table *table);
void link_table_end_listing(struct link_table *table, bool complete);

/*
 * Fails, listing the interfaces that exist, if a target matches none. With `globs_may_wait`, a glob
 * is excused, as its interfaces may yet be created.
 */
int link_table_check_targets(const struct link_table *table, bool globs_may_wait,
                             struct error *error);

/* Returns a reference to the watched devices, and moves the new events to `events`. */
struct device_list *link_table_snapshot(struct link_table *table, struct event_list *events);

#endif
