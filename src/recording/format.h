/* The fixed numbers and the limits of a recording. See docs/reference/recording-format.md. */
#ifndef RECORDING_FORMAT_H
#define RECORDING_FORMAT_H

#include "frame/frame.h"
#include "util/clock.h"

enum record_type {
    RECORD_SEGMENT = 1,
    RECORD_FRAME = 2,
    RECORD_SEEK_SUMMARY = 3,
    RECORD_LONG_SEEK_SUMMARY = 4,
    RECORD_END = 5
};

enum body_section {
    BODY_HEAD = 1,
    BODY_DEVICES = 2,
    BODY_LAYOUT = 3,
    BODY_KEYS = 4,
    BODY_ENTRIES = 5,
    BODY_NUMBERS = 6,
    BODY_EVENT = 7,
    BODY_BURST = 8,
};

enum entry_tag {
    ENTRY_DESCRIBED = 1 << 0,
    ENTRY_REPEATS = 1 << 1,
    ENTRY_NEW_IDLE = 1 << 2,
    ENTRY_OLD_WINDOW = 1 << 3,
    ENTRY_OWN_WINDOW = 1 << 4,
    ENTRY_RESTATES = 1 << 5,
    ENTRY_TAGS = (1 << 6) - 1,
};

/* What can be looked for without decoding a frame. */
enum note { NOTE_LOSS = 1 << 0, NOTE_BURST = 1 << 1, NOTE_MARK = 1 << 2 };
enum { NOTE_KINDS = 3 };

enum {
    WINDOW_SLOTS = 64,
    ZSTD_WINDOW_BITS = 23,
    MAX_RECORD_SIZE = 1 << 26, /* before and after decompression */
    MAX_RECORDED_TEXT = 4096,
    MAX_RECORDED_PROPERTIES = 1 << 20,
    MAX_RECORDED_DEVICES = 1 << 16,
    MAX_RECORDED_TOPOLOGIES = 1 << 18,
    MAX_RECORDED_ENTRIES = 1 << 18,
    MAX_RECORDED_BURSTS = 1 << 16,
    MAX_FRAME_VALUES = 1 << 21,
    MAX_FRAME_BINS = 1 << 22,
    MAX_FRAME_ITEMS = 1 << 17,
    MAX_SEGMENT_LAYOUTS = 1 << 16,
    MAX_SEGMENT_DECLS = 1 << 20,
    MAX_KEPT_TEXT = 1 << 24, /* sources' names and meanings, in all that is replayed */
};

/* No sum or difference of two or three times overflows. */
#define MAX_RECORDED_TIME (INT64_C(1) << 61)
#define MAX_RECORDED_WALL (INT64_C(1) << 62)

static inline bool is_time(int64_t time)
{
    return time > -MAX_RECORDED_TIME && time < MAX_RECORDED_TIME;
}

static inline bool is_wall(int64_t wall)
{
    return wall == NO_WALL_TIME || (wall > -MAX_RECORDED_WALL && wall < MAX_RECORDED_WALL);
}

/* The run of the program that measured some frames. Counts and device ids hold within one. */
struct origin {
    uint64_t run;
    char host[DEVICE_NAME_SIZE + 1];
    char namespace_name[256];
    uint32_t speed_mbit;    /* from --speed, or 0 */
    char kernel[96];        /* its release and machine; empty if not known */
    char entered_path[256]; /* of the namespace that a single --netns moved it to; or empty */
};

struct segment_head {
    uint64_t first_number; /* frames are numbered from 0 within their run */
    int64_t wall;
    struct origin origin;
    bool repeats_baseline; /* its one frame is the run's saved baseline, and is out of turn */
    bool promises_end;     /* unless its writer is cut off, RECORD_END follows its last segment */
};

/* What a frame's record says of it, uncompressed. */
struct frame_label {
    uint32_t position; /* in its segment */
    uint32_t notes;
    int64_t wall;
    int64_t clock_step; /* how far the wall clock was set since the frame before */
};

#endif
