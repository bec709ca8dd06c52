/* Where the frames of a run come from. Each kind of input embeds a `struct input` first. */
#ifndef RUN_INPUT_H
#define RUN_INPUT_H

#include "run/pipeline.h"

struct input;
struct nicstat_shard;
struct timeline;

enum input_status {
    INPUT_WAITS,
    INPUT_ADVANCED, /* the pipeline has a further frame, or has been told of the end */
    INPUT_FAILED,   /* it has said why on stderr */
};

struct input_ops {
    const char *name; /* for messages, in the plural */
    enum input_status (*advance)(struct input *input);
    /* Asks for a final frame. */
    void (*finish)(struct input *input);
    /* Only once nothing holds a part of any frame. */
    void (*close)(struct input *input);

    /* The rest are optional, and are called through the functions below. */
    int (*descriptor)(const struct input *input);
    int (*timeout_ms)(const struct input *input);
    void (*mark)(struct input *input, const char *name);
    void (*set_interval)(struct input *input, int64_t interval);
    void (*set_sampling)(struct input *input, int64_t sample, double burst_threshold);
    int (*add_reasons)(struct input *input, struct error *error);
    void (*hurry)(struct input *input);
    void (*stop)(struct input *input);
};

struct input {
    const struct input_ops *ops;
    unsigned abilities;
    struct pipeline *pipeline; /* which it gives its frames to */
    struct timeline *timeline; /* with CAN_SEEK; else NULL */
    struct profile *profile;   /* with CAN_PROFILE; else NULL */
    int home_namespace;        /* a descriptor of the one that --netns left, or -1 */
};

struct input input_make(const struct input_ops *ops, unsigned abilities, struct pipeline *pipeline);
/* Whether it has any of these. */
bool input_has(const struct input *input, unsigned abilities);

/* Readable while frames may be waiting; -1 where only time tells. */
int input_descriptor(const struct input *input);
/* Milliseconds until there may be a frame though that is not readable; -1 for never. */
int input_timeout_ms(const struct input *input);
/* Waits for one of those two. The sampler never keeps a frame long, whatever its sources do. */
void input_wait(const struct input *input);

/* Each of these does nothing if the input lacks the ability. */
/* Sets a baseline: at a fresh reading, or in a recording at the frame taken last. */
void input_mark(struct input *input, const char *name);
void input_set_interval(struct input *input, int64_t interval);
void input_set_sampling(struct input *input, int64_t sample, double burst_threshold);
void input_set_profiling(struct input *input, bool on);
/* Times a span of the main thread while profiling is on. The result is for input_end_span(). */
struct nicstat_shard *input_begin_span(const struct input *input, const char *name);
void input_end_span(struct nicstat_shard *timer);

/* Asks the kernel for its reasons from now on. It fails, and says why, if it cannot. */
int input_add_reasons(struct input *input, struct error *error);

/* Gives up waiting for NICs to refresh their counters. */
void input_hurry(struct input *input);
/* Ends its threads. The frames that it gave stay valid, and only closing may follow. */
void input_stop(struct input *input);

#endif
