/*
 * Records a made-up day through the real meter and recorder, and measures its size, how long any
 * moment takes to open, and the memory of a replay. docs/internals/performance.md has the method.
 */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "options/parse.h"
#include "recording/records.h"
#include "run/run.h"
#include "run/timeline.h"
#include "util/alloc.h"
#include "util/io_thread.h"
#include "util/signals.h"
#include "util/text.h"

enum { QUEUES = 100, PER_QUEUE = 20, COUNTERS = QUEUES * PER_QUEUE, HOUR = 3600, DAY = 24 * HOUR };
enum { MOMENTS = 25, SIZE_TARGET_MB = 50, OPEN_TARGET_MS = 200, MEMORY_SLACK_KB = 2048 };

enum { LOSS_COUNTER = 2, LOSS_PERIOD = 600, LOSS_SECONDS = 5, EPISODES_TARGET_MS = 5000 };

#define MIDNIGHT INT64_C(1767225600)

struct traffic_source {
    unsigned short seed[3];
    struct stat_meter *meter;
    struct stat_reading readings[COUNTERS];
    struct device_list *devices;
};

static double normal(struct traffic_source *source)
{
    return sqrt(-2 * log(1 - erand48(source->seed))) * cos(2 * M_PI * erand48(source->seed));
}

static void declare_counters(struct traffic_source *source)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    for (int i = 0; i < COUNTERS; i++) {
        int part = i % PER_QUEUE;
        struct short_text name =
            part > 1 ? format_short("rx%d_event_%d", i / PER_QUEUE, part)
                     : format_short("rx%d_%s", i / PER_QUEUE, part ? "bytes" : "packets");
        struct stat_decl decl =
            stat_declare(name.text, STAT_COUNTER, part == 1 ? STAT_UNIT_BYTES : STAT_UNIT_PACKETS);
        decl.dir = STAT_RX;
        decl.queue = i / PER_QUEUE;
        decl.packets = part == 1 ? i - 1 : STAT_NONE;
        decl.coverage = part > 1 ? STAT_COVERS_SOME : STAT_COVERS_ALL;
        if (i == LOSS_COUNTER) {
            decl.name = "rx_missed_errors";
            decl.queue = STAT_NONE;
            decl.trouble = STAT_DROP;
        }
        must_succeed(stat_layout_add(layout, &decl));
        source->readings[i] =
            (struct stat_reading){i % 3 && part > 1 ? 0 : (uint64_t)nrand48(source->seed), true};
    }
    must_succeed(stat_meter_set_layout(source->meter, layout));
    stat_layout_unref(layout);
}

static void count_traffic(struct traffic_source *source, int second)
{
    if ((second + LOSS_PERIOD / 2) % LOSS_PERIOD < LOSS_SECONDS)
        source->readings[LOSS_COUNTER].value += 100;
    double load = 1 + 0.5 * sin(2 * M_PI * second / DAY);
    for (int queue = 0; queue < QUEUES; queue++) {
        double mean = load * pow(10, 2 + 4.0 * queue / (QUEUES - 1));
        double packets = fmax(1, round(mean * (1 + 0.1 * normal(source))));
        double bytes = 800 * packets + 600 * sqrt(packets) * normal(source);
        source->readings[queue * PER_QUEUE].value += (uint64_t)packets;
        source->readings[queue * PER_QUEUE + 1].value += (uint64_t)fmax(bytes, 60);
    }
}

static struct frame *next_frame(struct traffic_source *source, int second)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->cause = second ? FRAME_TICK : FRAME_MARK;
    text_copy(frame->mark, sizeof frame->mark, second ? "" : START_MARK);
    frame->time = (1000 + second) * SECOND + nrand48(source->seed) % 200000;
    frame->wall = frame->time + (MIDNIGHT - 1000) * SECOND + nrand48(source->seed) % 100;
    frame->interval = SECOND;
    frame->ticks_taken = frame->sampling.taken = (uint64_t)second;
    frame->devices = device_list_ref(source->devices);

    count_traffic(source, second);
    struct meter_context context = {.period = SECOND, .cut = second == 0, .may_lag = true};
    context.window.begun = frame->time + nrand48(source->seed) % 100000;
    context.window.ended = context.window.begun + 500000 + nrand48(source->seed) % 300000;
    struct meter_breaks breaks;
    must_succeed(stat_meter_read(source->meter, source->readings, &context, &breaks));
    struct source_block *block = block_new();
    block->source = "ethtool";
    must_succeed(stat_meter_take(source->meter, &block->set));
    frame_add(frame,
              (struct frame_entry){.block = block, .device_id = 1, .window = context.window});
    return frame;
}

