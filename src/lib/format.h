/* The published file, for its writer and its reader. See docs/reference/counter-block.md. */
#ifndef LIB_FORMAT_H
#define LIB_FORMAT_H

#include <stdint.h>

/* Offsets in the header of any counter block. */
enum {
    BLOCK_ENDIAN = 0,
    BLOCK_VALUE_SIZE = 1,
    BLOCK_NAME_SIZE = 2,
    BLOCK_SLOTS = 4,
    BLOCK_HEADER_SIZE = 8,
};

#define TRAILER_MAGIC_TEXT "\x89NICSTAT"

/* The 64-bit words that follow the last value. */
enum trailer_word {
    TRAILER_MAGIC,
    TRAILER_VERSION,
    TRAILER_SIZE, /* in bytes; the records follow */
    TRAILER_GENERATION,
    TRAILER_RECORDS_SIZE,
    TRAILER_WRITER,
    TRAILER_PID,
    TRAILER_STARTED,
    TRAILER_CLOSED,
    TRAILER_WORDS,
};

enum { FORMAT_VERSION = 1, FORMAT_LONGEST_PATH = 63, FORMAT_MOST_RECORD_BYTES = 64 << 20 };

/* Followed by that many 64-bit numbers, then terminated strings, then zeros up to `size`. */
struct record_head {
    uint16_t type, numbers;
    uint32_t size;
};

/* All but the first belong to the object before them. */
enum shm_record_type {
    RECORD_OBJECT = 1, /* serial, parent's serial or 0; name, category */
    RECORD_PROPERTY,   /* key, value */
    RECORD_STAT,       /* enum stat_field; name */
    RECORD_SHARED,     /* first slot */
    RECORD_SHARD,      /* first slot */
    RECORD_SPAN,       /* path */
    RECORD_TIMER,      /* first slot of one shard's values for the span before it */
};

enum stat_field {
    FIELD_KIND,
    FIELD_LABELS,
    FIELD_QUEUE, /* plus 1, or 0 */
    FIELD_LOW,
    FIELD_HIGH,
    FIELD_GAUGE, /* of a hi-wmark: the id that it watches, and its own slot */
    FIELD_SLOT,
    STAT_FIELDS,
};

enum timer_value { TIMER_COUNT, TIMER_NS, TIMER_MAX_NS, TIMER_VALUES };

/* What a min, and a max or a hi-wmark, hold until they have a value. */
#define NO_MIN ((uint64_t)INT64_MAX)
#define NO_MAX ((uint64_t)INT64_MIN)

#endif
