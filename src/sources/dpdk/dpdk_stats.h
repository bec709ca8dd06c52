/* Makes one list of stats from a DPDK port's replies to /ethdev/stats and /ethdev/xstats. */
#ifndef SOURCES_DPDK_DPDK_STATS_H
#define SOURCES_DPDK_DPDK_STATS_H

#include "sources/dpdk/dpdk_past_cut.h"

enum { DPDK_BASICS = 8, DPDK_NAME_SIZE = 128 };

#define DPDK_QUEUES_UNKNOWN UINT32_MAX

struct dpdk_basics {
    uint64_t values[DPDK_BASICS];
};

struct dpdk_stat {
    char name[DPDK_NAME_SIZE];
    enum { DPDK_BASIC, DPDK_OF_QUEUE, DPDK_REPEAT, DPDK_OF_DRIVER } role;
    size_t field; /* which basic stat it is or repeats, or which of a queue's */
    int32_t queue;
    struct stat_reading reading;
    bool began_at_zero; /* DPDK listed it only once it had counted */
};

/* A port's latest reading. All zeros is none. */
struct dpdk_stats {
    struct dpdk_stat *list;
    size_t count, capacity;
    uint64_t layout_hash; /* changes when the declarations would */
    struct read_window window;
    struct dpdk_basics basics;
    unsigned proven; /* a bit for each kind of counter that the driver has been seen to keep */
    unsigned filled; /* a bit for each of the queues' arrays that has held a count */
    struct dpdk_past_cut past_cut;
    struct buffer caveats;
};

struct field;

/* DPDK_BASICS of them, for saved text. */
const struct field *dpdk_basic_fields(void);

/* False if the reply to /ethdev/stats lacks any. */
bool dpdk_basics_read(struct dpdk_basics *basics, const struct json_object *reply);
bool dpdk_basics_fell(const struct dpdk_basics *before, const struct dpdk_basics *after);
bool dpdk_basics_are_zero(const struct dpdk_basics *basics);

/* `basic` must have passed dpdk_basics_read(); `extended` may have no value. */
void dpdk_stats_take(struct dpdk_stats *stats, const struct dpdk_reply *basic,
                     const struct dpdk_reply *extended, uint32_t rx_queues, uint32_t tx_queues);
/* Adds a caveat to the latest reading. */
void dpdk_stats_warn(struct dpdk_stats *stats, const char *format, ...) PRINTF_LIKE(2);
/* Makes all of the latest reading absent. */
void dpdk_stats_disbelieve(struct dpdk_stats *stats, const char *why);
void dpdk_stats_declare(const struct dpdk_stats *stats, struct stat_layout *layout);
void dpdk_stats_free(struct dpdk_stats *stats);

#endif
