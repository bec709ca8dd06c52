/* The solver against a model that drops packets one by one, and raises what would count each. */
#include "support.h"

#include "analysis/loss/solver.h"

enum { NODES = 9, ROUNDS = 20000, NO_WHOLE = -1 };

/* Every edge leads to a later node. With one list, no echo excludes another. */
struct model {
    int whole[NODES];
    int list[NODES][NODES]; /* of the echo from one node in another, or -1 */
    uint64_t readings[NODES], own[NODES];
    uint64_t lost;
};

static struct model random_model(uint64_t *seed, int lists)
{
    struct model model = {0};
    for (int from = 0; from < NODES; from++) {
        int whole = from + 1 + (int)random_below(seed, 2 * NODES);
        model.whole[from] = whole < NODES ? whole : NO_WHOLE;
        for (int to = 0; to < NODES; to++)
            model.list[from][to] = lists && to > from && random_below(seed, 5) == 0
                                       ? (int)random_below(seed, (uint64_t)lists)
                                       : -1;
    }
    return model;
}

/* Leaves at most one way from a node to another. */
static void prune(struct model *model)
{
    unsigned reached[NODES] = {0};
    for (int from = NODES - 1; from >= 0; from--) {
        reached[from] = 1U << from;
        for (int to = from + 1; to < NODES; to++) {
            if (reached[from] & reached[to])
                model->list[from][to] = -1;
            else if (model->list[from][to] >= 0)
                reached[from] |= reached[to];
        }
    }
}

/* One packet is lost at `origin`. With no seed, it is counted again wherever it may be. */
static void lose(struct model *model, int origin, uint64_t *seed)
{
    bool counts[NODES] = {0};
    counts[origin] = true;
    model->lost++;
    for (int node = origin; node < NODES; node++) {
        bool is_used[MAX_ECHO_LISTS] = {0};
        if (!counts[node])
            continue;
        model->own[node]++;
        for (int at = node; at != NO_WHOLE; at = model->whole[at])
            model->readings[at]++;
        for (int to = node + 1; to < NODES; to++) {
            int list = model->list[node][to];
            if (list < 0 || (list != ECHO_ALONE && is_used[list]) ||
                (seed && random_below(seed, 2)))
                continue;
            counts[to] = is_used[list] = true;
        }
    }
}

static struct solver solve(const struct model *model)
{
    struct solver solver = {0};
    for (unsigned node = 0; node < NODES; node++)
        solver_add(&solver, model->readings[node], node);
    for (uint32_t from = 0; from < NODES; from++) {
        for (int whole = model->whole[from]; whole != NO_WHOLE; whole = model->whole[whole])
            solver_add_part(&solver, from, (uint32_t)whole);
        for (uint32_t to = 0; to < NODES; to++)
            if (model->list[from][to] >= 0)
                solver_add_echo(&solver, from, to, (unsigned)model->list[from][to]);
    }
    solver_run(&solver);
    return solver;
}

static void lose_to_some(struct model *model, uint64_t *seed)
{
    for (uint64_t causes = 2 + random_below(seed, 3); causes > 0; causes--) {
        int origin = (int)random_below(seed, NODES);
        for (uint64_t count = 1 + random_below(seed, 20); count > 0; count--)
            lose(model, origin, seed);
    }
}

TEST(parts_come_off_exactly)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        struct model model = random_model(&seed, 0);
        lose_to_some(&model, &seed);
        struct solver solver = solve(&model);
        for (int node = 0; node < NODES; node++)
            assert_int_equal(solver.nodes[node].fewest, model.own[node]);
        solver_free(&solver);
    }
}

TEST(a_packet_is_in_one_event_and_the_rest_of_each_stands)
{
    struct solver solver = {0};
    uint32_t counter = solver_add(&solver, 100, 1);
    uint32_t echo = solver_add(&solver, 100, 2);
    uint32_t own = solver_add(&solver, 130, 0);
    uint32_t other = solver_add(&solver, 7, 0);
    solver.nodes[own].is_event = solver.nodes[other].is_event = true;
    solver_add_echo(&solver, counter, own, ECHO_ALONE);
    solver_add_echo(&solver, counter, other, ECHO_ALONE);
    solver_add_echo(&solver, counter, echo, ECHO_ALONE);
    solver_add_echo(&solver, echo, other, ECHO_ALONE);
    solver_run(&solver);
    assert_int_equal(solver.nodes[counter].fewest, 100);
    assert_int_equal(solver.nodes[echo].fewest, 0);
    assert_int_equal(solver.nodes[own].fewest, 30);
    assert_int_equal(solver.nodes[own].most, 30);
    assert_int_equal(solver.nodes[other].fewest, 7);
    assert_int_equal(solver.echoes[0].count, 100);
    solver_free(&solver);
}

TEST(a_lone_cause_is_found_once_however_often_it_is_echoed)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        struct model model = random_model(&seed, MAX_ECHO_LISTS);
        int origin = (int)random_below(&seed, NODES);
        for (int count = 0; count < 10; count++)
            lose(&model, origin, NULL);
        struct solver solver = solve(&model);
        for (int node = 0; node < NODES; node++)
            assert_int_equal(solver.nodes[node].fewest, node == origin ? 10 : 0);
        solver_free(&solver);
    }
}

TEST(the_truth_lies_between_the_fewest_and_the_most)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        bool has_choices = round % 2;
        struct model model = random_model(&seed, has_choices ? MAX_ECHO_LISTS : 1);
        if (!has_choices)
            prune(&model);
        lose_to_some(&model, &seed);
        struct solver solver = solve(&model);
        uint64_t fewest = 0;
        uint64_t most = 0;
        for (int node = 0; node < NODES; node++) {
            fewest += solver.nodes[node].fewest;
            most += solver.nodes[node].most;
        }
        assert_true(most >= model.lost);
        /* Where it has a choice of ways it goes by their order, which is random here. */
        assert_true(has_choices || fewest <= model.lost);
        solver_free(&solver);
    }
}

RUN_TESTS(CASE(parts_come_off_exactly), CASE(a_packet_is_in_one_event_and_the_rest_of_each_stands),
          CASE(a_lone_cause_is_found_once_however_often_it_is_echoed),
          CASE(the_truth_lies_between_the_fewest_and_the_most))
