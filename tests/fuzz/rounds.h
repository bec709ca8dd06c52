/* Reads one source round by round, as its worker would but with no thread. */
#ifndef FUZZ_ROUNDS_H
#define FUZZ_ROUNDS_H

#include "outputs.h"
#include "sampler/collector.h"

enum { MAX_COLLECTORS = 16, MAX_ROUNDS = 6 };

struct rounds {
    struct outputs outputs;
    const struct source *source;
    struct target target;
    struct found_devices *found_devices;
    struct collector_reader reader;
    struct collector *collectors[MAX_COLLECTORS];
    size_t collector_count;
    uint64_t count;
};

/* The current directory is both /proc and /sys. The outputs must be open. */
void rounds_start(struct rounds *rounds, const struct source *source);
/* For a source that finds its own devices. If this fails, rounds_stop() must still follow. */
bool rounds_attach(struct rounds *rounds, const char *target);
/* Takes over the links, which are NULL for such a source. */
void rounds_take(struct rounds *rounds, struct device_list *links, bool is_last);
/* Closes the outputs too. */
void rounds_stop(struct rounds *rounds);

/* Each part is a file of /proc or /sys, a netlink reply or, if it is empty, a round. */
void rounds_read_kernel(struct rounds *rounds, const struct parts *parts,
                        const struct source *source);

#endif
