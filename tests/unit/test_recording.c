/* Frames go through a recording unchanged, and damage costs only the frames that it touches. */
#include "analysis/sum_measure.h"
#include "base/hash.h"
#include "made_up_run.h"
#include "recording/decoder.h"
#include "recording/encoder.h"
#include "recording/fields.h"
#include "recording/predict.h"
#include "recording/reader.h"
#include "stats/rate.h"

#define assert_same(member) assert_true(a->member == b->member)
#define assert_same_bits(member) assert_memory_equal(&a->member, &b->member, sizeof a->member)

static void assert_same_value(const struct stat_value *a, const struct stat_value *b)
{
    assert_same(raw);
    assert_same(count);
    assert_same_bits(rate);
    assert_same(peak.level);
    assert_same(idle_samples);
    assert_same(flags);
    assert_same(step_ms);
}

static void assert_same_set(const struct stat_set *a, const struct stat_set *b)
{
    assert_true(stat_layout_equal(a->layout, b->layout));
    for (size_t i = 0; i < a->layout->count; i++)
        assert_same_value(stat_set_value(a, i), stat_set_value(b, i));
    assert_same(bin_count);
    for (size_t i = 0; i < a->bin_count; i++)
        assert_same_bits(bins[i]);
}

static void assert_same_entry(const struct frame_entry *a, const struct frame_entry *b)
{
    assert_same_bits(window);
    assert_same(idle_samples);
    assert_int_equal(entry_key(a), entry_key(b));
    assert_string_equal(a->block->source, b->block->source);
    assert_string_equal(a->block->remarks->message, b->block->remarks->message);
    assert_same(block->state);
    assert_same(block->remarks->properties.length);
    assert_memory_equal(buffer_text(&a->block->remarks->properties),
                        buffer_text(&b->block->remarks->properties),
                        a->block->remarks->properties.length);
    assert_int_equal(!a->block->remarks->details, !b->block->remarks->details);
    if (a->block->remarks->details && b->block->remarks->details) {
        assert_string_equal(a->block->remarks->details->driver, b->block->remarks->details->driver);
        assert_same(block->remarks->details->link_fcs);
        assert_same(block->remarks->details->rx_ring);
    }
    assert_same_set(a->block->set, b->block->set);
}

static void assert_same_frame(const struct frame *a, const struct frame *b)
{
    assert_same(cause);
    assert_string_equal(a->mark, b->mark);
    assert_same(time);
    assert_same(wall);
    assert_same(interval);
    assert_same(ticks_taken);
    assert_same_bits(sampling);
    assert_true(device_lists_are_alike(a->devices, b->devices));
    assert_same(entry_count);
    for (size_t i = 0; i < a->entry_count; i++)
        assert_same_entry(&a->entries[i], &b->entries[i]);
    assert_same(events.count);
    for (size_t i = 0; i < a->events.count; i++)
        assert_same_bits(events.events[i]);
    assert_same(burst_count);
    for (size_t i = 0; i < a->burst_count; i++)
        assert_same_bits(bursts[i]);
}

struct outcome {
    size_t frames, last_number, missing, damages, repeats;
};

static size_t count_repeats(const struct frame *frame, const struct frame *before)
{
    size_t repeats = 0;
    for (size_t i = 0; before && i < frame->entry_count; i++)
        repeats += frame->entries[i].block == before->entries[i].block;
    return repeats;
}

/* Every frame that comes out must be the one that went in. */
static struct outcome replay(const struct made_up_run *run, const char *data, size_t size)
{
    struct outcome outcome = {0};
    struct scanner scanner = scanner_of_memory(data, size);
    struct reader *reader = reader_new();
    struct frame *before = NULL;
    struct record record = {0};
    while (scanner_next(&scanner, &record) == SCAN_RECORD) {
        struct frame_read played;
        enum reading reading = reader_take(reader, &record, &played);
        outcome.damages += record.damage || reading == READ_DAMAGE;
        if (reading != READ_FRAME)
            continue;
        assert_same_frame(played.frame, run->frames[played.number]);
        assert_string_equal(played.origin->namespace_name, "blue");
        assert_int_equal(played.begins_run, outcome.frames++ == 0);
        outcome.last_number = (size_t)played.number;
        outcome.missing += (size_t)played.missing;
        outcome.repeats += count_repeats(played.frame, before);
        frame_free(before);
        before = played.frame;
    }
    outcome.damages += record.damage != 0;
    frame_free(before);
    reader_free(reader);
    return outcome;
}

