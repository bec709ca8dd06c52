#include "recording/recorder.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>
#include <zstd.h>

#include "frame/frame_copy.h"
#include "recording/clock_steps.h"
#include "recording/encoder.h"
#include "recording/fields.h"
#include "recording/records.h"
#include "recording/seek_summary.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* Damage costs the rest of a segment, so segments are short while the run is. */
enum { SHORTEST_SEGMENT = 8, LONGEST_SEGMENT = 512, SEGMENTS_PER_RUN = 4 };
enum { SEGMENTS_PER_LONG_SEEK_SUMMARY = 8 };
enum { COMPRESSION_LEVEL = 3, WRITER_WINDOW_BITS = 19, CHUNK_SIZE = 16384 };

#define LONGEST_SEGMENT_TIME (900 * SECOND)

struct recorder {
    ZSTD_CCtx *compressor;
    struct buffer body;
    bool has_begun;

    struct encoder *encoder; /* NULL between segments */
    struct seek_summary *seek_summary;
    struct segment_head head;
    int64_t begun_at;
    uint32_t frame_count;

    struct seek_summary *long_seek_summary; /* of this segment and some before it; or NULL */
    uint32_t long_segments, long_frames;
};

struct origin origin_here(const char *namespace_name, uint32_t speed_mbit)
{
    struct origin origin = {.speed_mbit = speed_mbit};
    if (getrandom(&origin.run, sizeof origin.run, GRND_NONBLOCK) != sizeof origin.run)
        origin.run = (uint64_t)clock_wall() ^ (uint64_t)getpid() << 40;
    (void)gethostname(origin.host, sizeof origin.host - 1);
    text_copy(origin.namespace_name, sizeof origin.namespace_name, namespace_name);
    return origin;
}

struct recorder *recorder_new(void)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->compressor = must_have(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_windowLog, WRITER_WINDOW_BITS);
    return recorder;
}

static void forget_segment(struct recorder *recorder)
{
    encoder_free(recorder->encoder);
    seek_summary_free(recorder->seek_summary);
    recorder->encoder = NULL;
    recorder->seek_summary = NULL;
    ZSTD_CCtx_reset(recorder->compressor, ZSTD_reset_session_only);
}

void recorder_drop_segment(struct recorder *recorder)
{
    forget_segment(recorder);
    seek_summary_free(recorder->long_seek_summary);
    recorder->long_seek_summary = NULL;
    recorder->long_segments = recorder->long_frames = 0;
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    recorder_drop_segment(recorder);
    ZSTD_freeCCtx(recorder->compressor);
    buffer_free(&recorder->body);
    free(recorder);
}

static void compress(struct recorder *recorder, struct buffer *out, const struct buffer *plain)
{
    ZSTD_inBuffer in = {plain->data, plain->length, 0};
    for (size_t left = 1; left;) {
        char bytes[CHUNK_SIZE];
        ZSTD_outBuffer chunk = {bytes, sizeof bytes, 0};
        left = ZSTD_compressStream2(recorder->compressor, &chunk, &in, ZSTD_e_flush);
        if (ZSTD_isError(left))
            out_of_memory();
        buffer_append(out, bytes, chunk.pos);
    }
}

static void put_seek_summary(struct recorder *recorder, struct buffer *out,
                             struct seek_summary *seek_summary, enum record_type type,
                             uint32_t frame_count)
{
    const struct buffer *bodies = seek_summary ? seek_summary_finish(seek_summary) : NULL;
    if (!bodies)
        return;
    size_t start = record_open(out);
    fields_put(out, &label_fields, &(struct frame_label){.position = frame_count}, NULL);
    ZSTD_CCtx_reset(recorder->compressor, ZSTD_reset_session_only);
    compress(recorder, out, bodies);
    record_close(out, start, type);
}

/* `goes_on` says that the next frame follows this segment's last. */
static void end_segment(struct recorder *recorder, struct buffer *out, bool goes_on)
{
    put_seek_summary(recorder, out, recorder->seek_summary, RECORD_SEEK_SUMMARY,
                     recorder->frame_count);
    forget_segment(recorder);
    if (goes_on && recorder->long_segments < SEGMENTS_PER_LONG_SEEK_SUMMARY)
        return;
    if (recorder->long_segments > 1)
        put_seek_summary(recorder, out, recorder->long_seek_summary, RECORD_LONG_SEEK_SUMMARY,
                         recorder->long_frames);
    recorder_drop_segment(recorder);
}

void recorder_end(struct recorder *recorder, struct buffer *out)
{
    end_segment(recorder, out, false);
    record_close(out, record_open(out), RECORD_END);
}

static void begin_segment(struct recorder *recorder, struct buffer *out,
                          const struct frame_to_write *to_write)
{
    recorder->encoder = encoder_new();
    recorder->seek_summary = seek_summary_new();
    /* The first frames that a reader has are never passed over. */
    if (!recorder->long_seek_summary && to_write->before)
        recorder->long_seek_summary = seek_summary_new();
    recorder->long_segments += recorder->long_seek_summary != NULL;
    recorder->head =
        (struct segment_head){to_write->number, to_write->frame->wall, *to_write->origin,
                              to_write->frame == to_write->baseline, .promises_end = true};
    recorder->begun_at = to_write->frame->time;
    recorder->frame_count = 0;
    size_t start = record_open(out);
    fields_put(out, &segment_fields, &recorder->head, NULL);
    record_close(out, start, RECORD_SEGMENT);
}

static bool comes_next(const struct recorder *recorder, const struct frame_to_write *to_write)
{
    return recorder->encoder && to_write->origin->run == recorder->head.origin.run &&
           to_write->number == recorder->head.first_number + recorder->frame_count;
}

