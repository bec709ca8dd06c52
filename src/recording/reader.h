/* Turns records into frames, and follows them from run to run and across damage. It does no I/O. */
#ifndef RECORDING_READER_H
#define RECORDING_READER_H

#include "recording/format.h"
#include "recording/records.h"

struct frame_read {
    struct frame *frame; /* for the caller to free */
    const struct origin *origin;
    uint64_t number;
    uint32_t position;    /* in its segment */
    uint64_t missing;     /* how many frames of its run should have come just before it */
    bool begins_run;      /* nothing that came before it has any bearing on it */
    bool follows_cut;     /* the run before it lacks its end */
    bool is_seek_summary; /* it is for baselines only, and stands for frames up to `number` */
};

enum reading { READ_NOTHING, READ_FRAME, READ_DAMAGE };

struct reader;

/* Frames borrow texts from it, so it must outlive all that holds a part of one. */
struct reader *reader_new(void);
void reader_free(struct reader *reader);
/* Makes the next frame begin a run. */
void reader_rewind(struct reader *reader);

/* READ_DAMAGE is a record whose checksum is right, and whose contents are not. */
enum reading reader_take(struct reader *reader, const struct record *record,
                         struct frame_read *decoded);

/* Whether the run so far lacks the end that its writer promised. */
bool reader_awaits_end(const struct reader *reader);
/* Whether the segment of the record taken last continues its run without a gap. */
bool reader_is_in_step(const struct reader *reader);
/* Takes a seek summary that begins with that segment, in place of its frames. False if unusable. */
bool reader_open_seek_summary(struct reader *reader, const struct record *record);
/* READ_NOTHING once there is no more of it. */
enum reading reader_next_of_seek_summary(struct reader *reader, struct frame_read *decoded);

/* These give false for a record that is not sound. The label's record is of that segment. */
bool read_segment_head(const struct record *record, struct segment_head *head);
bool read_label(const struct record *record, const struct segment_head *head,
                struct frame_label *label);
/* Whether a frame belongs with those of a run of which `next_number` is due. */
bool continues_run(uint64_t run, uint64_t next_number, const struct segment_head *head);

#endif
