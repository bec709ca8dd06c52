/* Where the segments of some recordings lie, so that any moment can be found without decoding. */
#ifndef RECORDING_CATALOG_H
#define RECORDING_CATALOG_H

#include "recording/clock_steps.h"
#include "recording/format.h"
#include "recording/time_spec.h"

#define NO_FRAME UINT64_MAX

enum { NOTE_PARTS = 16 };

struct recording_file {
    const char *path; /* borrowed; "-" is standard input */
    uint64_t scanned; /* the end of its last whole record */
};

/* Frames have indexes from 0, across all the files. */
struct segment {
    uint64_t offset;
    uint64_t seek_summary_offset, long_seek_summary_offset; /* of those that begin with it; or 0 */
    uint32_t long_seek_summary_frames;
    uint64_t first_index, first_number;
    int64_t first_wall, last_wall;
    uint32_t file, frame_count;
    uint32_t notes;
    /* Roughly where the notes are: for each kind, a bit for each part of the segment. */
    uint16_t noted_parts[NOTE_KINDS];
    uint32_t frames_per_part;
    bool begins_run;
};

/* All zeros is empty. */
struct catalog {
    struct recording_file *files;
    size_t file_count;
    struct segment *segments; /* each with a frame at least */
    size_t segment_count, segment_capacity;
    uint64_t frame_count;
    struct clock_steps clock;

    /* Where the scan stands. */
    struct segment_head head;
    uint64_t head_offset, run, next_number;
    enum { OUTSIDE_SEGMENT, AFTER_HEAD, AFTER_FRAME, AFTER_SEEK_SUMMARY } state;
};

struct moment {
    uint64_t index; /* NO_FRAME for none */
    int64_t wall;
    uint32_t notes;
};

/* Returns a descriptor of its own, or -1. */
int recording_open(const char *path, struct error *error);

/* Puts the files in order of time. Returns 0 or -1; either way catalog_free() must follow. */
int catalog_build(struct catalog *catalog, char *const *paths, size_t count, struct error *error);
/* Adds what has been appended to the last file since. True if that was any frame. */
bool catalog_grow(struct catalog *catalog);
/* Whether a writer has the last file. */
bool catalog_is_growing(const struct catalog *catalog);
void catalog_free(struct catalog *catalog);

const struct segment *catalog_segment_of(const struct catalog *catalog, uint64_t index);
/* NULL if no frame of the segment that begins there is sound. */
const struct segment *catalog_segment_at(const struct catalog *catalog, size_t file,
                                         uint64_t offset);

/* A frame's steady time. In both of these `catalog` is NULL for a pipe. */
int64_t catalog_steady_time(const struct catalog *catalog, uint64_t index, int64_t wall);
/* As time_spec_resolve(), but it takes and gives steady times. */
int64_t catalog_resolve_time(const struct catalog *catalog, struct time_spec spec, int64_t start,
                             int64_t end);
/* The first frame at or after that steady time. */
struct moment catalog_find_time(const struct catalog *catalog, int64_t steady);
/* The nearest frame after, or before, that index with any of these notes. */
struct moment catalog_find_note(const struct catalog *catalog, uint64_t index, uint32_t notes,
                                bool forward);

#endif
