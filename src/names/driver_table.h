/* What drivers' counter names cannot tell. docs/internals/extending.md shows how to add a line. */
#ifndef NAMES_DRIVER_TABLE_H
#define NAMES_DRIVER_TABLE_H

#include <stddef.h>
#include <stdint.h>

enum { MAX_DRIVER_FACTS = 512 };

enum fact_flag {
    IS_RX = 1 << 0,
    IS_TX = 1 << 1,
    NO_DIR = 1 << 2,
    NO_QUEUE = 1 << 3,
    COUNTER = 1 << 4,
    GAUGE = 1 << 5,
    PACKETS = 1 << 6,
    BYTES = 1 << 7,
    OTHER_UNIT = 1 << 8,
    DROP = 1 << 9,
    ERROR = 1 << 10,
    HARMLESS = 1 << 11,
    COVERS_ALL = 1 << 12,
    COVERS_SOME = 1 << 13,
    WITH_FCS = 1 << 14,
    WITHOUT_FCS = 1 << 15,
    SIGNED = 1 << 16, /* within its width */
    NONE_IF_ZERO = 1 << 17,
};

/* The patterns are those of text_matches(). */
struct driver_fact {
    const char *drivers, *names;
    uint32_t is; /* of enum fact_flag */
    uint8_t width;
    int16_t refresh_ms; /* of the traffic counters among them, as in a declaration */
    uint64_t no_value;
    /* The counter of the same queue, or else of the device, that includes these. */
    const char *part_of;
};

/* Where two lines say the same thing of a counter, the later one wins. */
extern const struct driver_fact driver_table[];
extern const size_t driver_table_size;

#endif