static _Noreturn void give_up(const char *reason)
{
    log_error("%s", reason);
    exit(EXIT_FAILURE);
}

/* Returns the size, and adds up the time that recording took. */
static double record(const char *path, int seconds, int64_t *spent)
{
    struct traffic_source source = {
        .seed = {1, 2, 3}, .meter = must_have(stat_meter_new()), .devices = device_list_new(1)};
    source.devices->devices[0] = (struct device){.id = 1, .ifindex = 2, .name = "eth0", .up = true};
    declare_counters(&source);
    struct origin origin = origin_here("", 0);
    struct logs logs = {.stop_requested = signals_stop_was_asked, .timeout_ns = NO_TIMEOUT};
    struct event_list faults = {0};
    struct error error;
    unlink(path);
    if (logs_add(&logs, path, clock_wall(), &error))
        give_up(error.text);
    struct frame *before = NULL;
    for (int second = 0; second <= seconds; second++) {
        struct frame *frame = next_frame(&source, second);
        int64_t begun = clock_monotonic();
        logs_record(&logs,
                    &(struct frame_to_write){frame, before, (uint64_t)second, .origin = &origin},
                    &faults);
        *spent += clock_monotonic() - begun;
        frame_free(before);
        before = frame;
    }
    double size = (double)sink_size(logs.list[0].file->sink);
    if (logs_finish(&logs))
        exit(EXIT_FAILURE);
    frame_free(before);
    device_list_unref(source.devices);
    stat_meter_free(source.meter);
    return size;
}

struct cost {
    double elapsed_ms, cpu_ms;
    long kilobytes;
};