TEST(every_field_comes_back_and_repeated_blocks_stay_one)
{
    struct made_up_run run = made_up_run(1500, 1);
    struct outcome outcome = replay(&run, run.recording.data, run.recording.length);
    size_t repeats = 0;
    for (size_t i = 1; i < run.count; i++)
        repeats += count_repeats(run.frames[i], run.frames[i - 1]);
    assert_int_equal(outcome.frames, run.count);
    assert_int_equal(outcome.damages + outcome.missing, 0);
    assert_int_equal(outcome.repeats, repeats);
    assert_true(repeats > 1000);
    made_up_run_free(&run);
}

TEST(a_cut_at_any_byte_leaves_the_frames_before_it)
{
    struct made_up_run run = made_up_run(10, 2);
    for (size_t size = 0, whole = 0; size <= run.recording.length; size++) {
        whole += size == run.ends[whole];
        struct outcome outcome = replay(&run, run.recording.data, size);
        assert_int_equal(outcome.frames, whole);
        if (whole && size == run.ends[whole - 1] + 1)
            assert_int_equal(outcome.damages, 1);
    }
    made_up_run_free(&run);
}

TEST(a_wrong_bit_in_any_byte_is_noticed_and_costs_one_segment_at_most)
{
    struct made_up_run run = made_up_run(10, 3);
    for (size_t at = SIGNATURE_SIZE; at < run.recording.length; at++) {
        uint8_t *byte = (uint8_t *)run.recording.data + at;
        *byte ^= (uint8_t)(1U << at % 8);
        struct outcome outcome = replay(&run, run.recording.data, run.recording.length);
        *byte ^= (uint8_t)(1U << at % 8);
        assert_int_equal(outcome.damages, 1);
        assert_in_range(outcome.frames, 2, run.count - 1);
        if (at < run.ends[7])
            assert_int_equal(outcome.last_number, run.count - 1);
    }
    made_up_run_free(&run);
}

TEST(a_whole_record_that_is_lost_is_noticed)
{
    struct made_up_run run = made_up_run(20, 4);
    struct buffer rest = {0};
    buffer_append(&rest, run.recording.data, run.ends[3]);
    buffer_append(&rest, run.recording.data + run.ends[4], run.recording.length - run.ends[4]);
    struct outcome outcome = replay(&run, rest.data, rest.length);
    assert_int_equal(outcome.damages, 1);
    assert_int_equal(outcome.missing, 4);
    assert_int_equal(outcome.frames, 16);
    buffer_free(&rest);
    made_up_run_free(&run);
}

TEST(unknown_records_sections_and_fields_are_skipped)
{
    struct made_up_run run = made_up_run(6, 5);
    struct buffer later = {0};
    buffer_append(&later, run.recording.data, run.ends[2]);
    size_t start = record_open(&later);
    buffer_puts(&later, "from a later version");
    record_close(&later, start, 200);
    buffer_append(&later, run.recording.data + run.ends[2], run.recording.length - run.ends[2]);
    struct outcome outcome = replay(&run, later.data, later.length);
    assert_int_equal(outcome.frames, 6);
    assert_int_equal(outcome.damages, 0);

    struct encoder *encoder = encoder_new();
    struct decoder *decoder = decoder_new();
    buffer_clear(&later);
    assert_true(encoder_put(encoder, &later, run.frames[0], NULL));
    put_number(&later, 1000);
    put_group(&later, "more", 4);
    put_number(&later, BODY_EVENT);
    put_group(&later, "\x02\x63\x01x\x02hi\x00\x00\x07\x07", 11);
    struct frame *frame = decoder_get(decoder, later.data, later.length);
    assert_int_equal(frame->events.events[0].type, EVENT_REPLAY);
    assert_string_equal(frame->events.events[0].message, "hi");
    event_list_free(&frame->events);
    assert_same_frame(frame, run.frames[0]);
    frame_free(frame);
    decoder_free(decoder);
    encoder_free(encoder);
    buffer_free(&later);
    made_up_run_free(&run);
}

