/* Inputs and pipelines by themselves, with no run and no reporter. */
#include "support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "run/input_text.h"

struct replay {
    struct short_text path;
    char *target;
    struct options options;
    struct pipeline pipeline;
    struct input *input;
};

static void open_dumps(struct replay *replay, int first, int second)
{
    int file = memfd_create("dumps", 0);
    assert_true(dprintf(file,
                        "NIC statistics:\n rx_packets: %d\nNIC statistics:\n rx_packets: %d\n",
                        first, second) > 0);
    replay->path = format_short("/proc/self/fd/%d", file);
    replay->target = replay->path.text;
    replay->options =
        (struct options){.targets = &replay->target, .target_count = 1, .replay = true};
    pipeline_init(&replay->pipeline, &replay->options, false);
    struct opened_input opened;
    struct error error;
    assert_int_equal(input_open(&opened, replay->target, &error), 0);
    replay->input = input_text_open(&replay->pipeline, opened, &error);
    assert_non_null(replay->input);
    close(file);
}

static void check_delta_and_close(struct replay *replay, uint64_t delta)
{
    assert_true(replay->pipeline.has_last_frame);
    struct rows rows = {0};
    rows_select(&rows, &(struct baseline_view){.monitor = replay->pipeline.monitor},
                &(struct row_query){0});
    assert_int_equal(rows.count, 1);
    assert_int_equal(rows.list[0].value.count, delta);
    rows_free(&rows);
    pipeline_free(&replay->pipeline);
    replay->input->ops->close(replay->input);
}

TEST(two_pipelines_take_their_frames_in_turn_and_stay_apart)
{
    struct replay a;
    struct replay b;
    open_dumps(&a, 100, 130);
    open_dumps(&b, 5, 12);
    int turns = 0;
    while (a.input->ops->advance(a.input) == INPUT_ADVANCED) {
        assert_int_equal(b.input->ops->advance(b.input), INPUT_ADVANCED);
        assert_true(++turns < 10);
    }
    check_delta_and_close(&a, 30);
    check_delta_and_close(&b, 7);
}

RUN_TESTS(CASE(two_pipelines_take_their_frames_in_turn_and_stay_apart))
