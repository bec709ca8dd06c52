/* Plays recordings into a run: the range asked for, as fast as it comes or along a timeline. */
#ifndef RUN_PLAYER_H
#define RUN_PLAYER_H

#include "recording/recording_stream.h"

struct run;
struct timeline;

struct player {
    struct run *run;
    struct recording_stream *stream;
    struct timeline *timeline; /* NULL unless files are on screen */
    int64_t from, to;          /* wall times */
    bool knows_range, is_in_range, has_ended;

    /* The frame that is to come next, if it has been read. */
    struct frame_read ahead;
    uint64_t ahead_index;
    struct event_list warnings;
};

/* Takes over the input. */
struct player *player_open(struct run *run, struct opened_input input, struct error *error);
/* Only once the run has let go of all frames. */
void player_close(struct player *player);

/* Gives the run its next frame. False if none is due now. */
bool player_advance(struct player *player);
/* Ends where it stands. */
void player_finish(struct player *player);
/* Milliseconds until it may have a frame; -1 if only its descriptor, or nothing, will tell. */
int player_timeout_ms(const struct player *player);
int player_descriptor(const struct player *player);

/* For the timeline: fills `ahead` unless it is filled; and hands that frame to the run. */
enum playing player_look_ahead(struct player *player);
void player_take_ahead(struct player *player, bool is_reported);
void player_drop_ahead(struct player *player);

#endif
