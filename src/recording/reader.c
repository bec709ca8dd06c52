#include "recording/reader.h"

#include <stdlib.h>
#include <zstd.h>

#include "recording/decoder.h"
#include "recording/fields.h"
#include "util/alloc.h"
#include "util/clock.h"

enum { CHUNK_SIZE = 16384 };

struct reader {
    ZSTD_DCtx *decompressor;
    struct decoder *decoder;
    struct buffer plain;

    struct segment_head head;
    bool is_in_segment;
    uint32_t position;

    bool is_in_run;
    struct origin origin;
    uint64_t next_number;
    bool awaits_end;

    struct cursor seek_summary; /* the bodies still to come */
    bool seek_summary_failed;
};

struct reader *reader_new(void)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    reader->decompressor = must_have(ZSTD_createDCtx());
    ZSTD_DCtx_setParameter(reader->decompressor, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    reader->decoder = decoder_new();
    reader_rewind(reader);
    return reader;
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    ZSTD_freeDCtx(reader->decompressor);
    decoder_free(reader->decoder);
    buffer_free(&reader->plain);
    free(reader);
}

void reader_rewind(struct reader *reader)
{
    reader->is_in_run = reader->is_in_segment = reader->awaits_end = false;
    reader->seek_summary = cursor_over(NULL, 0, &reader->seek_summary_failed);
}

bool read_segment_head(const struct record *record, struct segment_head *head)
{
    bool failed = false;
    struct cursor in = cursor_over(record->payload, record->size, &failed);
    *head = (struct segment_head){0};
    fields_get(&in, &segment_fields, head);
    return !failed && is_wall(head->wall) && head->first_number <= INT64_MAX;
}

static bool get_label(struct cursor *in, const struct segment_head *head, struct frame_label *label)
{
    *label = (struct frame_label){.wall = head->wall};
    fields_get(in, &label_fields, label);
    return !*in->failed && is_wall(label->wall) && label->clock_step > -MAX_RECORDED_WALL &&
           label->clock_step < MAX_RECORDED_WALL;
}

bool read_label(const struct record *record, const struct segment_head *head,
                struct frame_label *label)
{
    bool failed = false;
    struct cursor in = cursor_over(record->payload, record->size, &failed);
    return get_label(&in, head, label);
}

/* A file that goes on from another begins with that one's last frame, after any saved baseline. */
bool continues_run(uint64_t run, uint64_t next_number, const struct segment_head *head)
{
    return head->origin.run == run &&
           head->first_number + 1 + head->repeats_baseline >= next_number;
}

bool reader_is_in_step(const struct reader *reader)
{
    return reader->is_in_segment && reader->is_in_run && !reader->head.repeats_baseline &&
           reader->head.origin.run == reader->origin.run &&
           reader->head.first_number == reader->next_number;
}

bool reader_awaits_end(const struct reader *reader)
{
    return reader->awaits_end;
}

/* Leaves what follows the label in `plain`. */
static bool unpack(struct reader *reader, const struct record *record, struct frame_label *label)
{
    bool failed = false;
    struct cursor packed = cursor_over(record->payload, record->size, &failed);
    if (!get_label(&packed, &reader->head, label))
        return false;
    ZSTD_inBuffer in = {packed.at, cursor_left(&packed), 0};
    buffer_clear(&reader->plain);
    for (bool is_full = true; is_full || in.pos < in.size;) {
        char bytes[CHUNK_SIZE];
        ZSTD_outBuffer chunk = {bytes, sizeof bytes, 0};
        if (ZSTD_isError(ZSTD_decompressStream(reader->decompressor, &chunk, &in)) ||
            reader->plain.length + chunk.pos > MAX_RECORD_SIZE)
            return false;
        buffer_append(&reader->plain, bytes, chunk.pos);
        is_full = chunk.pos == chunk.size;
    }
    return true;
}

static enum reading begin_segment(struct reader *reader, const struct record *record)
{
    reader->is_in_segment = read_segment_head(record, &reader->head);
    reader->position = 0;
    ZSTD_DCtx_reset(reader->decompressor, ZSTD_reset_session_only);
    decoder_restart(reader->decoder, reader_is_in_step(reader));
    return reader->is_in_segment ? READ_NOTHING : READ_DAMAGE;
}

static enum reading take_frame(struct reader *reader, const struct record *record,
                               struct frame_read *decoded)
{
    struct frame_label label;
    struct frame *frame = NULL;
    if (unpack(reader, record, &label) && label.position == reader->position)
        frame = decoder_get(reader->decoder, reader->plain.data, reader->plain.length);
    if (!frame) {
        reader->is_in_segment = false;
        return READ_DAMAGE;
    }
    uint64_t number = reader->head.first_number + reader->position;
    bool begins_run = reader->position == 0 &&
                      !(reader->is_in_run &&
                        continues_run(reader->origin.run, reader->next_number, &reader->head));
    reader->position++;
    if (!begins_run && (number < reader->next_number || reader->head.repeats_baseline)) {
        frame_free(frame);
        return READ_NOTHING;
    }
    *decoded = (struct frame_read){
        .frame = frame,
        .origin = &reader->origin,
        .number = number,
        .position = label.position,
        .missing = begins_run ? 0 : number - reader->next_number,
        .begins_run = begins_run,
        .follows_cut = begins_run && reader->awaits_end,
    };
    reader->awaits_end = reader->head.promises_end;
    if (begins_run)
        reader->origin = reader->head.origin;
    reader->is_in_run = true;
    reader->next_number = number + 1;
    return READ_FRAME;
}

enum reading reader_take(struct reader *reader, const struct record *record,
                         struct frame_read *decoded)
{
    if (record->damage)
        reader->is_in_segment = false;
    /* Damage is told of by itself. */
    if (record->damage || record->type == RECORD_END)
        reader->awaits_end = false;
    if (record->type == RECORD_SEGMENT)
        return begin_segment(reader, record);
    if (record->type == RECORD_FRAME && reader->is_in_segment)
        return take_frame(reader, record, decoded);
    return READ_NOTHING;
}

bool reader_open_seek_summary(struct reader *reader, const struct record *record)
{
    struct frame_label label;
    bool is_sound =
        (record->type == RECORD_SEEK_SUMMARY || record->type == RECORD_LONG_SEEK_SUMMARY) &&
        reader_is_in_step(reader) && unpack(reader, record, &label) && label.position &&
        reader->plain.length;
    ZSTD_DCtx_reset(reader->decompressor, ZSTD_reset_session_only);
    if (!is_sound)
        return false;
    reader->seek_summary_failed = false;
    reader->seek_summary =
        cursor_over(reader->plain.data, reader->plain.length, &reader->seek_summary_failed);
    reader->is_in_segment = false;
    reader->position = label.position;
    reader->next_number += label.position;
    reader->awaits_end = reader->head.promises_end;
    return true;
}

enum reading reader_next_of_seek_summary(struct reader *reader, struct frame_read *decoded)
{
    if (!cursor_left(&reader->seek_summary))
        return READ_NOTHING;
    struct cursor body = get_group(&reader->seek_summary);
    *decoded = (struct frame_read){
        .frame = decoder_get(reader->decoder, body.at, cursor_left(&body)),
        .origin = &reader->origin,
        .number = reader->next_number - 1,
        .position = reader->position - 1,
        .is_seek_summary = true,
    };
    if (decoded->frame)
        return READ_FRAME;
    reader->seek_summary.at = reader->seek_summary.end;
    return READ_DAMAGE;
}
