#include "run/run.h"

#include <stdlib.h>
#include <unistd.h>

#include "analysis/sum_measure.h"
#include "output/exporter.h"
#include "output/formats.h"
#include "output/own_cost.h"
#include "run/player.h"
#include "run/timeline.h"
#include "sources/kernel/namespace.h"
#include "util/clock.h"
#include "util/io_thread.h"
#include "util/signals.h"
#include "util/text.h"

bool run_exports(const struct options *options)
{
    bool is_wanted = options->format == &prometheus_format;
    struct error unused;
    for (size_t i = 0; i < options->log_count; i++)
        is_wanted |= report_format_of_file(options->logs[i], &unused) == &prometheus_format;
    return is_wanted;
}

static void start_exporter(struct run *run)
{
    const struct options *options = run->options;
    if (run_exports(options))
        run->exporter = exporter_new((struct exporter_config){
            .counts_growth = options->since != NULL, .names_namespace = options->netns != NULL});
}

static int open_outputs(struct run *run, struct error *error)
{
    const struct options *options = run->options;
    /* A replay can wait for its outputs as long as they like, and lose nothing. */
    bool has_live_logs = options->log_count && !options->replay;
    if (!run->on_screen && !options->quiet)
        run->out = printer_new(options->format ? options->format : &text_format,
                               signals_stop_was_asked, has_live_logs);
    if (has_live_logs)
        log_errors_without_waiting();
    start_exporter(run);
    run->logs.stop_requested = signals_stop_was_asked;
    run->logs.have_threads = !options->replay;
    run->logs.timeout_ns = NO_TIMEOUT;
    run->logs.size_limit = options->log_limit;
    run->logs.of_tree = options->tree;
    for (size_t i = 0; i < options->log_count; i++)
        if (logs_add(&run->logs, options->logs[i], options->replay ? NO_WALL_TIME : clock_wall(),
                     error))
            return -1;
    for (const struct log *log = run->logs.list; log && log < run->logs.list + run->logs.count;
         log++)
        if (options->wire && log->file->sink && csv_lacks_wire_rate(&log->file->sink->state))
            log_error("%s has no wire_rate column, and keeps the columns it has", log_name(log));
    return 0;
}

static int start_sampler(struct run *run, struct error *error)
{
    const struct options *options = run->options;
    if (options->netns && (run->home_namespace = namespace_enter(options->netns, error)) < 0)
        return -1;
    namespace_name(run->namespace_name, sizeof run->namespace_name);
    struct source_paths paths = SYSTEM_PATHS;
    if (options->netns && (run->sysfs = namespace_open_sysfs()) >= 0) {
        run->sysfs_path = format_short("/proc/self/fd/%d", run->sysfs);
        paths.sys = run->sysfs_path.text;
    }
    run->since.context = (struct device_context){paths.sys, options->userspace_targets};
    const struct sampler_config config = {
        .sources = options->sources,
        .paths = paths,
        .targets = {options->targets, options->target_count},
        .watches_links = options->target_count || !options->userspace_target_count,
        .userspace_targets = options->userspace_targets,
        .userspace_target_count = options->userspace_target_count,
        .globs_may_wait = options->command != NULL,
        .interval = options->interval,
        .sample = options->sample,
        .fast_sources = options->fast_sources,
        .burst_threshold = options->burst_threshold,
        .speed_mbit = options->speed_mbit,
        .profiles = options->profile,
        .thorough = options->summary || options->list,
        .ticks = options->count,
    };
    run->sampler = sampler_start(&config, error);
    return run->sampler ? 0 : -1;
}

static int open_replay(struct run *run, struct error *error)
{
    const struct options *options = run->options;
    struct opened_input input;
    if (input_open(&input, options->targets[0], error))
        return -1;
    if (input.is_recording) {
        run->player = player_open(run, input, error);
        return run->player ? 0 : -1;
    }
    if (options->from.kind || options->to.kind) {
        close(input.descriptor);
        return FAIL(error, "--from and --to are for recordings, not saved text");
    }
    const struct text_import_config config = {
        .first = input_as_text(input),
        .paths = options->targets,
        .path_count = options->target_count,
        .driver = options->driver,
        .interval = options->interval_was_given ? options->interval : 0,
        .speed_mbit = options->speed_mbit,
    };
    run->replay = text_import_open(&config, error);
    return run->replay ? 0 : -1;
}

