#include "run/input.h"

#include <poll.h>

#include "sampler/profile.h"

struct input input_make(const struct input_ops *ops, unsigned abilities, struct pipeline *pipeline)
{
    return (struct input){
        .ops = ops, .abilities = abilities, .pipeline = pipeline, .home_namespace = -1};
}

bool input_has(const struct input *input, unsigned abilities)
{
    return input->abilities & abilities;
}

int input_descriptor(const struct input *input)
{
    return input->ops->descriptor ? input->ops->descriptor(input) : -1;
}

int input_timeout_ms(const struct input *input)
{
    return input->ops->timeout_ms ? input->ops->timeout_ms(input) : -1;
}

void input_wait(const struct input *input)
{
    (void)poll(&(struct pollfd){.fd = input_descriptor(input), .events = POLLIN}, 1,
               input_timeout_ms(input));
}

void input_mark(struct input *input, const char *name)
{
    if (input->ops->mark)
        input->ops->mark(input, name);
}

void input_set_interval(struct input *input, int64_t interval)
{
    if (input->ops->set_interval)
        input->ops->set_interval(input, interval);
}

void input_set_sampling(struct input *input, int64_t sample, double burst_threshold)
{
    if (input->ops->set_sampling)
        input->ops->set_sampling(input, sample, burst_threshold);
}

int input_add_reasons(struct input *input, struct error *error)
{
    if (!input->ops->add_reasons)
        return FAIL(error, "the kernel cannot be asked about %s", input->ops->name);
    return input->ops->add_reasons(input, error);
}

void input_set_profiling(struct input *input, bool on)
{
    if (input->profile)
        profile_switch(input->profile, on);
}

struct nicstat_shard *input_begin_span(const struct input *input, const char *name)
{
    struct nicstat_shard *timer =
        input->profile ? profile_timer(input->profile, PROFILE_WHOLE) : NULL;
    span_begin(timer, name);
    return timer;
}

void input_end_span(struct nicstat_shard *timer)
{
    span_end(timer);
}

void input_hurry(struct input *input)
{
    if (input->ops->hurry)
        input->ops->hurry(input);
}

void input_stop(struct input *input)
{
    if (input->ops->stop)
        input->ops->stop(input);
}
