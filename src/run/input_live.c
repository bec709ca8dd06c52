#include "run/input_live.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sampler/sampler.h"
#include "sources/kernel/namespace.h"
#include "sources/kernel/procfs.h"
#include "sources/netns/netns_holder.h"
#include "util/alloc.h"
#include "util/signals.h"
#include "util/text.h"

struct live_input {
    struct input input;
    struct sampler *sampler;
    bool has_reasons;
    int sysfs; /* of the namespace that --netns entered, or -1 */
    struct short_text sysfs_path;
    struct netns_name container; /* if --netns named one */
};

static struct sampler *sampler_of(const struct input *input)
{
    return ((const struct live_input *)input)->sampler;
}

static enum input_status advance(struct input *input)
{
    struct frame *frame = sampler_next_frame(sampler_of(input));
    if (!frame)
        return INPUT_WAITS;
    struct nicstat_shard *timer = input_begin_span(input, "frame");
    struct frame *spare = pipeline_take_frame(input->pipeline, frame, 0, true);
    if (spare)
        sampler_give_back(sampler_of(input), spare);
    input_end_span(timer);
    return INPUT_ADVANCED;
}

struct frame *input_live_read(struct input *input, int signal_descriptor)
{
    struct pollfd waits[] = {{.fd = signal_descriptor, .events = POLLIN},
                             {.fd = input_descriptor(input), .events = POLLIN}};
    struct frame *frame;
    while (!(frame = sampler_next_frame(sampler_of(input))) && !signals_take().stop)
        (void)poll(waits, COUNT_OF(waits), -1);
    return frame;
}

static void hurry(struct input *input)
{
    sampler_hurry(sampler_of(input));
}

static void finish(struct input *input)
{
    sampler_finish(sampler_of(input));
}

static int descriptor(const struct input *input)
{
    return sampler_descriptor(sampler_of(input));
}

static void mark(struct input *input, const char *name)
{
    sampler_mark(sampler_of(input), name);
}

static void set_interval(struct input *input, int64_t interval)
{
    sampler_set_interval(sampler_of(input), interval);
}

static void set_sampling(struct input *input, int64_t sample, double burst_threshold)
{
    sampler_set_sampling(sampler_of(input), sample, burst_threshold);
}

static int add_reasons(struct input *input, struct error *error)
{
    struct live_input *live = (struct live_input *)input;
    for (const struct source **source = input->pipeline->options->sources; *source; source++)
        live->has_reasons |= *source == &reasons_source;
    if (live->has_reasons)
        return FAIL(error, "drop reasons are being counted already");
    live->has_reasons = sampler_add_source(live->sampler, &reasons_source, error) == 0;
    return live->has_reasons ? 0 : -1;
}

static void stop(struct input *input)
{
    sampler_stop(sampler_of(input));
}

static void close_input(struct input *input)
{
    struct live_input *live = (struct live_input *)input;
    if (input->home_namespace >= 0)
        close(input->home_namespace);
    if (live->sysfs >= 0)
        close(live->sysfs);
    free(live);
}

static const struct input_ops ops = {
    .name = "live devices",
    .advance = advance,
    .finish = finish,
    .close = close_input,
    .descriptor = descriptor,
    .mark = mark,
    .set_interval = set_interval,
    .set_sampling = set_sampling,
    .add_reasons = add_reasons,
    .hurry = hurry,
    .stop = stop,
};

static int enter(struct live_input *live, const char *wanted, struct error *error)
{
    struct buffer path = {0};
    size_t matches =
        namespace_inode(wanted) ? 0 : netns_find_container(wanted, &path, &live->container);
    uint64_t home_inode = netns_own_inode();
    if (matches == 0)
        namespace_path(&path, wanted);
    if (matches > 1)
        error_set(
            error,
            "%zu containers or pods are called '%.256s'; give a pod as NAMESPACE/NAME, or a PID",
            matches, wanted);
    else
        live->input.home_namespace = namespace_enter(matches ? path.data : wanted, error);
    struct origin *origin = &live->input.pipeline->origin;
    if (netns_own_inode() != home_inode && path.length < sizeof origin->entered_path)
        text_copy(origin->entered_path, sizeof origin->entered_path, path.data);
    buffer_free(&path);
    return live->input.home_namespace < 0 ? -1 : 0;
}

