/* When each driver refreshes its counters, and when it resets them. */
#ifndef NAMES_DRIVER_TIMING_H
#define NAMES_DRIVER_TIMING_H

#include <stdbool.h>
#include <stdint.h>

enum { RESETS_LINK_COUNTERS = 1 << 0, RESETS_OWN_COUNTERS = 1 << 1 };

struct driver_timing {
    const char *drivers; /* a pattern of text_matches(); NULL for a driver that is not listed */
    int16_t traffic_refresh_ms; /* of the link's packets and bytes, as in a declaration */
    int16_t lag_ms;             /* how far behind any of its counters may be */
    int16_t link_lag_ms;        /* the same for the link's, unless `ethtool -S` was just read */
    uint8_t when_reopened;      /* of RESETS_*: what a down and up, or a new ring size, does */
};

/* Never NULL. */
const struct driver_timing *driver_timing_of(const char *driver);

#endif
