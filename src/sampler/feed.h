/* A feed is one source on one device: it carries readings through a meter into blocks. */
#ifndef SAMPLER_FEED_H
#define SAMPLER_FEED_H

#include "sources/source.h"

/* What is asked of every source in one round of readings. */
struct round {
    struct device_list *devices;
    int64_t interval;
    bool cut; /* a mark or the end falls here */
    bool is_untimed;
};

struct feed {
    struct feed *next;
    const struct source *source;
    uint32_t device_id;

    /* For the reading thread alone. */
    struct probe probe;
    struct stat_layout *layout;
    struct stat_reading *readings;
    enum source_status status;
    uint32_t restarts;

    /* Under the worker's lock. */
    struct stat_meter *meter;
    struct stat_layout *metered; /* the layout that the meter was given last */
    struct device_details details;
    bool has_details;
    struct buffer properties;
    bool answered; /* since the previous block */
    bool gone;
    bool ever_published;
    enum source_state state, published_state;
    char message[SOURCE_MESSAGE_SIZE];
    struct read_window window;
    int64_t answered_at;
};

struct feed *feed_new(const struct source *source, uint32_t device_id);
void feed_free(struct feed *feed);

/*
 * Calls the source, which may block, so no lock may be held. If it describes the same stats as
 * `*recent`, that layout is shared; otherwise it becomes `*recent`.
 */
void feed_read(struct feed *feed, void *shared, const struct device *device,
               struct stat_layout **recent);
/* Takes in what feed_read() got. */
void feed_absorb(struct feed *feed, const struct round *round, struct event_list *events);
/* Ends the feed's interval. */
struct frame_entry feed_publish(struct feed *feed, const struct device *device,
                                struct event_list *events);

#endif
