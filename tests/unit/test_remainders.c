/* Counters that come and go without end, against a model that forgets nothing. */
#include <stdio.h>

#include "analysis/loss/verdict.h"
#include "recording/encoder.h"
#include "support.h"

enum { ROUNDS = 1500, NAMES_IN_USE = 300, MOST_STATS = 140 };

/* Lists only this counter, which has ended and began at zero. */
static void list_one(struct rig *rig, const char *name, const char *instance)
{
    static const struct reading_note final = {.is_final = true};
    struct stat_decl decl = stat_declare(name, STAT_COUNTER, STAT_UNIT_PACKETS);
    decl.instance = instance;
    decl.dir = STAT_RX;
    decl.trouble = STAT_DROP;
    decl.created_on_use = true;
    stat_layout_unref(rig->layout);
    rig->layout = must_have(stat_layout_new());
    must_succeed(stat_layout_add(rig->layout, &decl));
    must_succeed(stat_meter_set_layout(rig->meter, rig->layout));
    rig->context.notes = &final;
    rig->context.note_count = 1;
}

static const struct source_track *track_of(const struct rig *rig)
{
    return monitor_device_state(rig->monitor, rig->device.id)->tracks;
}

static uint64_t exact_total(const struct rig *rig, const char *mark)
{
    uint64_t total = 0;
    for (size_t i = 0; i < track_stat_count(track_of(rig)); i++) {
        struct stat_value value = track_since(track_of(rig), rig_from(rig, mark).mark, i);
        if (!track_decl(track_of(rig), i)->instance)
            continue;
        assert_false(value.flags & STAT_LOWER_BOUND);
        assert_in_range(value.count, 0, UINT32_MAX);
        total += value.count;
    }
    return total;
}

/* A name may even be let go and used again between two frames. */
TEST(totals_stay_exact_for_every_baseline)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    uint64_t seed = 1;
    uint64_t total = 0;
    uint64_t since_reset = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        char instance[32];
        snprintf(instance, sizeof instance, "%u root", (unsigned)random_below(&seed, NAMES_IN_USE));
        list_one(&rig, "drops", instance);
        uint64_t drops = random_below(&seed, 1000);
        total += drops;
        since_reset += drops;
        if (round % 500 > 200) {
            must_succeed(stat_meter_read(rig.meter, &(struct stat_reading){drops, true},
                                         &rig.context, &(struct meter_breaks){0}));
            continue;
        }
        bool marks = round % 170 == 0;
        rig_frame(&rig, &drops, marks ? "reset" : NULL);
        since_reset = marks ? 0 : since_reset;
        assert_int_equal(exact_total(&rig, "start"), total);
        assert_int_equal(exact_total(&rig, "reset"), since_reset);
        assert_in_range(track_stat_count(track_of(&rig)), 1, MOST_STATS);
    }
    rig_stop(&rig);
}

static uint64_t lost_since(const struct rig *rig, const char *mark)
{
    const struct baseline_view from = rig_from(rig, mark);
    struct verdict verdict = verdict_find(&from, NULL);
    uint64_t lost = verdict.harmful + verdict.unclear;
    verdict_free(&verdict);
    return lost;
}

TEST(of_renamed_counters_that_may_overlap_the_largest_stands)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    rig_frame(&rig, VALUES(0), "start");
    for (unsigned round = 0; round < 400; round++) {
        char name[32];
        snprintf(name, sizeof name, "rx_odd%u_drops", round);
        list_one(&rig, name, NULL);
        rig_frame(&rig,
                  VALUES(round == 5    ? 900
                         : round == 20 ? 70
                                       : 3),
                  round == 9 ? "reset" : NULL);
    }
    assert_in_range(track_stat_count(track_of(&rig)), 1, MOST_STATS);
    assert_int_equal(lost_since(&rig, "start"), 900);
    assert_int_equal(lost_since(&rig, "reset"), 70);
    assert_true(rig_row(&rig, "reset", "other_drops").value.flags & STAT_LOWER_BOUND);
    rig_stop(&rig);
}

TEST(a_segment_of_ever_new_layouts_is_soon_full)
{
    struct rig rig = rig_start(NAMES("rx_packets"));
    struct encoder *encoder = encoder_new();
    struct buffer body = {0};
    unsigned frames = 0;
    for (; frames < 512 && !encoder_is_crowded(encoder); frames++) {
        char instance[32];
        snprintf(instance, sizeof instance, "%u", frames);
        list_one(&rig, "drops", instance);
        rig_frame(&rig, VALUES(1), NULL);
        const struct frame frame = {.devices = rig.monitor->devices,
                                    .entries =
                                        &(struct frame_entry){.block = track_of(&rig)->block},
                                    .entry_count = 1};
        assert_true(encoder_put(encoder, &body, &frame, NULL));
    }
    assert_in_range(frames, 100, 200);
    buffer_free(&body);
    encoder_free(encoder);
    rig_stop(&rig);
}

RUN_TESTS(CASE(totals_stay_exact_for_every_baseline),
          CASE(of_renamed_counters_that_may_overlap_the_largest_stands),
          CASE(a_segment_of_ever_new_layouts_is_soon_full))
