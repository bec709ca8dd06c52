/* A collector is one source on one device: it carries readings through a meter into blocks. */
#ifndef SAMPLER_COLLECTOR_H
#define SAMPLER_COLLECTOR_H

#include "base/compiler.h"
#include "sampler/burst_watch.h"
#include "sampler/profile.h"

/* What is asked of a source in one round of readings. */
struct read_request {
    struct device_list *devices;
    int64_t interval;
    int64_t period; /* how often this source is read; 0 for once an interval */
    bool cut;       /* a mark or the end falls here */
    bool is_last;
    bool has_slept;      /* the source had nothing to watch at the start */
    bool follows_driver; /* `ethtool -S` has just been read */
    bool must_be_fresh;  /* counters that lag by more than `waited` are lower bounds */
    int64_t waited;
    bool is_untimed;
    bool finds_bursts;
    double burst_threshold;
    uint32_t stated_speed_mbit;
};

/* What the collectors that one thread reads in turn have in common. All zeros is the start. */
struct collector_reader {
    void *shared;                /* the source's */
    struct nicstat_shard *timer; /* or NULL */
    /* The latest, shared by any collector that comes to the same. */
    struct stat_layout *recent;
    struct source_remarks *recent_remarks;
    struct stat_reading *readings;
    size_t capacity;
    int64_t round_begun;     /* optional; it saves asking the time for each of many collectors */
    struct source_call call; /* of the collector that was read last */
    enum source_status status;
};

/* Where collectors leave what they have to tell. */
struct collector_changes {
    struct event_list *events;
    struct burst_queue *bursts; /* NULL unless a round finds them */
};

/* It is kept small, as there may be ten for each of a thousand links. */
struct collector {
    struct collector *next;
    const struct source *source;
    uint32_t device_id, source_order;

    /* Under the worker's lock. */
    struct stat_meter *meter;    /* NULL until there has been a reading */
    struct stat_layout *metered; /* the layout that the meter was given last */
    struct burst_watch *burst_watch;
    struct source_block *block; /* published last */
    struct source_block *spare; /* published before, and filled again once nobody holds it */
    struct read_window window;
    int64_t answered_at;
    struct source_remarks *remarks;     /* NULL until it has been read or published */
    const struct driver_timing *timing; /* NULL unless it reads a NIC through its driver */
    struct item_list *items;            /* since the previous block; or NULL */
    uint32_t restarts;
    uint8_t state, published_state; /* enum source_state */
    bool answered;                  /* since the previous block */
    bool has_changes;               /* of state or remarks, since then */
    bool block_is_still;            /* it tells of no change, and may be published again */
    bool has_repeated, gone, has_ended, in_software, ever_published;

    /* For the reading thread alone: what the source keeps from one reading to the next. */
    bool restarted, may_be_short;
    bool needs_clock;      /* its last reading had values, and the source did not time it */
    bool starts_at_zero;   /* its namespace came to be while we watched */
    uint8_t counter_reset; /* enum counter_reset */
    struct stat_layout *layout;
    uint64_t layout_hash;
    uint64_t call_state[];
};

/* `device` is NULL for the namespace or the host. */
struct collector *collector_new(const struct source *source, uint32_t source_order,
                                const struct device *device);
void collector_free(struct collector *collector);
void collector_reader_free(struct collector_reader *reader);

/* Collectors are read once a second, from cold caches. This follows it for the one before. */
static inline void collector_prefetch(const struct collector *collector)
{
    if (!collector)
        return;
    for (size_t at = 0; collector->next && at <= sizeof *collector; at += CACHE_LINE)
        __builtin_prefetch((const char *)collector->next + at);
    stat_meter_prefetch(collector->meter);
}

/* Calls the source, which may block, so no lock may be held. */
void collector_read(struct collector *collector, struct collector_reader *reader,
                    const struct device *device);
/* Takes in what collector_read() has just got. */
void collector_absorb(struct collector *collector, struct collector_reader *reader,
                      const struct read_request *round, struct collector_changes changes);
/* How far behind its counters may be in such a round. */
int64_t collector_lag(const struct collector *collector, const struct read_request *round);
/* Lets its last reading stand for this interval. */
void collector_hold(struct collector *collector);
/* Ends the collector's interval. `caveat`, if not empty, goes before the source's message. */
struct frame_entry collector_publish(struct collector *collector, const struct device *device,
                                     const char *caveat, struct event_list *events);
/*
 * The same for one of many devices. Those that have no stats, and for the same reason, share a
 * block. `*recent` holds the latest such block, or is NULL.
 */
struct frame_entry collector_publish_shared(struct collector *collector,
                                            const struct device *device, const char *caveat,
                                            struct event_list *events,
                                            struct source_block **recent);
/* The same, with a block that is in no other frame, so that the caller may still alter it. */
struct frame_entry collector_publish_own(struct collector *collector, const struct device *device,
                                         const char *caveat, struct event_list *events);

#endif