TEST(bodies_that_are_wrong_behind_a_right_checksum_are_refused_or_harmless)
{
    enum { FRAMES = 3, TRIES = 3000 };
    struct made_up_run run = made_up_run(FRAMES, 6);
    struct encoder *encoder = encoder_new();
    struct buffer bodies[FRAMES] = {0};
    for (size_t i = 0; i < FRAMES; i++)
        assert_true(encoder_put(encoder, &bodies[i], run.frames[i], NULL));
    struct decoder *decoder = decoder_new();
    size_t refused = 0;
    for (int try = 0; try < TRIES; try++) {
        struct buffer *victim = &bodies[random_below(&run.seed, FRAMES)];
        char *byte = &victim->data[random_below(&run.seed, victim->length)];
        char was = *byte;
        *byte = (char)random_next(&run.seed);
        struct monitor *monitor = monitor_new(
            (struct monitor_config){.keeps_history = true, .measure_sums = sums_measure});
        decoder_restart(decoder, false);
        size_t taken = 0;
        for (struct frame *frame;
             taken < FRAMES &&
             (frame = decoder_get(decoder, bodies[taken].data, bodies[taken].length));) {
            monitor_consume(monitor, frame);
            if (taken++ == 0)
                monitor_mark(monitor, START_MARK, &frame->events);
            frame_free(frame);
        }
        refused += taken < FRAMES;
        monitor_free(monitor);
        *byte = was;
    }
    assert_in_range(refused, TRIES / 10, TRIES - 1);
    for (size_t i = 0; i < FRAMES; i++)
        buffer_free(&bodies[i]);
    decoder_free(decoder);
    encoder_free(encoder);
    made_up_run_free(&run);
}

TEST(numbers_of_every_length_come_back_at_every_scale)
{
    for (uint16_t first_scale = 0; first_scale <= 256; first_scale += 8) {
        struct bit_writer out = {0};
        for (unsigned length = 0; length < 64; length++)
            put_scaled(&out, &(uint16_t){first_scale}, UINT64_MAX >> length);
        bit_writer_flush(&out);
        bool failed = false;
        struct bit_reader in = {.bytes = cursor_over(out.bytes.data, out.bytes.length, &failed)};
        for (unsigned length = 0; length < 64; length++)
            assert_int_equal(get_scaled(&in, &(uint16_t){first_scale}), UINT64_MAX >> length);
        assert_false(failed);
        buffer_free(&out.bytes);
    }
}

static uint64_t hash_double(uint64_t hash, double number)
{
    return hash_number(hash, (uint64_t)(union stat_peak){.rate = number}.level);
}

/* The hash is that of IEEE 754 doubles, rounded once. */
TEST(predictions_are_the_same_on_every_machine)
{
    uint64_t seed = 7;
    uint64_t hash = HASH_START;
    for (int i = 0; i < 100000; i++) {
        double seconds = predict_seconds(0, 1 + (int64_t)random_below(&seed, 2 * SECOND));
        double rate = predict_rate(random_next(&seed) >> i % 64, seconds);
        hash = hash_double(hash_double(hash, rate), predict_mean(rate, seconds));
        assert_int_equal(predict_bucket(rate), rate_bucket(rate));
    }
    assert_int_equal(hash, UINT64_C(0xbf391f20e0b580f5));
}

/* Make runs the tests from the top of the tree. */
TEST(version_1_decodes_to_the_same_bits_on_every_machine)
{
    struct buffer file = {0};
    assert_int_equal(buffer_read_file(&file, "tests/fixtures/recording-v1.nicstat"), 0);
    struct scanner scanner = scanner_of_memory(file.data, file.length);
    struct reader *reader = reader_new();
    uint64_t hash = HASH_START;
    for (struct record record; scanner_next(&scanner, &record) == SCAN_RECORD;) {
        struct frame_read played;
        if (reader_take(reader, &record, &played) != READ_FRAME)
            continue;
        for (size_t at = 0; at < played.frame->entry_count; at++) {
            const struct stat_set *set = played.frame->entries[at].block->set;
            for (size_t i = 0; set && i < set->layout->count; i++)
                hash =
                    hash_double(hash_number(hash, stat_set_value(set, i)->count ^
                                                      (uint64_t)stat_set_value(set, i)->peak.level),
                                stat_set_value(set, i)->rate);
        }
        frame_free(played.frame);
    }
    assert_int_equal(hash, UINT64_C(0x3fcd3ab322a00eea));
    reader_free(reader);
    buffer_free(&file);
}

RUN_TESTS(CASE(version_1_decodes_to_the_same_bits_on_every_machine),
          CASE(every_field_comes_back_and_repeated_blocks_stay_one),
          CASE(a_cut_at_any_byte_leaves_the_frames_before_it),
          CASE(a_wrong_bit_in_any_byte_is_noticed_and_costs_one_segment_at_most),
          CASE(a_whole_record_that_is_lost_is_noticed),
          CASE(unknown_records_sections_and_fields_are_skipped),
          CASE(bodies_that_are_wrong_behind_a_right_checksum_are_refused_or_harmless),
          CASE(numbers_of_every_length_come_back_at_every_scale),
          CASE(predictions_are_the_same_on_every_machine))
