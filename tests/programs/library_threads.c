/* Every part of libnicstat at once, for ThreadSanitizer. With "race" it breaks a rule instead. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <nicstat.h>

enum { COUNT, LEVEL, PEAK, LOWEST, HIGHEST, SIZES };
enum { WAVES = 12, THREADS = 4, UPDATES = 2000 };

struct shop {
    struct nicstat_schema *schema;
    struct nicstat_object *root, *sharded, *shared, *reset;
    atomic_int hired;
    atomic_bool closing;
};

#define REQUIRE(condition) require((condition), #condition)

static void require(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", condition);
    exit(1);
}

static int64_t value_of(struct nicstat_object *object, const char *name)
{
    struct nicstat_snapshot *snapshot = nicstat_read(object, NICSTAT_TOTAL);
    int64_t value = 0;
    REQUIRE(nicstat_get(snapshot, name, &value) == 0);
    nicstat_snapshot_free(snapshot);
    return value;
}

static void update(struct nicstat_shard *shard, int step, int i)
{
    REQUIRE(nicstat_begin(shard, "outer") == 0);
    REQUIRE(nicstat_begin(shard, i % 2 ? "odd" : "even") == 0);
    nicstat_add(shard, COUNT, 1);
    nicstat_add(shard, LEVEL, step);
    for (int id = LOWEST; id <= SIZES; id++)
        nicstat_observe(shard, id, i);
    nicstat_end(shard);
    nicstat_end(shard);
}

static void *work(void *argument)
{
    struct shop *shop = argument;
    int step = shop->hired++ % 2 ? -1 : 1;
    struct nicstat_shard *shards[] = {nicstat_thread_shard(shop->sharded),
                                      nicstat_thread_shard(shop->reset)};
    struct nicstat_shared *shared = nicstat_shared_stats(shop->shared);
    REQUIRE(shards[0] && shards[1] && shared);
    nicstat_time_spans(shards[0], true);
    nicstat_time_spans(shards[1], true);
    for (int i = 0; i < UPDATES; i++) {
        update(shards[0], step, i);
        update(shards[1], step, i);
        nicstat_shared_add(shared, COUNT, 1);
        nicstat_shared_add(shared, LEVEL, step);
        for (int id = LOWEST; id <= SIZES; id++)
            nicstat_shared_observe(shared, id, i);
    }
    return NULL;
}

static void *meddle(void *argument)
{
    struct shop *shop = argument;
    for (int64_t before = 0; !shop->closing;) {
        int64_t count = value_of(shop->sharded, "count");
        REQUIRE(count >= before);
        before = count;
        nicstat_sample(shop->shared);
        REQUIRE(nicstat_mark(shop->sharded, 1) == 0 && nicstat_reset(shop->reset) == 0);
        struct nicstat_object *guest = nicstat_register(shop->sharded, "guest", NULL, shop->schema);
        REQUIRE(nicstat_set_property(guest, "key", "value") == 0 && nicstat_thread_shard(guest));
        nicstat_unregister(guest);
    }
    return NULL;
}

static void *declare_unlocked(void *schema)
{
    nicstat_declare(schema, "racing", NICSTAT_COUNTER, 0);
    return NULL;
}

static void run_wave(void *(*function)(void *), void *argument)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, function, argument) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void check_totals(struct nicstat_object *object)
{
    REQUIRE(value_of(object, "count") == WAVES * THREADS * UPDATES);
    REQUIRE(value_of(object, "level") == 0);
    REQUIRE(value_of(object, "peak") <= THREADS / 2 * UPDATES);
    REQUIRE(value_of(object, "lowest") == 0 && value_of(object, "highest") == UPDATES - 1);
    REQUIRE(value_of(object, "sizes[0-9]") == WAVES * THREADS * 10);
}

int main(int argc, char **argv)
{
    struct shop shop = {.schema = nicstat_schema_new()};
    nicstat_declare(shop.schema, "count", NICSTAT_COUNTER, 0);
    nicstat_declare(shop.schema, "level", NICSTAT_GAUGE, 0);
    nicstat_declare_hiwmark(shop.schema, "peak", LEVEL);
    nicstat_declare(shop.schema, "lowest", NICSTAT_MIN, 0);
    nicstat_declare(shop.schema, "highest", NICSTAT_MAX, 0);
    REQUIRE(nicstat_declare_histogram(shop.schema, "sizes", 0, &(uint64_t){9}, 1) == SIZES);
    REQUIRE(argc == 2);
    if (strcmp(argv[1], "race") == 0)
        run_wave(declare_unlocked, shop.schema);

    /* Room for one wave's shards, and not for all. */
    REQUIRE((shop.root = nicstat_open(argv[1], 511)));
    shop.sharded = nicstat_register(shop.root, "sharded", NULL, shop.schema);
    shop.shared = nicstat_register(shop.root, "shared", NULL, shop.schema);
    shop.reset = nicstat_register(shop.root, "reset", NULL, shop.schema);
    pthread_t meddler;
    REQUIRE(pthread_create(&meddler, NULL, meddle, &shop) == 0);
    for (int wave = 0; wave < WAVES; wave++)
        run_wave(work, &shop);
    shop.closing = true;
    pthread_join(meddler, NULL);

    check_totals(shop.sharded);
    check_totals(shop.shared);
    REQUIRE(value_of(shop.sharded, "span.count[outer/odd]") == WAVES * THREADS * UPDATES / 2);
    nicstat_close(shop.root);
    nicstat_schema_free(shop.schema);
    return 0;
}
