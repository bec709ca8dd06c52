/* Plays the frames of recordings, from files or pipes, one after another. */
#ifndef RECORDING_PLAYBACK_H
#define RECORDING_PLAYBACK_H

#include <stdio.h>

#include "recording/catalog.h"
#include "recording/reader.h"

/* The first operand, which has been looked into to tell a recording from text. */
struct opened_input {
    int descriptor;
    unsigned char first_byte;
    size_t taken; /* 1 if that byte is gone from a pipe, else 0 */
    bool is_recording;
};

enum playing { PLAY_FRAME, PLAY_WAIT, PLAY_END };

struct playback;

/* Waits for a pipe's first byte. Returns 0 or -1. */
int input_open(struct opened_input *input, const char *path, struct error *error);
/* Turns it into a stream that begins at its start, for text. */
FILE *input_as_text(struct opened_input input);

/* Takes over the input. Files are checked at once, and pipes as they come. */
struct playback *playback_open(char *const *paths, size_t count, struct opened_input first,
                               struct error *error);
/* Only once nothing holds a part of any frame. */
void playback_close(struct playback *playback);

/* Each damage that it meets adds an event to `warnings`. */
enum playing playback_next(struct playback *playback, struct played *played,
                           struct event_list *warnings);
/* Readable when PLAY_WAIT may be over; -1 for files, which never wait. */
int playback_descriptor(const struct playback *playback);
/* Whether the last answer was PLAY_WAIT. */
bool playback_is_waiting(const struct playback *playback);
/* Why it ended before its time, or NULL. */
const char *playback_fault(const struct playback *playback);

/* NULL if any input is a pipe. The rest needs a catalog. */
const struct catalog *playback_catalog(const struct playback *playback);
/* Of the frame played last. */
uint64_t playback_index(const struct playback *playback);
/* Goes back, or on, to the first frame of the run that has this index. */
void playback_go_to_run(struct playback *playback, uint64_t index);
/* Frames before this index may come as digests. */
void playback_hurry_to(struct playback *playback, uint64_t index);
/* After PLAY_END, looks for frames that have been recorded since. True if there are any. */
bool playback_grow(struct playback *playback);

#endif
