/*
 * Sources are read at slightly different moments. While packets are being lost, a counter that
 * repeats another can therefore be ahead of it, which would look like a second, small cause.
 */
#include "analysis/loss/remainders.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/loss/host_stats.h"
#include "util/alloc.h"
#include "util/clock.h"

/* A peak is the mean of an interval. A sender that shares its CPU is faster while it runs. */
#define BURSTINESS 4
/* Of a tally, what a summary may leave to `at_most` without a gap. */
#define SLIGHT_SHARE 0.01

static bool is_moving(const struct tally_node *node)
{
    return node->reading.rate > 0;
}

static bool are_read_apart(const struct tally_node *a, const struct tally_node *b)
{
    return a->track && b->track && a->track->block->source != b->track->block->source;
}

/* For how long `echo` may have counted packets that `origin` has not. */
static double seconds_ahead(const struct baseline_view *from, const struct tally_node *origin,
                            const struct tally_node *echo)
{
    if (echo->device->device.origin != ORIGIN_KERNEL)
        return 0;
    if (!are_read_apart(origin, echo))
        return SECONDS_WITHIN_READING;
    struct read_window first = origin->track->window;
    struct read_window second = echo->track->window;
    struct track_mark then = track_mark(echo->track, from->mark);
    int64_t at_mark = track_mark(origin->track, from->mark).read_at - then.read_at + then.read_took;
    int64_t now = second.ended - first.begun + origin->reading.step_ms * MILLISECOND;
    /* Neither makes up for the other, as the sender may have paused at either time. */
    bool had_begun = origin->reading.raw != origin->reading.count;
    return (had_begun ? fmax(clock_seconds(at_mark), 0) : 0) +
           (is_moving(origin) || is_moving(echo) ? fmax(clock_seconds(now), 0) : 0);
}

struct noise {
    double packets;
    bool may_lag; /* a burst that began between two sources' readings is in only one of them */
};

static struct noise noise_in(const struct tally_graph *graph, uint32_t index)
{
    const struct solver *solver = &graph->solver;
    const struct tally_node *node = &graph->nodes[index];
    struct noise noise = {.packets = node->doubt};
    for (uint32_t at = solver->nodes[index].first_in; at; at = solver->edges[at - 1].next_in) {
        const struct tally_node *origin = &graph->nodes[solver->edges[at - 1].from];
        double peak = BURSTINESS * fmax(stat_peak_rate(&origin->reading), 0);
        noise.packets += peak * seconds_ahead(graph->from, origin, node);
        noise.may_lag |= node->device->device.origin == ORIGIN_KERNEL &&
                         are_read_apart(origin, node) && is_moving(origin);
    }
    return noise;
}

static uint64_t last_rise(const struct tally_node *node, double interval)
{
    double rise = is_moving(node) ? node->reading.rate * interval + 0.5 : 0;
    return rise < (double)node->reading.count ? (uint64_t)rise : node->reading.count;
}

/* What the reading before this one gave. */
static uint64_t *solve_previous(struct tally_graph *graph, double interval)
{
    struct solver_node *nodes = graph->solver.nodes;
    uint64_t *before = xcalloc(graph->count, sizeof *before);
    for (size_t i = 0; i < graph->count; i++)
        nodes[i].reading -= last_rise(&graph->nodes[i], interval);
    solver_run(&graph->solver);
    for (size_t i = 0; i < graph->count; i++) {
        before[i] = nodes[i].fewest;
        nodes[i].reading = graph->nodes[i].reading.count;
    }
    return before;
}

static double rate_of(const struct tally_graph *graph, uint32_t index, uint64_t before,
                      double interval)
{
    const struct stat_value *reading = &graph->nodes[index].reading;
    uint64_t now = graph->solver.nodes[index].fewest;
    if (now == reading->count || isnan(reading->rate))
        return reading->rate;
    if (graph->from->mean_rates)
        return reading->rate * (double)now / (double)reading->count;
    return now > before ? fmin((double)(now - before) / interval, reading->rate) : 0;
}

struct remainder *remainders_find(struct tally_graph *graph)
{
    const struct baseline_view *from = graph->from;
    double interval = clock_seconds(from->monitor->interval);
    struct remainder *remainders = xcalloc(graph->count, sizeof *remainders);
    uint64_t *before = solve_previous(graph, interval);
    solver_run(&graph->solver);
    for (uint32_t i = 0; i < graph->count; i++) {
        const struct solver_node *result = &graph->solver.nodes[i];
        struct stat_value *amount = &remainders[i].amount;
        struct noise noise = noise_in(graph, i);
        *amount = graph->nodes[i].reading;
        amount->count = (double)result->fewest > noise.packets ? result->fewest : 0;
        amount->rate = rate_of(graph, i, before[i], interval);
        if (noise.may_lag && !from->mean_rates && before[i] < amount->count) {
            uint64_t confirmed = (double)before[i] > noise.packets ? before[i] : 0;
            remainders[i].unsettled = amount->count - confirmed;
            amount->count = confirmed;
        }
        uint64_t whole = result->is_event ? result->reading : result->most;
        /* No later reading will settle a summary. */
        if (from->mean_rates && !amount->count &&
            (double)result->fewest > graph->nodes[i].doubt + SLIGHT_SHARE * (double)whole)
            remainders[i].unsettled = result->fewest;
        if (amount->count < result->most)
            amount->flags |= STAT_LOWER_BOUND;
    }
    free(before);
    return remainders;
}
