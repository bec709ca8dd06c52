/*
 * What the monitor knows of one device, of another namespace, or with the id NO_DEVICE of the
 * program's own namespace and the host.
 */
#ifndef MONITOR_DEVICE_STATE_H
#define MONITOR_DEVICE_STATE_H

#include "monitor/source_track.h"
#include "util/buffer.h"

/* Which removed devices are kept longest. */
enum device_worth { COUNTED_NOTHING, COUNTED_TRAFFIC, COUNTED_TROUBLE };

struct device_state {
    /* Rises whenever anything here changes but the times of its readings and its idle samples. */
    uint64_t revision;
    uint64_t summed_revision;    /* at which `sums` was measured */
    struct source_track *tracks; /* in the order of the sources */
    size_t track_count;
    bool removed, has_sums;
    uint32_t id;                          /* as in `device`, which need not be touched to find it */
    const struct device *device;          /* in the monitor's list, or else `kept` */
    struct device *kept;                  /* a copy of one that is in no list; or NULL */
    const struct device_details *details; /* all zeros until its driver has told them */
    struct source_remarks *details_owner; /* or NULL */
    char netns[DEVICE_NAME_SIZE];         /* that it is or is in; empty for the program's own */
    /* "eth0" or "blue/eth0"; once a removed device's name is taken again, with its ifindex. */
    char label[DEVICE_NAME_SIZE + 40];
    int64_t appeared_at, removed_at;
    enum device_worth worth; /* once it is removed */
    /* As it last was, which outlasts the link. It keeps a master that it has left. */
    struct link_topology topology;
    bool has_left_master;
    int64_t joined_master_at;
    uint32_t carrier_losses_at[MAX_MARKS];
    struct source_track sums; /* see sum_rows.h; its block is NULL while there are none */
};

void device_state_clear(struct device_state *device_state);
/* Those of the sources, then that of the sums if there is one, then NULL. */
struct source_track *device_state_any_track(struct device_state *device_state, size_t at);
/* These give NULL if there is none. Only what names its sources, as loss rules do, needs the
 * second. */
const struct source_track *device_state_role_track(const struct device_state *device_state,
                                                   enum source_role role);
const struct source_track *device_state_track(const struct device_state *device_state,
                                              const char *source);

/* Its label; NULL for any namespace and the host. The second leaves out the namespace's name. */
const char *device_state_name(const struct device_state *device_state);
const char *device_state_bare_name(const struct device_state *device_state);
/* Its label, where text has one column for both; NULL for the program's namespace and the host. */
const char *device_state_place(const struct device_state *device_state);
/* NULL for the program's own. */
const char *device_state_netns(const struct device_state *device_state);
bool device_state_is_live_device(const struct device_state *device_state);
bool device_state_has_stats(const struct device_state *device_state);
bool device_state_has_several_queues(const struct device_state *device_state);
/* Appends the names of the sources that it lacks. False if there are none. */
bool device_state_append_unsupported(struct buffer *out, const struct device_state *device_state);
/* Gives the property at `*at`, which starts at 0, and moves on. False after the last. */
bool device_state_next_property(const struct device_state *device_state, size_t *at,
                                const char **key, const char **value);
/* NULL if it has none with this key. */
const char *device_state_property(const struct device_state *device_state, const char *key);
/* Its driver, or failing that its kind of link; may be empty. */
const char *device_state_driver(const struct device_state *device_state);

#endif
