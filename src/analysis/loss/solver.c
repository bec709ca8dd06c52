#include "analysis/loss/solver.h"

#include <stdlib.h>

#include "util/alloc.h"

enum visit { UNSEEN, PARTS_TAKEN, EXPLAINED };

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint32_t solver_add(struct solver *solver, uint64_t reading, unsigned rank)
{
    *APPEND(solver->nodes, solver->node_count, solver->node_capacity) =
        (struct solver_node){.reading = reading, .rank = rank};
    return (uint32_t)solver->node_count - 1;
}

static void add_edge(struct solver *solver, struct solver_edge edge)
{
    struct solver_node *from = &solver->nodes[edge.from];
    edge.next_in = solver->nodes[edge.to].first_in;
    *APPEND(solver->edges, solver->edge_count, solver->edge_capacity) = edge;
    uint32_t number = (uint32_t)solver->edge_count;
    *(from->last_out ? &solver->edges[from->last_out - 1].next_out : &from->first_out) = number;
    from->last_out = solver->nodes[edge.to].first_in = number;
}

void solver_add_part(struct solver *solver, uint32_t part, uint32_t whole)
{
    add_edge(solver, (struct solver_edge){.from = part, .to = whole});
}

void solver_add_echo(struct solver *solver, uint32_t from, uint32_t to, unsigned list)
{
    add_edge(solver, (struct solver_edge){from, to, .is_echo = true, .list = (uint8_t)list});
}

/* NOLINTBEGIN(misc-no-recursion): no node is entered twice, and chains are as short as stacks. */

static void take_parts(struct solver *solver, struct solver_node *node)
{
    if (node->visit != UNSEEN)
        return;
    node->visit = PARTS_TAKEN;
    uint64_t rest = node->reading;
    for (uint32_t at = node->first_in; at; at = solver->edges[at - 1].next_in) {
        const struct solver_edge *edge = &solver->edges[at - 1];
        if (edge->is_echo)
            continue;
        take_parts(solver, &solver->nodes[edge->from]);
        rest -= smaller(rest, solver->nodes[edge->from].most);
    }
    node->most = node->left = rest;
}

static uint64_t take_echoes(struct solver *solver, uint32_t origin, uint32_t from, uint64_t count);

/* Finds up to `count` of the origin's packets in this node, and returns how many. */
static uint64_t take(struct solver *solver, uint32_t origin, uint32_t index, uint64_t count)
{
    struct solver_node *node = &solver->nodes[index];
    bool is_first = node->taken_by != origin + 1;
    uint64_t before = is_first ? 0 : node->taken;
    /* However many ways lead to a node, it counts a packet once. */
    uint64_t more = smaller(smaller(count, node->left), solver->nodes[origin].fewest - before);
    if (node->is_event)
        more = smaller(more, solver->nodes[origin].fewest - solver->nodes[origin].in_events);
    if (more == 0)
        return 0;
    if (is_first) {
        node->echo_at = (uint32_t)solver->echo_count;
        *APPEND(solver->echoes, solver->echo_count, solver->echo_capacity) =
            (struct solver_echo){origin, index, 0};
    }
    solver->echoes[node->echo_at].count += more;
    node->taken_by = origin + 1;
    node->taken = before + more;
    node->left -= more;
    if (node->is_event) {
        /* The origin has echoes of its own, and this is none. */
        solver->nodes[origin].in_events += more;
        return 0;
    }
    take_echoes(solver, origin, index, more);
    return more;
}

/* Returns the most that any one list had. */
static uint64_t take_echoes(struct solver *solver, uint32_t origin, uint32_t from, uint64_t count)
{
    uint64_t found[MAX_ECHO_LISTS] = {0};
    uint64_t most = 0;
    for (uint32_t at = solver->nodes[from].first_out; at; at = solver->edges[at - 1].next_out) {
        const struct solver_edge *edge = &solver->edges[at - 1];
        found[ECHO_ALONE] = 0;
        if (!edge->is_echo || found[edge->list] == count)
            continue;
        found[edge->list] += take(solver, origin, edge->to, count - found[edge->list]);
        most = found[edge->list] > most ? found[edge->list] : most;
    }
    return most;
}

static void explain(struct solver *solver, uint32_t index)
{
    struct solver_node *node = &solver->nodes[index];
    if (node->visit == EXPLAINED)
        return;
    node->visit = EXPLAINED;
    for (uint32_t at = node->first_in; at; at = solver->edges[at - 1].next_in)
        if (solver->edges[at - 1].is_echo)
            explain(solver, solver->edges[at - 1].from);
    node->fewest = node->left;
    node->left = 0;
    node->in_events = node->is_event ? node->fewest : 0;
    if (node->is_event)
        node->most = node->fewest;
    node->echoed = node->fewest ? take_echoes(solver, index, index, node->fewest) : 0;
    if (node->only_if_echoed) {
        node->fewest = node->echoed;
        node->most = 0;
    }
}

/* NOLINTEND(misc-no-recursion) */

static int compare_numbers(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* All parts come off before any echo, or an echo could take what a part is about to claim. */
void solver_run(struct solver *solver)
{
    uint64_t *order = xcalloc(solver->node_count, sizeof *order);
    solver->echo_count = 0;
    for (size_t i = 0; i < solver->node_count; i++) {
        struct solver_node *node = &solver->nodes[i];
        node->visit = UNSEEN;
        node->taken_by = 0;
        node->most = 0;
        order[i] = (uint64_t)node->rank << 32 | i;
    }
    for (size_t i = 0; i < solver->node_count; i++)
        take_parts(solver, &solver->nodes[i]);
    qsort(order, solver->node_count, sizeof *order, compare_numbers);
    for (size_t i = 0; i < solver->node_count; i++)
        explain(solver, (uint32_t)order[i]);
    free(order);
}

void solver_free(struct solver *solver)
{
    free(solver->nodes);
    free(solver->edges);
    free(solver->echoes);
    *solver = (struct solver){0};
}
