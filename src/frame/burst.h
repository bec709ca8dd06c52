/* A short stretch of traffic far above its recent level, or above the user's threshold. */
#ifndef FRAME_BURST_H
#define FRAME_BURST_H

#include "frame/device.h"
#include "stats/layout.h"

enum burst_flag {
    BURST_HAS_BYTES = 1 << 0,
    BURST_HAS_DROPS = 1 << 1,
    BURST_DROPS_MAY_LAG = 1 << 2, /* so they are a lower bound */
};

struct burst {
    uint32_t device_id;
    char device[DEVICE_NAME_SIZE];
    enum stat_dir dir;
    int32_t queue;      /* STAT_NONE for the whole device */
    int64_t time, wall; /* when it began */
    int64_t duration;
    uint64_t packets, bytes, drops;
    double peak; /* packets a second */
    uint32_t flags;
};

#endif
