/*
 * Sources are read at slightly different moments. While packets are being lost, a counter that
 * repeats another can therefore be ahead of it, which would look like a second, small cause.
 */
#include "analysis/loss/remainders.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/loss/host_stats.h"
#include "analysis/loss/readings/read_skew.h"
#include "util/alloc.h"
#include "util/clock.h"

/* A peak is the mean of an interval. A sender that shares its CPU is faster while it runs. */
#define BURSTINESS 4
/* The packets a second that one CPU can send and lose. */
#define FULL_SPEED 2e6

static bool is_moving(const struct tally_node *node)
{
    return node->reading.rate > 0;
}

static bool may_move(const struct baseline_view *from, const struct tally_node *node)
{
    return counter_may_move(from, node->track, &node->reading);
}

/* The most that the node can have counted in so long a time. */
static double most_within(const struct baseline_view *from, const struct tally_node *node,
                          double seconds)
{
    double top = counter_top_rate(from, node->track, &node->reading);
    double most = BURSTINESS * top * seconds;
    if (!counter_is_flooded(&node->reading, top))
        return most;
    /* However little of a busy machine it gets, it may have had a CPU for just that time. */
    double in_interval =
        fmin(top * clock_seconds(from->monitor->interval), (double)node->reading.count);
    return fmax(most, fmin(FULL_SPEED * seconds, BURSTINESS * in_interval));
}

struct noise {
    double packets; /* what the origins are known to be fast enough for */
    double sudden;  /* what it may be, if one of them began or sped up just after it was read */
    bool may_lag;   /* a burst that began between two readings is in only one of them */
};

/* For what `echo` may have counted of the origin's packets, and `origin` has not. */
static void add_skew(struct noise *noise, const struct baseline_view *from,
                     const struct tally_node *origin, const struct tally_node *echo)
{
    if (!origin->track || !echo->track || origin->track == echo->track) {
        noise->packets +=
            BURSTINESS * fmax(stat_peak_rate(&origin->reading), 0) * SECONDS_WITHIN_READING;
        return;
    }
    struct read_window read = origin->track->window;
    read.begun -= origin->reading.step_ms * MILLISECOND;
    double now = seconds_from_to(read, echo->track->window);
    double at_mark =
        seconds_from_to(window_at_mark(from, echo->track), window_at_mark(from, origin->track));
    /* Neither makes up for the other, as the sender may have paused at either time. */
    if (origin->reading.raw != origin->reading.count)
        noise->packets += most_within(from, origin, at_mark);
    if (may_move(from, origin) || may_move(from, echo))
        noise->packets += most_within(from, origin, now);
    noise->may_lag |= may_move(from, origin);
    if (now > 0 && may_move(from, echo) && !origin->track->ended) {
        double most = is_moving(echo) ? most_within(from, echo, now) : FULL_SPEED * now;
        noise->sudden = fmax(noise->sudden, most);
        noise->may_lag = true;
    }
}

static struct noise noise_in(const struct tally_graph *graph, uint32_t index)
{
    const struct solver *solver = &graph->solver;
    const struct tally_node *node = &graph->nodes[index];
    struct noise noise = {.packets = node->doubt};
    if (node->device->device->origin != ORIGIN_KERNEL)
        return noise;
    for (uint32_t at = solver->nodes[index].first_in; at; at = solver->edges[at - 1].next_in)
        add_skew(&noise, graph->from, &graph->nodes[solver->edges[at - 1].from], node);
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
        if (noise.may_lag && !from->mean_rates) {
            uint64_t in_both = before[i] < amount->count ? before[i] : amount->count;
            uint64_t confirmed = (double)in_both > fmax(noise.packets, noise.sudden) ? in_both : 0;
            remainders[i].unsettled = amount->count - confirmed;
            amount->count = confirmed;
        }
        uint64_t whole = result->is_event ? result->reading : result->most;
        if (from->mean_rates && !amount->count &&
            (double)result->fewest > graph->nodes[i].doubt + SLIGHT_SHARE * (double)whole)
            remainders[i].unsettled = result->fewest;
        if (graph->nodes[i].doubt_is_gap && (double)result->fewest <= graph->nodes[i].doubt)
            remainders[i].unsettled = result->fewest;
        if (amount->count < result->most)
            amount->flags |= STAT_LOWER_BOUND;
    }
    free(before);
    return remainders;
}
