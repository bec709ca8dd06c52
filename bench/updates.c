/* What libnicstat's updates cost, as ratios. docs/internals/performance.md has the method. */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <nicstat.h>

enum { ROUNDS = 301, UPDATES = 400000, STATS = 4, HISTOGRAM = STATS, MAXIMUM = HISTOGRAM + 6 };

struct worker {
    struct nicstat_shard *shard, *timed;
    struct nicstat_shared *shared;
    volatile uint64_t *plain;
};

/* The empty statement keeps the compiler from merging passes, or from holding the shard's head. */
#define WORKLOAD(name, statement)                                                                  \
    static void name(const struct worker *worker, int count)                                       \
    {                                                                                              \
        const struct worker w = *worker;                                                           \
        for (int i = 0; i < count; i++) {                                                          \
            statement;                                                                             \
            __asm__ volatile("" ::: "memory");                                                     \
        }                                                                                          \
    }

WORKLOAD(nothing, (void)w)
WORKLOAD(plain, w.plain[0]++)
WORKLOAD(sharded, nicstat_add(w.shard, 0, 1))
WORKLOAD(plain_four, (w.plain[0]++, w.plain[1]++, w.plain[2]++, w.plain[3]++))
WORKLOAD(sharded_four, (nicstat_add(w.shard, 0, 1), nicstat_add(w.shard, 1, 1),
                        nicstat_add(w.shard, 2, 1), nicstat_add(w.shard, 3, 1)))
WORKLOAD(shared, nicstat_shared_add(w.shared, 0, 1))
WORKLOAD(histogram, nicstat_observe(w.shard, HISTOGRAM, i % 32))
WORKLOAD(maximum, nicstat_observe(w.shard, MAXIMUM, i % 32))
WORKLOAD(span_off, (nicstat_begin(w.shard, "poll"), nicstat_end(w.shard)))
WORKLOAD(span_on, (nicstat_begin(w.timed, "poll"), nicstat_end(w.timed)))

enum { NOTHING, PLAIN, SHARDED, PLAIN_FOUR, PLAIN_TWO = 5, SHARDED_TWO, SHARED, CASES = 13 };

static const struct {
    const char *name;
    void (*run)(const struct worker *worker, int count);
    int threads, count, against;
    const char *target;
} cases[CASES] = {
    [NOTHING] = {"empty loop", nothing, 1, UPDATES, PLAIN, ""},
    [PLAIN] = {"volatile increment", plain, 1, UPDATES, PLAIN, ""},
    [SHARDED] = {"sharded add", sharded, 1, UPDATES, PLAIN, " (target 1.5)"},
    [PLAIN_FOUR] = {"four volatile increments", plain_four, 1, UPDATES, PLAIN, ""},
    {"four sharded adds", sharded_four, 1, UPDATES, PLAIN_FOUR, ""},
    [PLAIN_TWO] = {"volatile increment, two threads", plain, 2, UPDATES, PLAIN, ""},
    [SHARDED_TWO] = {"sharded add, two threads", sharded, 2, UPDATES, SHARDED, " (target 1)"},
    [SHARED] = {"shared add", shared, 1, UPDATES / 8, PLAIN, ""},
    {"shared add, two threads", shared, 2, UPDATES / 8, SHARED, ""},
    {"sharded histogram of six buckets", histogram, 1, UPDATES / 8, PLAIN, ""},
    {"sharded max", maximum, 1, UPDATES / 8, PLAIN, ""},
    {"span, off", span_off, 1, UPDATES, PLAIN, ""},
    {"span, on", span_on, 1, UPDATES / 64, PLAIN, ""},
};

struct bench {
    struct nicstat_object *sharded, *timed, *shared;
    double best[CASES];
    /* The rival runs this case until it is told otherwise, and counts its passes. */
    _Alignas(128) _Atomic int rival_case;
    _Alignas(128) _Atomic unsigned long rival_passes;
};

enum { RIVAL_RESTS = -1, RIVAL_ENDS = -2, RIVAL_PASS = 2000 };

static void *must(void *result)
{
    if (result)
        return result;
    perror("bench");
    exit(1);
}

