/*
 * Finds the fewest packets that explain a set of counts, some of which hold or repeat others. It
 * takes plain numbers, and knows nothing of devices or counters.
 */
#ifndef ANALYSIS_LOSS_SOLVER_H
#define ANALYSIS_LOSS_SOLVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An echo of the list ECHO_ALONE excludes no other. */
enum { ECHO_ALONE = 0, MAX_ECHO_LISTS = 4 };

struct solver_node {
    uint64_t reading;
    unsigned rank;       /* the lowest are explained first, but never before what echoes in them */
    bool only_if_echoed; /* its reading is an upper bound, and stands as far as it is echoed */
    /* Of events, one for each packet: what echoes in it is in no other such, and is not repeated.
     */
    bool is_event;

    /* The results. */
    uint64_t most;   /* what is not in its parts */
    uint64_t fewest; /* what is not an echo either */
    uint64_t echoed; /* how much of that was found again elsewhere */

    /* The solver's own. Edges are counted from 1. */
    uint32_t first_out, last_out, first_in;
    uint32_t taken_by, echo_at;
    uint64_t left, taken, in_events;
    uint8_t visit;
};

/* The packets of `from` are always in `to`, or with an echo they may be. */
struct solver_edge {
    uint32_t from, to;
    bool is_echo;
    uint8_t list; /* a packet is in at most one of a node's echoes that have the same list */
    uint32_t next_out, next_in;
};

/* Some packets of one node were found again in another. */
struct solver_echo {
    uint32_t origin, node;
    uint64_t count;
};

/* All zeros is empty. */
struct solver {
    struct solver_node *nodes;
    size_t node_count, node_capacity;
    struct solver_edge *edges;
    size_t edge_count, edge_capacity;
    struct solver_echo *echoes; /* a result */
    size_t echo_count, echo_capacity;
};

/* Returns the node's index. */
uint32_t solver_add(struct solver *solver, uint64_t reading, unsigned rank);
/* Name every node that `whole` holds, parts of parts too. */
void solver_add_part(struct solver *solver, uint32_t part, uint32_t whole);
/* Within a list, the echo that was added first is tried first. */
void solver_add_echo(struct solver *solver, uint32_t from, uint32_t to, unsigned list);
/* It may be run again with other readings. */
void solver_run(struct solver *solver);
void solver_free(struct solver *solver);

#endif
