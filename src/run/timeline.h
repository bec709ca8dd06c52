/* Moving about in recordings on screen. Wherever it lands, every baseline is as it was live. */
#ifndef RUN_TIMELINE_H
#define RUN_TIMELINE_H

#include "run/input.h"
#include "run/recording_cursor.h"

/* A baseline that the viewer has set. */
struct placed_mark {
    char name[MARK_NAME_SIZE];
    uint64_t index;
};

struct timeline {
    struct recording_cursor *cursor;
    const struct catalog *catalog;
    uint64_t first, last; /* the indexes of the range */
    int64_t first_wall, last_wall;
    bool is_open_ended; /* `last` follows a file that is still being recorded */

    uint64_t index; /* of the frame shown; NO_FRAME before there is one */
    bool is_playing;
    size_t speed_step;
    int64_t shown_at;                      /* when that frame was due */
    int64_t summed_from, summed_from_wall; /* sums lack frames up to this time */

    struct placed_mark marks[MAX_MARKS];
    size_t mark_count;
};

struct timeline *timeline_new(struct recording_cursor *cursor, uint64_t first);
void timeline_free(struct timeline *timeline);

enum input_status timeline_advance(struct timeline *timeline);
int timeline_timeout_ms(const struct timeline *timeline);

/* An index outside the range goes to the nearer end. */
void timeline_go_to(struct timeline *timeline, uint64_t index);
void timeline_toggle_playing(struct timeline *timeline);
void timeline_change_speed(struct timeline *timeline, bool faster);
double timeline_speed(const struct timeline *timeline);
/* Notes a baseline set at the frame shown, so that it is set there whenever that frame passes. */
void timeline_keep_mark(struct timeline *timeline, const char *name);
/* The nearest frame in the range with any of these notes, the viewer's marks included. */
struct moment timeline_find(const struct timeline *timeline, uint32_t notes, bool forward);

#endif