static struct worker worker_start(const struct bench *bench)
{
    struct worker worker = {
        must(nicstat_thread_shard(bench->sharded)), must(nicstat_thread_shard(bench->timed)),
        must(nicstat_shared_stats(bench->shared)), must(aligned_alloc(128, 128))};
    for (int i = 0; i < STATS; i++)
        worker.plain[i] = 0;
    nicstat_time_spans(worker.timed, true);
    return worker;
}

/* Left alone, the scheduler may keep both threads on one processor. */
static void move_to_processor(int nth)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- != 0)
            CPU_CLR(cpu, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *rival(void *argument)
{
    struct bench *bench = argument;
    move_to_processor(1);
    struct worker worker = worker_start(bench);
    for (int which; (which = bench->rival_case) != RIVAL_ENDS;) {
        if (which == RIVAL_RESTS) {
            usleep(200);
            continue;
        }
        cases[which].run(&worker, RIVAL_PASS);
        bench->rival_passes++;
    }
    free((void *)worker.plain);
    return NULL;
}

static double cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void measure(struct bench *bench, const struct worker *worker, int which)
{
    bool is_paired = cases[which].threads == 2;
    unsigned long passes = bench->rival_passes;
    bench->rival_case = is_paired ? which : RIVAL_RESTS;
    while (is_paired && bench->rival_passes < passes + 2)
        sched_yield();
    passes = bench->rival_passes;
    double begun = cpu_nanoseconds();
    cases[which].run(worker, cases[which].count);
    double each = (cpu_nanoseconds() - begun) / cases[which].count;
    /* The best run would otherwise be one in which the rival was off its processor. */
    double kept_up = (double)(bench->rival_passes - passes) * RIVAL_PASS / cases[which].count;
    if ((!is_paired || kept_up >= 0.8) && each < bench->best[which])
        bench->best[which] = each;
}

int main(void)
{
    static const uint64_t bounds[] = {1, 3, 7, 15, 31};
    static const char *const names[STATS] = {"a", "b", "c", "d"};
    struct nicstat_schema *schema = must(nicstat_schema_new());
    for (int i = 0; i < STATS; i++)
        nicstat_declare(schema, names[i], NICSTAT_COUNTER, 0);
    nicstat_declare_histogram(schema, "histogram", 0, bounds, MAXIMUM - HISTOGRAM - 1);
    nicstat_declare(schema, "max", NICSTAT_MAX, 0);
    struct nicstat_object *root = must(nicstat_open(NULL, 0));
    struct bench bench = {.sharded = must(nicstat_register(root, "sharded", NULL, schema)),
                          .timed = must(nicstat_register(root, "timed", NULL, schema)),
                          .shared = must(nicstat_register(root, "shared", NULL, schema)),
                          .rival_case = RIVAL_RESTS};
    for (int which = 0; which < CASES; which++)
        bench.best[which] = INFINITY;
    pthread_t thread;
    if (pthread_create(&thread, NULL, rival, &bench))
        return 1;
    move_to_processor(0);
    struct worker worker = worker_start(&bench);
    /* Taking turns gives every case the same share of quiet moments. */
    for (int round = 0; round < ROUNDS; round++)
        for (int which = 0; which < CASES; which++)
            measure(&bench, &worker, which);
    bench.rival_case = RIVAL_ENDS;
    pthread_join(thread, NULL);

    printf("libnicstat: thread CPU time, best of %d\n", ROUNDS);
    for (int which = 0; which < CASES; which++) {
        int against = cases[which].against;
        if (isinf(bench.best[which]))
            printf("%-33s unknown: the two never ran at once\n", cases[which].name);
        else
            printf("%-33s %6.2f ns %7.2f x %s%s\n", cases[which].name, bench.best[which],
                   bench.best[which] / bench.best[against], cases[against].name,
                   cases[which].target);
    }
    /* Two virtual processors may be one core, which slows threads that share nothing. */
    double ours = bench.best[SHARDED_TWO] / bench.best[SHARDED];
    double machine = bench.best[PLAIN_TWO] / bench.best[PLAIN];
    if (isfinite(ours) && isfinite(machine))
        printf("a second thread slows sharded adds %.2f x as much as it does volatile increments\n",
               ours / machine);
    free((void *)worker.plain);
    nicstat_close(root);
    nicstat_schema_free(schema);
    return 0;
}
