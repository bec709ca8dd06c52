/* The links and sources of one other namespace. They are read by a thread that has entered it. */
#ifndef SAMPLER_NETNS_READER_H
#define SAMPLER_NETNS_READER_H

#include <pthread.h>

#include "sampler/config.h"
#include "sampler/worker.h"
#include "sources/kernel/netlink.h"
#include "sources/netns/netns_scan.h"
#include "util/format.h"

/* What the readers of all namespaces have in common. */
struct netns_common {
    const struct source **sources; /* the last is NULL, under the lock, until one is added */
    size_t source_count;
    struct collector_reader *readers; /* one for each, so that namespaces share their layouts */
    struct targets targets;
    bool watches_links;
    uint32_t last_id;

    pthread_mutex_t lock; /* never held while a source is called */
    struct event_list events;
    uint64_t version; /* rises whenever the list of all devices would differ */
};

struct netns_source {
    void *shared; /* NULL while it is closed */
    int64_t read_at;
    struct collector *collectors; /* in order of device id */
    uint32_t last_device_id;
};

/* Where links of one namespace have their other ends. */
struct far_netns {
    int nsid;
    bool is_found;
    uint32_t netns_id; /* once it is found; until then, the last that was tried */
};

struct netns_reader {
    /* Under the lock. */
    struct device self;
    struct device_list *links; /* as its own sources see them */
    struct far_netns *far;
    size_t far_count, far_capacity;
    bool is_published; /* since `links` was listed, or since it ended */
    struct netns_source *sources;

    int descriptor; /* -1 if it cannot be entered */
    struct short_text proc;
    struct netlink requests, notifications;
    struct link_table *table;
    uint64_t signs, last_signs; /* hashes of its link, qdisc and snmp readings */
    bool has_read_stack, needs_listing, far_is_stale;
};

/*
 * Takes over the descriptor. Without one, it reads what /proc tells anyone of the process `pid`, if
 * that is not 0. A namespace that `is_new` counts from zero.
 */
struct netns_reader *netns_reader_new(struct netns_common *common, int descriptor, int pid,
                                      bool is_new);
/* These two leave the calling thread in the namespace. The first needs no lock. */
void netns_reader_list_links(struct netns_reader *netns, struct netns_common *common);
void netns_reader_read(struct netns_reader *netns, struct netns_common *common,
                       const struct read_request *round);
/* Lets go of all that holds the namespace. What was read can still be published. */
void netns_reader_close(struct netns_reader *netns, const struct netns_common *common);
void netns_reader_free(struct netns_reader *netns, const struct netns_common *common);

/* Appends its entries, in no order. It needs the lock. */
void netns_reader_publish(struct netns_reader *netns, struct netns_common *common,
                          struct worker_result *result);

#endif
