/*
 * A libnicstat program that does as its input says, and answers each line with "ok" or an error.
 * A line is a verb, the path of an object, and up to two words.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <nicstat.h>

enum { MOST_OBJECTS = 16, WORD_SIZE = 64, QUEUES = 2 };

struct writer {
    struct nicstat_schema *schema;
    struct nicstat_object *root, *objects[MOST_OBJECTS];
    char paths[MOST_OBJECTS][WORD_SIZE];
};

struct order {
    struct writer *writer;
    char verb[WORD_SIZE], path[WORD_SIZE], word[WORD_SIZE], last[WORD_SIZE];
    struct nicstat_object **object;
    int64_t number; /* `last` as one */
};

static struct nicstat_schema *declare(void)
{
    static const uint64_t sizes[] = {64, 127};
    struct nicstat_schema *queue = nicstat_schema_new();
    nicstat_declare(queue, "tx.packets", NICSTAT_COUNTER, 0);
    struct nicstat_schema *schema = nicstat_schema_new();
    nicstat_declare(schema, "rx.packets", NICSTAT_COUNTER, 0);
    nicstat_declare(schema, "rx.bytes", NICSTAT_COUNTER, 0);
    nicstat_declare(schema, "rx.dropped", NICSTAT_COUNTER, 0);
    nicstat_declare(schema, "pending", NICSTAT_COUNTER, NICSTAT_TX | NICSTAT_BYTES | NICSTAT_ERROR);
    nicstat_declare_hiwmark(schema, "peak", nicstat_declare(schema, "level", NICSTAT_GAUGE, 0));
    nicstat_declare(schema, "fastest", NICSTAT_MIN, 0);
    nicstat_declare(schema, "slowest", NICSTAT_MAX, 0);
    nicstat_declare_histogram(schema, "rx.size", NICSTAT_PACKETS, sizes, 2);
    nicstat_declare_histogram(schema, "rx.packets.per_poll", 0, sizes, 1);
    nicstat_nest(schema, "queue", queue, QUEUES);
    nicstat_schema_free(queue);
    return schema;
}

/* The place of the object at this path, or a free one. */
static struct nicstat_object **place_of(struct writer *writer, const char *path)
{
    int at = 0;
    while (at < MOST_OBJECTS - 1 && *writer->paths[at] && strcmp(writer->paths[at], path) != 0)
        at++;
    snprintf(writer->paths[at], WORD_SIZE, "%s", path);
    return &writer->objects[at];
}

static int id_of(const struct order *order)
{
    struct nicstat_snapshot *snapshot = nicstat_read(*order->object, NICSTAT_TOTAL);
    int id = 0;
    while (strncmp(nicstat_name(snapshot, id, NULL), order->word, strlen(order->word)) != 0)
        id++;
    nicstat_snapshot_free(snapshot);
    return id;
}

static int do_register(struct order *order)
{
    struct nicstat_object *parent = order->writer->root;
    char *name = strrchr(order->path, '/');
    if (name) {
        *name++ = '\0';
        parent = *place_of(order->writer, order->path);
    }
    *order->object =
        nicstat_register(parent, name ? name : order->path, order->word, order->writer->schema);
    return *order->object ? 0 : -errno;
}

/* An object with no stats. */
static int do_group(struct order *order)
{
    *order->object = nicstat_register(order->writer->root, order->path, NULL, NULL);
    return *order->object ? 0 : -errno;
}

static int do_unregister(struct order *order)
{
    nicstat_unregister(*order->object);
    return 0;
}

static int do_property(struct order *order)
{
    return nicstat_set_property(*order->object, order->word, order->last);
}

static int do_add(struct order *order)
{
    nicstat_add(nicstat_thread_shard(*order->object), id_of(order), order->number);
    return 0;
}

static int do_observe(struct order *order)
{
    nicstat_observe(nicstat_thread_shard(*order->object), id_of(order), order->number);
    return 0;
}

static int do_shared_add(struct order *order)
{
    nicstat_shared_add(nicstat_shared_stats(*order->object), id_of(order), order->number);
    return 0;
}

static void *add_and_exit(void *order)
{
    do_add(order);
    return NULL;
}

static int do_thread_add(struct order *order)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, add_and_exit, order);
    return error ? -error : pthread_join(thread, NULL);
}

/* A level that only this process's own sample can see. */
static int do_spike(struct order *order)
{
    struct nicstat_shard *shard = nicstat_thread_shard(*order->object);
    int id = id_of(order);
    nicstat_add(shard, id, order->number);
    nicstat_sample(*order->object);
    nicstat_add(shard, id, -order->number);
    return 0;
}

static int do_span(struct order *order)
{
    struct nicstat_shard *shard = nicstat_thread_shard(*order->object);
    nicstat_time_spans(shard, 1);
    nicstat_begin(shard, order->word);
    int error = nicstat_begin(shard, order->last);
    nicstat_end(shard);
    nicstat_end(shard);
    return error;
}

static int do_reset(struct order *order)
{
    return nicstat_reset(*order->object);
}

/* Two objects take turns in the same slots. One only ever counts packets, and the other bytes. */
static int do_churn(struct order *order)
{
    for (int64_t turn = 0; turn < order->number; turn++) {
        struct nicstat_object *object = nicstat_register(
            order->writer->root, turn % 2 ? "bytes" : "packets", NULL, order->writer->schema);
        nicstat_add(nicstat_thread_shard(object), (int)(turn % 2), 7);
        /* Lives of many lengths, some of which end while a viewer is reading. */
        for (int64_t i = 0; i < turn % 199; i++)
            nicstat_snapshot_free(nicstat_read(object, NICSTAT_TOTAL));
        nicstat_unregister(object);
    }
    return 0;
}

static int obey(struct order *order)
{
    static const struct {
        const char *verb;
        int (*act)(struct order *order);
    } verbs[] = {
        {"register", do_register},
        {"group", do_group},
        {"unregister", do_unregister},
        {"property", do_property},
        {"add", do_add},
        {"observe", do_observe},
        {"shared-add", do_shared_add},
        {"thread-add", do_thread_add},
        {"spike", do_spike},
        {"span", do_span},
        {"reset", do_reset},
        {"churn", do_churn},
    };
    order->object = place_of(order->writer, order->path);
    order->number = strtoll(order->last, NULL, 10);
    for (size_t i = 0; i < sizeof verbs / sizeof verbs[0]; i++)
        if (strcmp(order->verb, verbs[i].verb) == 0)
            return verbs[i].act(order);
    return -ENOSYS;
}

int main(int argc, char **argv)
{
    struct writer writer = {.root = nicstat_open(argv[argc - 1], 255)};
    setlinebuf(stdout);
    /* So that a limit on file size can stand in for a full file system. */
    signal(SIGXFSZ, SIG_IGN);
    puts(writer.root ? "ok" : strerror(errno));
    writer.schema = declare();
    for (char line[4 * WORD_SIZE]; writer.root && fgets(line, sizeof line, stdin);) {
        struct order order = {.writer = &writer};
        sscanf(line, "%63s %63s %63s %63s", order.verb, order.path, order.word, order.last);
        int error = obey(&order);
        puts(error ? strerror(-error) : "ok");
    }
    nicstat_schema_free(writer.schema);
    nicstat_close(writer.root);
    return 0;
}