static int start_sampler(struct live_input *live, struct error *error)
{
    struct pipeline *pipeline = live->input.pipeline;
    const struct options *options = pipeline->options;
    /* A single namespace is entered, and is then watched as if the program had been started there.
     */
    bool is_single = options->namespace_count == 1 && !namespace_is_glob(options->namespaces[0]);
    uint64_t home_inode = options->namespace_count ? netns_own_inode() : 0;
    if (options->namespace_count || options->all_namespaces)
        procfs_follow_threads();
    if (is_single && enter(live, options->namespaces[0], error))
        return -1;
    struct utsname system;
    if (uname(&system) == 0)
        snprintf(pipeline->origin.kernel, sizeof pipeline->origin.kernel, "%.64s %.24s",
                 system.release, system.machine);
    namespace_name(pipeline->origin.namespace_name, sizeof pipeline->origin.namespace_name);
    if (live->container.name[0])
        text_copy(pipeline->origin.namespace_name, sizeof pipeline->origin.namespace_name,
                  live->container.name);
    struct source_paths paths = SYSTEM_PATHS;
    if (is_single && (live->sysfs = namespace_open_sysfs()) >= 0) {
        live->sysfs_path = format_short("/proc/self/fd/%d", live->sysfs);
        paths.sys = live->sysfs_path.text;
    }
    pipeline->since.context =
        (struct device_context){.sys = paths.sys, .userspace_targets = options->userspace_targets};
    struct entered_netns entered = {0};
    if (is_single && netns_own_inode() != home_inode) {
        entered = (struct entered_netns){netns_own_inode(), options->namespaces[0],
                                         live->input.home_namespace,
                                         .ends_run = !options->command && !pipeline->on_screen};
        pipeline->since.context.netns_inode = entered.inode;
        pipeline->since.context.netns_cookie = namespace_cookie();
    }
    const struct sampler_config config = {
        .sources = options->sources,
        .paths = paths,
        .targets = {.patterns = options->targets, .count = options->target_count},
        .namespaces = {options->all_namespaces, options->namespaces,
                       is_single ? 0 : options->namespace_count, pipeline->origin.namespace_name},
        .entered = entered,
        .watches_links = options->target_count || !options->userspace_target_count,
        .userspace_targets = options->userspace_targets,
        .userspace_target_count = options->userspace_target_count,
        .globs_may_wait = options->command != NULL,
        .runs_command = options->command != NULL,
        .interval = options->interval,
        .sample = options->sample,
        .fast_sources = options->fast_sources,
        .burst_threshold = options->burst_threshold,
        .speed_mbit = options->speed_mbit,
        .profiles = options->profile,
        .thorough = options->summary || options->list || options->loss_limit.text,
        .awaits_refresh =
            options->summary || (options->list && options->since) || options->loss_limit.text,
        .ticks = options->count,
    };
    live->sampler = sampler_start(&config, error);
    /* Only the sampler's threads stay, so that the namespace can be let go. */
    if (entered.inode)
        (void)namespace_join(entered.home);
    return live->sampler ? 0 : -1;
}

struct input *input_live_open(struct pipeline *pipeline, struct error *error)
{
    unsigned abilities = CAN_MARK | CAN_PAUSE | CAN_LOG | CAN_SET_INTERVAL | CAN_PROFILE |
                         FOLLOWS_CLOCK | KNOWS_SYSTEM;
    struct live_input *live = xcalloc(1, sizeof *live);
    *live = (struct live_input){.input = input_make(&ops, abilities, pipeline), .sysfs = -1};
    if (start_sampler(live, error)) {
        close_input(&live->input);
        return NULL;
    }
    live->input.profile = sampler_profile(live->sampler);
    return &live->input;
}