int run_start(struct run *run, const struct options *options, bool on_screen, struct error *error)
{
    *run =
        (struct run){.options = options, .on_screen = on_screen, .home_namespace = -1, .sysfs = -1};
    run->monitor =
        monitor_new((struct monitor_config){on_screen, options->speed_mbit, sums_measure});
    run->since.options = options;
    if (since_load(&run->since, error))
        return -1;
    /* Reading a pipe may never end, so until then a signal is left to kill us. */
    if (options->replay && open_replay(run, error))
        return -1;
    run->signal_descriptor = signals_catch(error);
    if (run->signal_descriptor < 0 || (!options->replay && start_sampler(run, error)))
        return -1;
    run->origin = origin_here(run->namespace_name, options->speed_mbit);
    /* Targets are checked first, so that a mistyped one leaves no empty log behind. */
    run->ready = open_outputs(run, error) == 0;
    return run->ready ? 0 : -1;
}

void run_ask_to_finish(struct run *run)
{
    if (run->replay)
        text_import_finish(run->replay);
    else if (run->player)
        player_finish(run->player);
    else
        sampler_finish(run->sampler);
}

int run_descriptor(const struct run *run)
{
    if (run->player)
        return player_descriptor(run->player);
    return run->replay ? -1 : sampler_descriptor(run->sampler);
}

int run_timeout_ms(const struct run *run)
{
    if (run->player)
        return player_timeout_ms(run->player);
    return run->replay && !run->has_last_frame ? 0 : -1;
}

struct timeline *run_timeline(const struct run *run)
{
    return run->player ? run->player->timeline : NULL;
}

void run_ask_for_mark(struct run *run, const char *name)
{
    if (run->sampler)
        sampler_mark(run->sampler, name);
    if (run->player && run_has_baseline(run))
        run_mark(run, name);
    if (run_timeline(run))
        timeline_keep_mark(run_timeline(run), name);
}

/* A mark with no name closes a frame at once, and sets no baseline. */
void run_ask_to_stop_logs(struct run *run)
{
    run->is_closing_logs = run->sampler != NULL;
    if (run->sampler)
        sampler_mark(run->sampler, "");
    else
        logs_stop(&run->logs);
}

void run_begin_anew(struct run *run, const struct origin *origin)
{
    run_settle_reports(run);
    uint32_t speed_mbit = run->options->speed_mbit ? run->options->speed_mbit : origin->speed_mbit;
    text_copy(run->namespace_name, sizeof run->namespace_name, origin->namespace_name);
    run->origin = origin_here(run->namespace_name, speed_mbit);
    text_copy(run->origin.host, sizeof run->origin.host, origin->host);
    frame_free(run->previous);
    run->previous = NULL;
    run->frame_number = 0;
    run->is_leading_in = false;
    exporter_free(run->exporter);
    start_exporter(run);
    monitor_free(run->monitor);
    run->monitor = monitor_new((struct monitor_config){run->on_screen, speed_mbit, sums_measure});
    run->monitors_made++;
}

/* Logs and --fail-if get what has happened since the last report. */
static void take_last_frame(struct run *run)
{
    run_ask_to_finish(run);
    while (!run->has_last_frame) {
        run->ended = false;
        run_wait_for_frames(run);
    }
}

static void print_own_cost(const struct run *run)
{
    struct buffer text = {0};
    own_cost_write(&text, run->monitor);
    if (text.length)
        fputs(buffer_text(&text), stderr);
    else if (run->options->replay && run->ready)
        log_error("what was replayed holds no profile");
    buffer_free(&text);
}

struct nicstat_shard *run_timer(const struct run *run)
{
    return run->sampler ? profile_timer(sampler_profile(run->sampler), PROFILE_WHOLE) : NULL;
}

int run_finish(struct run *run)
{
    struct printer *out = run->out;
    run->out = NULL; /* the last frame is not for it */
    bool logs_work = logs_are_on(&run->logs) && !logs_have_all_failed(&run->logs);
    if (run->ready && !run->options->summary &&
        (logs_work || run->options->fail_if || run->options->profile))
        take_last_frame(run);
    sampler_stop(run->sampler);
    if (run->options->profile)
        print_own_cost(run);
    text_import_close(run->replay);
    bool failed = logs_finish(&run->logs) || run->failed;
    failed |= printer_finish(out) != 0;
    rows_free(&run->rows);
    exporter_free(run->exporter);
    since_free(&run->since);
    event_list_free(&run->unprinted);
    event_list_free(&run->unlogged);
    event_list_free(&run->unrecorded);
    frame_free(run->previous);
    monitor_free(run->monitor);
    player_close(run->player);
    if (run->home_namespace >= 0)
        close(run->home_namespace);
    if (run->sysfs >= 0)
        close(run->sysfs);
    bool matched = fail_check_finish(&run->fail_check);
    if (failed)
        return EXIT_FAILURE;
    return matched ? EXIT_MATCHED : EXIT_SUCCESS;
}

bool run_has_baseline(const struct run *run)
{
    return run->monitor->mark_count > 0 && !run->is_leading_in;
}
