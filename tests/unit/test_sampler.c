/* What a source can declare, as the sampler's threads honour it. */
#include "support.h"

#include <poll.h>

#include "sampler/sampler.h"
#include "sources/api/found_devices.h"

#define INTERVAL (10 * MILLISECOND)

static atomic_uint readings_taken;

static void *open_nothing(const struct source_paths *paths)
{
    (void)paths;
    readings_taken = 0;
    return NULL;
}

static enum source_status describe(struct source_call *call, struct stat_layout *layout)
{
    (void)call;
    const struct stat_decl decl = stat_declare("readings", STAT_COUNTER, STAT_UNIT_COUNT);
    must_succeed(stat_layout_add(layout, &decl));
    return SOURCE_OK;
}

static enum source_status sample(struct source_call *call, struct stat_reading *readings,
                                 size_t count)
{
    if (count == 0)
        return SOURCE_CHANGED;
    readings[0] = (struct stat_reading){.value = ++readings_taken, .present = true};
    event_add(&call->events, EVENT_LINK, device_name(call->device), "reading %u", readings_taken);
    return SOURCE_OK;
}

static void discover(void *shared, struct found_devices *found_devices)
{
    (void)shared;
    found_devices_add(found_devices, &(struct found_device_info){.key = 1, .name = "port0"});
}

static const struct source unlisted_source = {.name = "unlisted",
                                              .scope = SCOPE_HOST,
                                              .is_cheap = true,
                                              .open = open_nothing,
                                              .close = free,
                                              .describe = describe,
                                              .sample = sample};

static struct sampler *start(const struct source *source, int64_t interval, int64_t sample_period)
{
    const struct sampler_config config = {.sources = (const struct source *const[]){source, NULL},
                                          .interval = interval,
                                          .sample = sample_period,
                                          .thorough = true};
    struct error error;
    struct sampler *sampler = sampler_start(&config, &error);
    assert_non_null(sampler);
    return sampler;
}

static struct frame *next_frame(struct sampler *sampler)
{
    struct frame *frame;
    while (!(frame = sampler_next_frame(sampler)))
        assert_int_equal(poll(&(struct pollfd){sampler_descriptor(sampler), POLLIN, 0}, 1, 10000),
                         1);
    return frame;
}

static struct frame *final_frame(struct sampler *sampler)
{
    sampler_finish(sampler);
    struct frame *frame;
    while ((frame = next_frame(sampler))->cause != FRAME_FINAL)
        frame_free(frame);
    return frame;
}

TEST(a_source_is_read_only_at_the_start_and_the_end_within_its_least_period)
{
    struct source source = unlisted_source;
    source.least_period = 3600 * SECOND;
    struct sampler *sampler = start(&source, INTERVAL, MILLISECOND);
    for (int i = 0; i < 5; i++) {
        struct frame *frame = next_frame(sampler);
        assert_int_equal(frame->entries[0].block->state, STATE_OK);
        assert_true(stat_set_value(frame->entries[0].block->set, 0)->flags & STAT_PRESENT);
        assert_int_equal(frame->sampling.period, 0);
        frame_free(frame);
    }
    assert_int_equal(readings_taken, 1);
    frame_free(final_frame(sampler));
    assert_int_equal(readings_taken, 2);
    sampler_stop(sampler);
}

TEST(a_source_is_read_again_when_its_least_period_is_over)
{
    struct source source = unlisted_source;
    source.least_period = 5 * INTERVAL;
    int64_t begun = clock_monotonic();
    struct sampler *sampler = start(&source, INTERVAL, 0);
    for (int frames = 0; readings_taken < 3; frames++) {
        assert_in_range(frames, 0, 1000);
        frame_free(next_frame(sampler));
    }
    /* Each reading falls on the nearest tick. */
    assert_true(clock_monotonic() - begun >= 2 * source.least_period - INTERVAL);
    sampler_stop(sampler);
}

TEST(a_source_finds_devices_without_a_target_and_tells_of_events_once)
{
    struct source source = unlisted_source;
    source.scope = SCOPE_DEVICE;
    source.discover = discover;
    struct sampler *sampler = start(&source, 3600 * SECOND, 0);
    struct monitor *monitor = monitor_new((struct monitor_config){0});
    static const char *const lines[] = {"port0: reading 1", "port0: reading 2"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct frame *frame = i ? final_frame(sampler) : next_frame(sampler);
        assert_int_equal(frame->events.count, 1);
        assert_string_equal(event_line(frame->events.events).text, lines[i]);
        monitor_consume(monitor, frame);
        frame_free(frame);
    }
    const struct device_state *port = monitor_device_state_named(monitor, "port0");
    assert_non_null(port);
    assert_int_equal(port->tracks[0].traits->role, SOURCE_ROLE_OTHER);
    assert_string_equal(port->tracks[0].traits->instance_label, "part");
    monitor_free(monitor);
    sampler_stop(sampler);
}

RUN_TESTS(CASE(a_source_is_read_only_at_the_start_and_the_end_within_its_least_period),
          CASE(a_source_is_read_again_when_its_least_period_is_over),
          CASE(a_source_finds_devices_without_a_target_and_tells_of_events_once))
