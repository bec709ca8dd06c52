/* The monitor consumes frames, and holds all that reports and panes show. */
#ifndef MONITOR_MONITOR_H
#define MONITOR_MONITOR_H

#include "monitor/bursts.h"
#include "monitor/device_state.h"

/* The mark that `r` and SIGUSR1 move. */
#define RESET_MARK "reset"
/* The mark at which every counter stood at zero. */
#define BOOT_MARK "boot"

enum { MAX_REMOVED_DEVICES = 256, NO_MARK = -1 };

enum { MAX_FORGOTTEN_COUNTS = 64, MAX_FORGOTTEN_CAUSES = 160 };

/* What the removed devices that are no longer kept had lost since a mark, by kind. */
struct forgotten_losses {
    uint64_t counts[MAX_FORGOTTEN_COUNTS];
    uint64_t of_namespaces[MAX_FORGOTTEN_CAUSES]; /* by cause, as each is forgotten whole */
    uint32_t devices;                             /* those that had counted anything */
    uint32_t short_devices; /* those that may have lost more than they counted */
    bool has_foreign_links; /* some of `counts` is of a link that left a live namespace elsewhere */
};

struct mark {
    char name[MARK_NAME_SIZE];
    int64_t time;
    bool is_untimed;
    struct forgotten_losses forgotten;
    uint64_t gap_events_before;
};

struct monitor;

struct monitor_config {
    bool keeps_history;
    uint32_t speed_mbit; /* overrides every link's speed, unless 0 */
    /* Required if it ever keeps history. Gives a new block, or NULL for a device with no sums. */
    struct source_block *(*measure_sums)(const struct monitor *, const struct device_state *);
    /* Adds what a device, or a namespace with its links, has lost since the mark. May be NULL. */
    void (*keep_losses)(struct forgotten_losses *, const struct monitor *, size_t mark,
                        const struct device_state *);
    const char *entered_path; /* borrowed from the run's origin; may be NULL */
};

struct monitor {
    struct monitor_config config;
    int64_t time, wall, interval; /* of the latest frame */
    bool is_untimed;
    uint64_t ticks_taken;
    struct sampling sampling;

    struct device_list *devices;        /* of the latest frame */
    struct device_state *device_states; /* in order of id */
    size_t device_state_count, device_state_capacity;
    bool has_namespaces; /* others than the program's own have been listed */

    struct mark marks[MAX_MARKS]; /* the first is the start, or what --since names */
    size_t mark_count, newest_mark;
    uint64_t marks_made;

    struct device_state own_cost; /* it has a track once there has been a profile */
    struct burst_list bursts;
    struct history_clock clock;
    struct event_list events; /* for the owner to fill */
    uint64_t gap_events;      /* how many events have said that counts may be missing */
    struct event last_gap_event;
};

struct monitor *monitor_new(struct monitor_config config);
/* A still copy, to be read and freed. */
struct monitor *monitor_clone(const struct monitor *monitor);
void monitor_free(struct monitor *monitor);

/* Adds its own events to the frame's. */
void monitor_consume(struct monitor *monitor, struct frame *frame);
/* Sets a baseline at the frame consumed last, which must be one that a mark has closed. */
void monitor_mark(struct monitor *monitor, const char *name, struct event_list *events);
/* Adds BOOT_MARK. The one frame consumed so far must have counted its devices from zero. */
void monitor_mark_boot(struct monitor *monitor);

/* Graphs and sums can rest while frames are passed over. Graphs then begin at the latest frame. */
void monitor_keep_history(struct monitor *monitor, bool keeps);

/* The mark's index, or NO_MARK. */
int monitor_find_mark(const struct monitor *monitor, const char *name);
bool monitor_has_room_for_mark(const struct monitor *monitor, const char *name);
/* NAN if unknown. */
double monitor_elapsed(const struct monitor *monitor, size_t mark);

/* These give NULL if there is none. Names find only devices that still exist. */
const struct device_state *monitor_device_state(const struct monitor *monitor, uint32_t id);
/* `netns` is empty for the program's own. The second takes a label. */
const struct device_state *monitor_link_named(const struct monitor *monitor, const char *netns,
                                              const char *name);
const struct device_state *monitor_device_state_named(const struct monitor *monitor,
                                                      const char *name);
/* The link that best stands for a namespace, even if it was removed; or NULL. */
const struct device_state *monitor_main_link(const struct monitor *monitor, uint32_t netns_id);

#endif