static struct cost cost_since(int64_t begun, const struct rusage *usage)
{
    return (struct cost){clock_seconds(clock_monotonic() - begun) * 1e3,
                         (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1e3 +
                             (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e3,
                         usage->ru_maxrss};
}

/* All that the screen does before it draws. */
static int open_for_screen(const char *const *arguments)
{
    int count = 0;
    while (arguments[count])
        count++;
    struct options options;
    struct run run;
    struct error error;
    if (options_parse(&options, count, (char **)arguments, &error) ||
        run_start(&run, &options, true, &error))
        give_up(error.text);
    run_take_frames(&run);
    return pipeline_has_baseline(&run.pipeline) &&
                   run.pipeline.monitor->wall >= run.input->timeline->cursor->from
               ? 0
               : EXIT_FAILURE;
}

/* The memory is the child's own, as this process is small when it forks. */
static struct cost run_program(const char *const *arguments, bool for_screen, const char *output)
{
    int64_t begun = clock_monotonic();
    pid_t child = fork();
    if (child == 0 && for_screen)
        _exit(open_for_screen(arguments));
    if (child == 0) {
        dup2(open(output, O_WRONLY | O_CREAT | O_TRUNC, 0600), STDOUT_FILENO);
        execv(arguments[0], (char *const *)arguments);
        _exit(EXIT_FAILURE);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status)
        give_up("the replay failed");
    return cost_since(begun, &usage);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static const char *verdict(bool is_met, bool *all_met)
{
    *all_met &= is_met;
    return is_met ? "met" : "MISSED";
}

static void time_moments(const char *program, const char *path, bool for_screen, bool *all_met)
{
    double times[MOMENTS];
    double most_cpu = 0;
    for (int i = 0; i < MOMENTS; i++) {
        struct short_text from = format_short("+%d", 1 + (DAY - 2) / (MOMENTS - 1) * i);
        struct cost cost =
            run_program((const char *[]){program, "--no-config", "--replay", path, "--from",
                                         from.text, "-n", "1", "-o", "json", NULL},
                        for_screen, "/dev/null");
        times[i] = cost.elapsed_ms;
        most_cpu = fmax(most_cpu, cost.cpu_ms);
    }
    qsort(times, MOMENTS, sizeof times[0], compare_times);
    printf("a moment %-14s median %.0f ms, slowest of %d %.0f ms (CPU %.0f ms); target %d: %s\n",
           for_screen ? "for the screen" : "as a report", times[MOMENTS / 2], MOMENTS,
           times[MOMENTS - 1], most_cpu, OPEN_TARGET_MS,
           verdict(times[MOMENTS - 1] < OPEN_TARGET_MS, all_met));
}

static void time_episodes(const char *program, const char *path, bool *all_met)
{
    struct buffer output = {0};
    struct buffer text = {0};
    buffer_printf(&output, "%s.out", path);
    struct cost cost = run_program((const char *[]){program, "--replay", path, "--summary", NULL},
                                   false, output.data);
    int count = 0;
    must_succeed(buffer_read_file(&text, output.data));
    for (const char *at = buffer_text(&text); (at = strstr(at, "\n# episode ")); at++)
        count++;
    printf("%-23s %d of %d in %.1f s (CPU %.1f s); target %d s: %s\n", "its episodes", count,
           DAY / LOSS_PERIOD, cost.elapsed_ms / 1000, cost.cpu_ms / 1000, EPISODES_TARGET_MS / 1000,
           verdict(count == DAY / LOSS_PERIOD && cost.elapsed_ms < EPISODES_TARGET_MS, all_met));
    run_program((const char *[]){program, "--replay", path, "-o", "html", NULL}, false,
                output.data);
    must_succeed(buffer_read_file(&text, output.data));
    printf("%-23s %.0f kB; target 1 MB: %s\n", "its HTML", (double)text.length / 1e3,
           verdict(text.length < 1000000, all_met));
    buffer_free(&output);
    buffer_free(&text);
}

static bool record_in_child(const char *hour, const char *day)
{
    if (fork() == 0) {
        int64_t spent = 0;
        bool is_met = true;
        record(hour, HOUR, &spent);
        double size = record(day, DAY, &spent);
        printf("%-23s %.1f MB, %.0f bytes and %.0f us a frame; target %d MB: %s\n", "a day",
               size / 1e6, size / DAY, clock_seconds(spent) * 1e6 / (HOUR + DAY), SIZE_TARGET_MB,
               verdict(size <= SIZE_TARGET_MB * 1e6, &is_met));
        exit(is_met ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    return wait(&status) > 0 && status == 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        give_up("give the program, and a directory for the recordings");
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct buffer paths[2] = {0};
    buffer_printf(&paths[0], "%s/hour" RECORDING_EXTENSION, argv[2]);
    buffer_printf(&paths[1], "%s/day" RECORDING_EXTENSION, argv[2]);
    printf("%d counters at 1 s, %d of them moving\n", COUNTERS, 2 * QUEUES);
    bool all_met = record_in_child(paths[0].data, paths[1].data);

    struct cost whole[2];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        whole[i] =
            run_program((const char *[]){argv[1], "--replay", paths[i].data, "--summary", NULL},
                        false, "/dev/null");
    printf("%-23s %.1f s of CPU; %.1f MB of memory, and %.1f MB for an hour: %s\n",
           "replaying all of it", whole[1].cpu_ms / 1000, (double)whole[1].kilobytes / 1024,
           (double)whole[0].kilobytes / 1024,
           verdict(whole[1].kilobytes < whole[0].kilobytes + MEMORY_SLACK_KB, &all_met));
    time_episodes(argv[1], paths[1].data, &all_met);
    time_moments(argv[1], paths[1].data, false, &all_met);
    time_moments(argv[1], paths[1].data, true, &all_met);
    buffer_free(&paths[0]);
    buffer_free(&paths[1]);
    return all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
