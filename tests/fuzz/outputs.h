/* Takes what a parser has made through the monitor to a report format or the screen. */
#ifndef FUZZ_OUTPUTS_H
#define FUZZ_OUTPUTS_H

#include "run/run.h"
#include "target.h"

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct outputs {
    struct options options;
    struct run run;
    struct input input; /* for frames that the target makes */
    char *argv[24];
    const char *keys; /* NULL for reports */
};

/* Any number picks a way of showing them. An input's size serves, as mutation soon tries all. */
void outputs_replay(size_t way, const char *const *arguments);

/* For frames that the target makes, which it gives to pipeline_take_frame(). */
void outputs_open(struct outputs *outputs, size_t way, const char *const *arguments);
void outputs_close(struct outputs *outputs);

/* Two dumps of a NIC with queues, for targets whose input is not the counters. */
const char *sample_dumps(void);
/* In all runs so far. It shows that seeds get past the parser. */
size_t outputs_stats_seen(void);

#endif
