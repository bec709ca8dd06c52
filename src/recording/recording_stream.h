/* Plays the frames of recordings, from files or pipes, one after another. */
#ifndef RECORDING_RECORDING_STREAM_H
#define RECORDING_RECORDING_STREAM_H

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

struct recording_stream;

/* Waits for a pipe's first byte. Returns 0 or -1. */
int input_open(struct opened_input *input, const char *path, struct error *error);
/* Turns it into a stream that begins at its start, for text. */
FILE *input_as_text(struct opened_input input);

/* Takes over the input. Files are checked at once, and pipes as they come. */
struct recording_stream *recording_stream_open(char *const *paths, size_t count,
                                               struct opened_input first, struct error *error);
/* Only once nothing holds a part of any frame. */
void recording_stream_close(struct recording_stream *stream);

/* Each damage that it meets adds an event to `warnings`. */
enum playing recording_stream_next(struct recording_stream *stream, struct frame_read *decoded,
                                   struct event_list *warnings);
/* Readable when PLAY_WAIT may be over; -1 for files, which never wait. */
int recording_stream_descriptor(const struct recording_stream *stream);
/* Whether the last answer was PLAY_WAIT. */
bool recording_stream_is_waiting(const struct recording_stream *stream);
/* Why it ended early, or NULL. */
const char *recording_stream_fault(const struct recording_stream *stream);

/* NULL if any input is a pipe. The rest needs a catalog. */
const struct catalog *recording_stream_catalog(const struct recording_stream *stream);
/* Of the frame played last. */
uint64_t recording_stream_index(const struct recording_stream *stream);
/* Goes back, or on, to the first frame of the run that has this index. */
void recording_stream_go_to_run(struct recording_stream *stream, uint64_t index);
/* Frames before this index may come as seek summaries. */
void recording_stream_skip_to(struct recording_stream *stream, uint64_t index);
/* After PLAY_END, looks for frames that have been recorded since. True if there are any. */
bool recording_stream_grow(struct recording_stream *stream);

#endif