static bool segment_has_room(const struct recorder *recorder, const struct frame_to_write *to_write)
{
    uint32_t count = recorder->frame_count;
    return count < SHORTEST_SEGMENT ||
           (count < LONGEST_SEGMENT && !encoder_is_crowded(recorder->encoder) &&
            count < recorder->head.first_number / SEGMENTS_PER_RUN &&
            to_write->frame->time - recorder->begun_at < LONGEST_SEGMENT_TIME);
}

/* A counter that grows in every frame would otherwise hide all others from a search. */
static bool begins_loss(const struct stat_set *set, const struct stat_set *old)
{
    for (size_t i = 0; i < set->layout->count; i++) {
        const struct stat_decl *decl = &set->layout->stats[i];
        if (set->layout == old->layout &&
            stat_set_value(set, i)->count == stat_set_value(old, i)->count)
            continue;
        if (decl->trouble == STAT_NO_TROUBLE || decl->remainder)
            continue;
        int at = set->layout == old->layout ? (int)i : stat_layout_find(old->layout, decl);
        const struct stat_value was =
            at == STAT_NONE ? stat_absent() : *stat_set_value(old, (size_t)at);
        if (stat_set_value(set, i)->count != was.count && !(was.rate > 0))
            return true;
    }
    return false;
}

static uint32_t notes_of(const struct frame *frame, const struct frame *before)
{
    uint32_t notes = (frame->burst_count ? NOTE_BURST : 0) | (frame->mark[0] ? NOTE_MARK : 0);
    for (size_t i = 0, at = 0; before && i < frame->entry_count; i++) {
        const struct frame_entry *entry = &frame->entries[i];
        while (at < before->entry_count && entry_key(&before->entries[at]) < entry_key(entry))
            at++;
        const struct frame_entry *old = at < before->entry_count ? &before->entries[at] : entry;
        if (old->block != entry->block && entry_key(old) == entry_key(entry) && entry->block->set &&
            old->block->set && begins_loss(entry->block->set, old->block->set))
            return notes | NOTE_LOSS;
    }
    return notes;
}

static bool put_frame(struct recorder *recorder, struct buffer *out,
                      const struct frame_to_write *to_write)
{
    buffer_clear(&recorder->body);
    if (!encoder_put(recorder->encoder, &recorder->body, to_write->frame, to_write->before))
        return false;
    const struct frame_label label = {
        recorder->frame_count++, notes_of(to_write->frame, to_write->before), to_write->frame->wall,
        clock_step_between(to_write->before, to_write->frame)};
    size_t start = record_open(out);
    fields_put(out, &label_fields, &label, &(struct frame_label){.wall = recorder->head.wall});
    compress(recorder, out, &recorder->body);
    record_close(out, start, RECORD_FRAME);
    seek_summary_add(recorder->seek_summary, to_write->frame, to_write->before);
    if (recorder->long_seek_summary) {
        seek_summary_add(recorder->long_seek_summary, to_write->frame, to_write->before);
        recorder->long_frames++;
    }
    return true;
}

static bool put_in_segment(struct recorder *recorder, struct buffer *out,
                           const struct frame_to_write *to_write)
{
    /* Layouts add up over a segment, so a frame that is refused may fit a new one. */
    bool goes_on = comes_next(recorder, to_write);
    if (goes_on && segment_has_room(recorder, to_write) && put_frame(recorder, out, to_write))
        return true;
    end_segment(recorder, out, goes_on);
    begin_segment(recorder, out, to_write);
    return put_frame(recorder, out, to_write);
}

/* In a segment of its own, which a replay of the file before this one passes over. */
static bool repeat_frame(struct recorder *recorder, struct buffer *out,
                         const struct frame_to_write *repeat)
{
    bool fits = put_in_segment(recorder, out, repeat);
    recorder_drop_segment(recorder);
    return fits;
}

/* A file that begins in the middle of a run holds all that it needs to replay by itself. */
static bool begin_file(struct recorder *recorder, struct buffer *out, struct frame_to_write first)
{
    struct frame *flagged = NULL;
    bool fits = true;
    if (first.baseline && first.number > 1) {
        struct frame *baseline = frame_copy(first.baseline);
        baseline->wall = first.before->wall;
        fits = repeat_frame(recorder, out,
                            &(struct frame_to_write){.frame = baseline,
                                                     .number = first.number - 2,
                                                     .origin = first.origin,
                                                     .baseline = baseline});
        frame_free(baseline);
        first.before = flagged = first.with_lower_bounds(first.context, first.before);
    }
    const struct frame_to_write before = {
        .frame = first.before, .number = first.number - 1, .origin = first.origin};
    fits = fits && repeat_frame(recorder, out, &before) && put_in_segment(recorder, out, &first);
    frame_free(flagged);
    return fits;
}

int recorder_put(struct recorder *recorder, struct buffer *out,
                 const struct frame_to_write *to_write, struct error *error)
{
    /* A replay that is recorded again may hold several runs. */
    if (recorder->encoder &&
        (to_write->origin->run != recorder->head.origin.run ||
         to_write->number < recorder->head.first_number + recorder->frame_count))
        recorder_end(recorder, out);
    bool fits = !recorder->has_begun && to_write->before ? begin_file(recorder, out, *to_write)
                                                         : put_in_segment(recorder, out, to_write);
    recorder->has_begun = true;
    if (fits)
        return 0;
    recorder_drop_segment(recorder);
    return FAIL(error, "there are more devices or stats than a recording can hold");
}
