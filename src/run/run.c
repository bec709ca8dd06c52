#include "run/run.h"

#include <stdlib.h>

#include "output/own_cost.h"
#include "run/input_live.h"
#include "run/input_recording.h"
#include "run/input_text.h"
#include "run/overlap.h"
#include "util/signals.h"

/* Frames can come as fast as they are written, and keys and signals need their turn. */
#define LONGEST_TURN (50 * MILLISECOND)

static struct input *open_replay(struct pipeline *pipeline, struct error *error)
{
    struct opened_input first;
    if (input_open(&first, pipeline->options->targets[0], error))
        return NULL;
    return (first.is_recording ? input_recording_open : input_text_open)(pipeline, first, error);
}

int run_open_outputs(struct run *run, struct error *error)
{
    run->reporter = (struct reporter){
        .options = run->options,
        .on_screen = run->pipeline.on_screen,
        .abilities = run->input->abilities,
        .profile = run->input->profile,
        .monitor = run->pipeline.monitor,
        .journal = run->pipeline.journal,
        .origin = &run->pipeline.origin,
    };
    run->pipeline.reporter = &run->reporter;
    run->is_ready = reporter_open(&run->reporter, error) == 0;
    return run->is_ready ? 0 : -1;
}

int run_start(struct run *run, const struct options *options, bool on_screen, struct error *error)
{
    *run = (struct run){.options = options};
    pipeline_init(&run->pipeline, options, on_screen);
    if (overlap_check(options, error) || since_load(&run->pipeline.since, error))
        return -1;
    /* Reading a pipe may never end, so until then a signal is left to kill us. */
    if (options->replay && !(run->input = open_replay(&run->pipeline, error)))
        return -1;
    run->signal_descriptor = signals_catch(error);
    if (run->signal_descriptor < 0)
        return -1;
    if (options->replay)
        signals_end_stuck_reads();
    if (!options->replay && !(run->input = input_live_open(&run->pipeline, error)))
        return -1;
    /* Targets are checked first, so that a mistyped one leaves no empty log behind. */
    return run_open_outputs(run, error);
}

void run_end(struct run *run)
{
    run->reporter.has_ended = true;
}

bool run_has_ended(const struct run *run)
{
    return run->reporter.has_ended;
}

bool run_take_frames(struct run *run)
{
    int64_t deadline = clock_monotonic() + LONGEST_TURN;
    bool taken = false;
    while (!run_has_ended(run)) {
        enum input_status status = run->input->ops->advance(run->input);
        if (status == INPUT_WAITS)
            break;
        if (status == INPUT_FAILED) {
            run->has_failed = true;
            run_end(run);
        }
        taken = true;
        if (clock_monotonic() >= deadline)
            break;
    }
    return taken;
}

void run_wait_for_frames(struct run *run)
{
    input_wait(run->input);
    run_take_frames(run);
}

void run_ask_to_finish(struct run *run)
{
    run->input->ops->finish(run->input);
}

void run_ask_to_stop_logs(struct run *run)
{
    run->reporter.is_closing_logs = input_has(run->input, FOLLOWS_CLOCK);
    if (run->reporter.is_closing_logs)
        input_mark(run->input, CLOSE_LOGS_MARK);
    else
        logs_stop(&run->reporter.logs);
}

/* Logs and the gates get what has happened since the last report. */
static void take_last_frame(struct run *run)
{
    const struct options *options = run->options;
    const struct logs *logs = &run->reporter.logs;
    bool logs_work = logs_are_on(logs) && !logs_are_over(logs);
    if (options->summary ||
        !(logs_work || options->fail_if || options->loss_limit.text || options->profile))
        return;
    run_ask_to_finish(run);
    while (!run->pipeline.has_last_frame) {
        run->reporter.has_ended = false;
        run_wait_for_frames(run);
    }
}

static void print_own_cost(const struct run *run)
{
    struct buffer text = {0};
    own_cost_write(&text, run->pipeline.monitor);
    if (text.length)
        fputs(buffer_text(&text), stderr);
    else if (run->is_ready && !input_has(run->input, CAN_PROFILE))
        log_error("what was replayed holds no profile");
    buffer_free(&text);
}

/* A run with no end of its own is whole whenever the user stops it. */
static const char *why_cut_short(const struct run *run)
{
    const struct options *options = run->options;
    const struct reporter *reporter = &run->reporter;
    bool has_own_end = options->count || options->command || options->replay;
    if (!reporter->has_last_frame && reporter->out && printer_has_ended(reporter->out))
        return "standard output was closed before the end";
    if (has_own_end && !input_has(run->input, CAN_SEEK) &&
        (signals_stop_was_asked() || !reporter->has_last_frame))
        return "the run was stopped before its end";
    return reporter->cut_short;
}

static int finish_gates(struct run *run, const char *cut_short)
{
    struct reporter *reporter = &run->reporter;
    const struct options *options = run->options;
    if (!run->is_ready)
        return EXIT_SUCCESS;
    enum gate_result of_stats =
        options->fail_if ? fail_check_finish(&reporter->fail_check, cut_short) : GATE_PASSED;
    enum gate_result of_loss =
        loss_gate_finish(&reporter->loss_gate, &options->loss_limit, cut_short);
    static const int statuses[] = {EXIT_SUCCESS, EXIT_CANNOT_TELL, EXIT_GATE_FAILED};
    return statuses[of_stats > of_loss ? of_stats : of_loss];
}

int run_finish(struct run *run)
{
    const char *cut_short = run->is_ready ? why_cut_short(run) : NULL;
    struct printer *out = run->reporter.out;
    run->reporter.out = NULL; /* the last frame is not for it */
    if (run->is_ready)
        take_last_frame(run);
    if (run->input)
        input_stop(run->input);
    if (run->options->profile)
        print_own_cost(run);
    reporter_judge_run(&run->reporter);
    bool failed = reporter_close(&run->reporter, out) || run->has_failed;
    pipeline_free(&run->pipeline);
    if (run->input)
        run->input->ops->close(run->input);
    int status = finish_gates(run, cut_short);
    return failed ? EXIT_FAILURE : status;
}
