#include "cli/batch.h"

#include <poll.h>

#include "cli/command.h"
#include "util/alloc.h"
#include "util/signals.h"

struct batch {
    struct run *run;
    struct command command;
    bool started, told_to_stop;
};

static void start_command(struct batch *batch)
{
    const struct options *options = batch->run->options;
    bool stdout_is_ours =
        options->records_to_stdout || (options->format && options->format != &text_format);
    struct error error;
    batch->started = true;
    if (command_start(&batch->command, options->command, stdout_is_ours,
                      batch->run->input->home_namespace, &error) == 0)
        return;
    log_error("%s", error.text);
    run_end(batch->run);
}

/* The first signal lets a command end in its own way, so that the summary holds all that it did. */
static void stop(struct batch *batch, struct pending_signals pending)
{
    struct run *run = batch->run;
    if (batch->command.pid && pending.to_us_alone)
        kill(batch->command.pid, pending.stop);
    if (batch->told_to_stop)
        input_hurry(run->input);
    if (!run->options->summary)
        run_end(run);
    else if (!batch->command.pid || batch->told_to_stop)
        run_ask_to_finish(run);
    batch->told_to_stop = true;
}

int batch_loop(struct run *run)
{
    struct batch batch = {.run = run};
    while (!run_has_ended(run)) {
        struct pollfd waits[] = {{.fd = run->signal_descriptor, .events = POLLIN},
                                 {.fd = input_descriptor(run->input), .events = POLLIN}};
        (void)poll(waits, COUNT_OF(waits), input_timeout_ms(run->input));
        struct pending_signals pending = signals_take();
        run_take_frames(run);
        if (pending.mark)
            input_mark(run->input, RESET_MARK);
        if (pending.stop)
            stop(&batch, pending);
        if (run->options->command && !batch.started && !batch.told_to_stop &&
            pipeline_has_baseline(&run->pipeline))
            start_command(&batch);
        if (command_reap(&batch.command))
            run_ask_to_finish(run);
    }
    const struct monitor *monitor = run->pipeline.monitor;
    if (batch.started && !monitor->has_namespaces &&
        (monitor->device_state_count == 0 || !device_state_name(monitor->device_states))) {
        log_error("no matching device existed at any reading");
        run->has_failed = true;
    }
    return batch.command.exit_status;
}
