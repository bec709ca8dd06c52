/* libnicstat within one process. */
#include "support.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/object.h"
#include "sources/shm/shm_file.h"

enum { COUNT, LEVEL, PEAK, LOWEST, HIGHEST, SIZES };

#define ABSENT INT64_C(-987654321)
#define assert_fails(call, error)                                                                  \
    do {                                                                                           \
        assert_null(call);                                                                         \
        assert_int_equal(errno, (error));                                                          \
    } while (0)

struct bench {
    struct nicstat_schema *schema;
    struct nicstat_object *root, *object;
};

static struct bench start(unsigned slots)
{
    struct bench bench = {nicstat_schema_new(), nicstat_open(NULL, slots), NULL};
    nicstat_declare(bench.schema, "count", NICSTAT_COUNTER, 0);
    nicstat_declare(bench.schema, "level", NICSTAT_GAUGE, 0);
    nicstat_declare_hiwmark(bench.schema, "peak", LEVEL);
    nicstat_declare(bench.schema, "lowest", NICSTAT_MIN, 0);
    nicstat_declare(bench.schema, "highest", NICSTAT_MAX, 0);
    assert_int_equal(nicstat_declare_histogram(bench.schema, "size", 0, VALUES(9, 99), 2), SIZES);
    bench.object = nicstat_register(bench.root, "port", NULL, bench.schema);
    assert_non_null(bench.object);
    return bench;
}

static void stop(struct bench *bench)
{
    nicstat_schema_free(bench->schema);
    nicstat_close(bench->root);
}

#define TEMPORARY "/tmp/nicstat-XXXXXX"

static struct nicstat_object *open_temporary(char *path)
{
    assert_int_equal(close(mkstemp(path)), 0);
    struct nicstat_object *root = nicstat_open(path, 255);
    assert_non_null(root);
    return root;
}

static uint64_t trailer_word(const char *path, enum trailer_word word)
{
    FILE *file = fopen(path, "rb");
    uint16_t header[4];
    uint64_t value;
    assert_int_equal(fread(header, sizeof header, 1, file), 1);
    fseek(file, header[2] * (header[1] + 8L) + (long)word * 8L, SEEK_CUR);
    assert_int_equal(fread(&value, sizeof value, 1, file), 1);
    fclose(file);
    return value;
}

static int64_t get(const struct nicstat_snapshot *snapshot, const char *name)
{
    int64_t value = ABSENT;
    int result = nicstat_get(snapshot, name, &value);
    assert_int_equal(result, value == ABSENT ? -ENODATA : 0);
    return value;
}

static int64_t since(struct nicstat_object *object, int mark, const char *name)
{
    struct nicstat_snapshot *snapshot = nicstat_read(object, mark);
    int64_t value = get(snapshot, name);
    nicstat_snapshot_free(snapshot);
    return value;
}

static int64_t total(struct nicstat_object *object, const char *name)
{
    return since(object, NICSTAT_TOTAL, name);
}

static void assert_names(struct nicstat_object *object, int id, const char *const *names)
{
    struct nicstat_snapshot *snapshot = nicstat_read(object, NICSTAT_TOTAL);
    for (; *names; names++)
        assert_string_equal(nicstat_name(snapshot, id++, NULL), *names);
    assert_null(nicstat_name(snapshot, id, NULL));
    nicstat_snapshot_free(snapshot);
}

static void assert_prints(struct nicstat_object *object, enum nicstat_format format,
                          const char *expected)
{
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    struct nicstat_snapshot *snapshot = nicstat_read(object, NICSTAT_TOTAL);
    assert_int_equal(nicstat_print(snapshot, format, out), 0);
    fclose(out);
    assert_string_equal(text, expected);
    out = fmemopen(text, 4, "w");
    assert_true(nicstat_print(snapshot, format, out) < 0);
    fclose(out);
    nicstat_snapshot_free(snapshot);
}

struct io_thread {
    struct nicstat_object *object;
    int id;
    int64_t amount;
    struct nicstat_shard *shard;
};

static void *run_io_thread(void *argument)
{
    struct io_thread *io_thread = argument;
    io_thread->shard = nicstat_thread_shard(io_thread->object);
    if (io_thread->shard)
        nicstat_add(io_thread->shard, io_thread->id, io_thread->amount);
    return NULL;
}

static struct nicstat_shard *add_in_thread(struct nicstat_object *object, int id, int64_t amount)
{
    struct io_thread io_thread = {object, id, amount, NULL};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_io_thread, &io_thread), 0);
    pthread_join(thread, NULL);
    return io_thread.shard;
}

TEST(a_bad_declaration_is_refused_and_fails_the_registration)
{
    static const struct {
        const char *name;
        enum nicstat_kind kind;
        unsigned labels;
        int error;
    } cases[] = {
        {"count", NICSTAT_GAUGE, 0, EEXIST},
        {"size", NICSTAT_COUNTER, 0, EEXIST},
        {"", NICSTAT_COUNTER, 0, EINVAL},
        {NULL, NICSTAT_COUNTER, 0, EINVAL},
        {"a/b", NICSTAT_COUNTER, 0, EINVAL},
        {"a", NICSTAT_HIWMARK, 0, EINVAL},
        {"a", NICSTAT_COUNTER, NICSTAT_RX | NICSTAT_TX, EINVAL},
        {"a", NICSTAT_COUNTER, 1 << 20, EINVAL},
        {"a", (enum nicstat_kind)NICSTAT_TX, NICSTAT_COUNTER, EINVAL},
        {"a", (enum nicstat_kind)NICSTAT_RX, 0, EINVAL},
        {"a", NICSTAT_COUNTER, NICSTAT_GAUGE, EINVAL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bench bench = start(0);
        assert_int_equal(
            nicstat_declare(bench.schema, cases[i].name, cases[i].kind, cases[i].labels),
            -cases[i].error);
        assert_fails(nicstat_register(bench.root, "other", NULL, bench.schema), cases[i].error);
        assert_int_equal(total(bench.object, "count"), 0);
        stop(&bench);
    }
    struct bench bench = start(0);
    assert_int_equal(nicstat_declare_hiwmark(bench.schema, "other", COUNT), -EINVAL);
    stop(&bench);
    bench = start(0);
    assert_int_equal(nicstat_declare_histogram(bench.schema, "other", 0, VALUES(5, 5), 2), -EINVAL);
    stop(&bench);
}

TEST(sets_nest_and_make_lists_by_queue)
{
    struct nicstat_schema *ring = nicstat_schema_new();
    int used = nicstat_declare(ring, "used", NICSTAT_GAUGE, 0);
    nicstat_declare_hiwmark(ring, "peak", used);
    struct nicstat_schema *port = nicstat_schema_new();
    assert_int_equal(nicstat_nest(port, "admin", ring, 0), 0);
    int rx = nicstat_nest(port, "rx", ring, 2);
    struct nicstat_object *root = nicstat_open(NULL, 0);
    struct nicstat_object *object = nicstat_register(root, "port", NULL, port);
    nicstat_set(nicstat_thread_shard(object), rx + nicstat_schema_size(ring) + used, 12);
    assert_names(
        object, 0,
        NAMES("admin.used", "admin.peak", "rx[0].used", "rx[0].peak", "rx[1].used", "rx[1].peak"));
    assert_int_equal(total(object, "rx[1].peak"), 12);
    assert_int_equal(total(object, "rx[0].peak"), 0);
    assert_int_equal(nicstat_nest(ring, "ports", port, 2), -EINVAL);
    assert_int_equal(nicstat_declare(port, "admin.used", NICSTAT_COUNTER, 0), -EEXIST);
    nicstat_schema_free(ring);
    nicstat_schema_free(port);
    nicstat_close(root);
}

TEST(both_ways_of_updating_give_the_same_values)
{
    struct bench bench = start(0);
    struct nicstat_object *objects[] = {bench.object,
                                        nicstat_register(bench.root, "shared", NULL, bench.schema)};
    struct nicstat_shard *shard = nicstat_thread_shard(objects[0]);
    struct nicstat_shared *shared = nicstat_shared_stats(objects[1]);
    assert_fails(nicstat_shared_stats(objects[0]), EBUSY);
    assert_fails(nicstat_thread_shard(objects[1]), EBUSY);
    assert_ptr_equal(nicstat_thread_shard(objects[0]), shard);
    assert_int_equal(total(objects[0], "lowest"), ABSENT);
    assert_int_equal(total(objects[1], "highest"), ABSENT);
    static const int64_t values[] = {9, -3, 10, 100, 99};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        nicstat_add(shard, COUNT, 2);
        nicstat_shared_add(shared, COUNT, 2);
        nicstat_set(shard, LEVEL, -values[i]);
        nicstat_shared_set(shared, LEVEL, -values[i]);
        for (int id = LOWEST; id <= SIZES; id++) {
            nicstat_observe(shard, id, values[i]);
            nicstat_shared_observe(shared, id, values[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        assert_prints(objects[i], NICSTAT_TEXT,
                      "count 10\nlevel -99\npeak 0\nlowest -3\nhighest 100\n"
                      "size[0-9] 2\nsize[10-99] 2\nsize[100+] 1\n");
    stop(&bench);
}

TEST(threads_that_come_and_go_keep_their_counts_in_one_shard_on_lines_of_its_own)
{
    struct bench bench = start(47);
    struct nicstat_shard *mine = nicstat_thread_shard(bench.object);
    struct nicstat_shard *theirs = add_in_thread(bench.object, COUNT, 1);
    for (int i = 0; i < 50; i++)
        assert_ptr_equal(add_in_thread(bench.object, COUNT, 1), theirs);
    assert_int_equal(total(bench.object, "count"), 51);
    assert_ptr_not_equal(mine, theirs);
    assert_int_equal((uintptr_t)((struct nicstat_shard_head_ *)mine)->values % 128, 0);
    assert_int_equal((uintptr_t)((struct nicstat_shard_head_ *)theirs)->values % 128, 0);
    stop(&bench);
}

TEST(a_hiwmark_is_the_highest_sample_of_the_sum)
{
    struct bench bench = start(0);
    struct nicstat_shard *producer = nicstat_thread_shard(bench.object);
    for (int i = 0; i < 3; i++) {
        nicstat_add(producer, LEVEL, 10 - i);
        nicstat_sample(bench.object);
        add_in_thread(bench.object, LEVEL, i - 10);
        if (i == 0)
            nicstat_mark(bench.object, 1);
    }
    assert_int_equal(total(bench.object, "level"), 0);
    assert_int_equal(total(bench.object, "peak"), 10);
    assert_int_equal(since(bench.object, 1, "peak"), 9);
    stop(&bench);
}

TEST(marks_stand_side_by_side_and_a_reset_moves_them_all)
{
    struct bench bench = start(0);
    struct nicstat_shard *shard = nicstat_thread_shard(bench.object);
    for (int mark = 1; mark <= 2; mark++) {
        assert_int_equal(nicstat_mark(bench.object, mark), 0);
        nicstat_add(shard, COUNT, 5);
        nicstat_observe(shard, SIZES, 1);
        nicstat_observe(shard, HIGHEST, 10 - mark);
        nicstat_set(shard, LEVEL, 10 - mark);
    }
    assert_int_equal(since(bench.object, 1, "count"), 10);
    assert_int_equal(since(bench.object, 2, "count"), 5);
    assert_int_equal(since(bench.object, 2, "size[0-9]"), 1);
    assert_int_equal(since(bench.object, 2, "highest"), 9);
    assert_int_equal(since(bench.object, 3, "count"), 10);
    assert_int_equal(nicstat_mark(bench.object, NICSTAT_TOTAL), -EINVAL);
    assert_fails(nicstat_read(bench.object, NICSTAT_LAST_MARK + 1), EINVAL);

    assert_int_equal(nicstat_reset(bench.object), 0);
    nicstat_add(shard, COUNT, 1);
    assert_int_equal(since(bench.object, 1, "count"), 1);
    assert_prints(bench.object, NICSTAT_JSON,
                  "{\"count\":1,\"level\":8,\"peak\":8,\"lowest\":null,\"highest\":null,"
                  "\"size[0-9]\":0,\"size[10-99]\":0,\"size[100+]\":0}\n");
    stop(&bench);
}

TEST(snapshots_are_copied_summed_and_aggregated)
{
    struct bench bench = start(0);
    struct nicstat_snapshot *parts[2];
    for (int i = 0; i < 2; i++) {
        struct nicstat_object *peer = nicstat_register(bench.object, "peer", NULL, bench.schema);
        struct nicstat_shard *shard = nicstat_thread_shard(peer);
        nicstat_add(shard, COUNT, 1 + i);
        nicstat_set(shard, LEVEL, i ? 30 : 10);
        nicstat_observe(shard, i ? LOWEST : HIGHEST, 4);
        nicstat_time_spans(shard, i);
        nicstat_begin(shard, "poll");
        nicstat_end(shard);
        struct nicstat_snapshot *read = nicstat_read(peer, NICSTAT_TOTAL);
        nicstat_unregister(peer);
        parts[i] = nicstat_copy(read);
        nicstat_snapshot_free(read);
    }
    static const struct {
        const char *name;
        int64_t sum, aggregate;
    } cases[] = {{"count", 3, 3},  {"level", 40, 20}, {"peak", 40, 30},
                 {"lowest", 4, 4}, {"highest", 4, 4}, {"span.count[poll]", 1, 1}};
    struct nicstat_snapshot *made[] = {nicstat_sum(parts, 2), nicstat_aggregate(parts, 2)};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(get(made[0], cases[i].name), cases[i].sum);
        assert_int_equal(get(made[1], cases[i].name), cases[i].aggregate);
    }
    enum nicstat_kind kind;
    assert_string_equal(nicstat_name(made[0], PEAK, &kind), "peak");
    assert_int_equal(kind, NICSTAT_HIWMARK);
    assert_int_equal(nicstat_get(made[0], "other", &(int64_t){0}), -ENOENT);
    nicstat_snapshot_free(parts[1]);
    parts[1] = nicstat_read(nicstat_register(bench.root, "unlike", NULL, NULL), NICSTAT_TOTAL);
    assert_fails(nicstat_sum(parts, 2), EINVAL);
    for (int i = 0; i < 2; i++) {
        nicstat_snapshot_free(parts[i]);
        nicstat_snapshot_free(made[i]);
    }
    stop(&bench);
}

TEST(any_name_prints_as_text_and_counts_are_exact)
{
    struct nicstat_schema *schema = nicstat_schema_new();
    nicstat_declare(schema, "\"\\\n\033\xff\xc3\xa9\xe2\x80\xae\xe2\x80\xac\xc0\xaf\xe2",
                    NICSTAT_COUNTER, 0);
    struct nicstat_object *root = nicstat_open(NULL, 0);
    struct nicstat_object *object = nicstat_register(root, "port", NULL, schema);
    nicstat_add(nicstat_thread_shard(object), 0, -1);
    assert_prints(object, NICSTAT_TEXT,
                  "\"\\x5c\\x0a\\x1b\\xff\xc3\xa9\\xe2\\x80\\xae\\xe2\\x80\\xac\\xc0\\xaf\\xe2 "
                  "18446744073709551615\n");
    assert_prints(object, NICSTAT_JSON,
                  "{\"\\\"\\\\x5c\\\\x0a\\\\x1b\\\\xff\xc3\xa9\\\\xe2\\\\x80\\\\xae\\\\xe2\\\\x80"
                  "\\\\xac\\\\xc0\\\\xaf\\\\xe2\":18446744073709551615}\n");
    nicstat_schema_free(schema);
    nicstat_close(root);
}

TEST(spans_nest_and_stay_balanced_when_one_fails)
{
    struct nicstat_object *root = nicstat_open(NULL, 15);
    struct nicstat_object *object = nicstat_register(root, "app", NULL, NULL);
    struct nicstat_shard *shard = nicstat_thread_shard(object);
    nicstat_begin(shard, "off");
    nicstat_time_spans(shard, true);
    nicstat_end(shard);
    static const char *const runs[][2] = {{"a", "x"}, {"b", "x"}, {"a", "y"}, {"a", "x"}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        assert_int_equal(nicstat_begin(shard, runs[i][0]), 0);
        assert_int_equal(nicstat_begin(shard, "a/b"), -EINVAL);
        assert_int_equal(nicstat_begin(shard, "within"), -ECANCELED);
        nicstat_end(shard);
        nicstat_end(shard);
        assert_int_equal(nicstat_begin(shard, runs[i][1]), 0);
        for (int64_t until = clock_monotonic() + MICROSECOND; clock_monotonic() < until;)
            continue;
        nicstat_end(shard);
        nicstat_end(shard);
    }
    assert_int_equal(nicstat_begin(shard, "sixth"), -ENOSPC);
#define SPAN(path) "span.count[" path "]", "span.ns[" path "]", "span.max_ns[" path "]"
    assert_names(object, 0, NAMES(SPAN("a"), SPAN("a/x"), SPAN("a/y"), SPAN("b"), SPAN("b/x")));
    assert_int_equal(total(object, "span.count[a]"), 3);
    assert_int_equal(total(object, "span.count[a/x]"), 2);
    assert_in_range(total(object, "span.max_ns[a/x]"), MICROSECOND,
                    total(object, "span.ns[a/x]") - MICROSECOND);
    assert_true(total(object, "span.ns[a]") > total(object, "span.ns[a/x]"));
    nicstat_close(root);
}

TEST(objects_have_unique_paths_and_give_their_room_back)
{
    struct bench bench = start(63);
    char name[80] = "";
    assert_fails(nicstat_register(bench.root, "port", NULL, NULL), EEXIST);
    assert_fails(nicstat_register(bench.root, "a/b", NULL, NULL), EINVAL);
    assert_fails(nicstat_register(bench.object, memset(name, 'x', 59), NULL, NULL), ENAMETOOLONG);
    assert_fails(nicstat_open(NULL, 65536), EINVAL);
    for (int i = 0; i < 3; i++) {
        struct nicstat_object *group = nicstat_register(bench.root, "group", NULL, NULL);
        struct nicstat_object *inner = nicstat_register(group, "port", NULL, bench.schema);
        struct nicstat_shard *shard = nicstat_thread_shard(inner);
        nicstat_time_spans(shard, true);
        assert_int_equal(nicstat_begin(shard, "poll"), 0);
        nicstat_add(shard, COUNT, 1);
        assert_int_equal(total(inner, "count"), 1);
        assert_fails(nicstat_thread_shard(bench.object), ENOSPC);
        nicstat_unregister(group);
    }
    stop(&bench);
}

TEST(a_name_that_could_pass_for_another_is_refused)
{
    static const struct {
        const char *name;
        bool suits_a_stat, suits_an_object;
    } cases[] = {
        {"a..b", false, false}, {".a", false, false},  {"a.", false, false},
        {" a", false, false},   {"a\n", false, false}, {"a\x7f", false, false},
        {"a .b", false, false}, {"a@0", false, false}, {"a[0", false, true},
        {"a]", false, true},    {"a b.c", true, true}, {"01:00.0", true, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *name = cases[i].name;
        int expected = cases[i].suits_a_stat ? 0 : -EINVAL;
        struct bench bench = start(0);
        struct nicstat_schema *flat = nicstat_schema_new();
        struct nicstat_schema *nested = nicstat_schema_new();
        assert_int_equal(nicstat_declare(flat, name, NICSTAT_COUNTER, 0), expected);
        assert_int_equal(nicstat_nest(nested, name, bench.schema, 2), expected);
        struct nicstat_shard *shard = nicstat_thread_shard(bench.object);
        nicstat_time_spans(shard, true);
        assert_int_equal(nicstat_begin(shard, name), expected);
        assert_int_equal(nicstat_register(bench.root, name, NULL, NULL) != NULL,
                         cases[i].suits_an_object);
        nicstat_schema_free(flat);
        nicstat_schema_free(nested);
        stop(&bench);
    }
}

TEST(only_the_opener_closing_the_root_gives_up_the_file)
{
    char path[] = TEMPORARY;
    struct nicstat_object *root = open_temporary(path);
    struct nicstat_object *port = nicstat_register(root, "port", NULL, NULL);
    nicstat_close(port);
    nicstat_unregister(root);
    assert_int_equal(nicstat_set_property(port, "still", "here"), 0);
    pid_t child = fork();
    if (child == 0) {
        nicstat_close(root);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(trailer_word(path, TRAILER_CLOSED), 0);
    assert_fails(nicstat_open(path, 0), EBUSY);

    int leash[2];
    assert_int_equal(pipe(leash), 0);
    pid_t idler = fork();
    if (idler == 0) {
        close(leash[1]);
        _exit((int)read(leash[0], &status, 1));
    }
    nicstat_close(root);
    assert_int_equal(trailer_word(path, TRAILER_CLOSED), 1);
    root = nicstat_open(path, 0);
    close(leash[0]);
    close(leash[1]);
    unlink(path);
    assert_int_equal(waitpid(idler, NULL, 0), idler);
    assert_non_null(root);
    nicstat_close(root);
}

static void *register_while_cancelled(void *argument)
{
    struct bench *bench = argument;
    pthread_cancel(pthread_self());
    bench->object = nicstat_register(bench->root, "port", NULL, NULL);
    pthread_testcancel();
    return NULL;
}

TEST(a_cancellation_waits_until_the_lock_is_released)
{
    char path[] = TEMPORARY;
    struct bench bench = {.root = open_temporary(path)};
    unlink(path);
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, register_while_cancelled, &bench), 0);
    pthread_join(thread, &result);
    assert_ptr_equal(result, PTHREAD_CANCELED);
    assert_non_null(bench.object);
    assert_int_equal(nicstat_set_property(bench.object, "lock", "free"), 0);
    stop(&bench);
}

TEST(sampling_and_reading_do_not_wait_for_a_change_to_the_tree)
{
    struct bench bench = start(0);
    nicstat_set(nicstat_thread_shard(bench.object), LEVEL, 7);
    alarm(30);
    tree_lock(bench.root->tree);
    nicstat_sample(bench.object);
    int64_t peak = total(bench.object, "peak");
    tree_unlock(bench.root->tree);
    alarm(0);
    assert_int_equal(peak, 7);
    stop(&bench);
}

TEST(a_torn_reading_is_outvoted)
{
    static const struct {
        uint64_t read[3], chosen;
        size_t size;
    } cases[] = {
        {{0xff, 0x1ff, 0x101}, 0x101, 8},    {{0x1ff, 0x100, 0x101}, 0x101, 8},
        {{0xfe, 0xff, 0x001}, 0xfe, 8},      {{0xfffe, 0xffff, 2}, 0xffff, 2},
        {{UINT64_MAX, UINT32_MAX, 1}, 1, 8}, {{9, 7, 5}, 7, 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(
            shm_median(cases[i].read[0], cases[i].read[1], cases[i].read[2], cases[i].size),
            cases[i].chosen);
}

RUN_TESTS(CASE(a_bad_declaration_is_refused_and_fails_the_registration),
          CASE(sets_nest_and_make_lists_by_queue), CASE(both_ways_of_updating_give_the_same_values),
          CASE(threads_that_come_and_go_keep_their_counts_in_one_shard_on_lines_of_its_own),
          CASE(a_hiwmark_is_the_highest_sample_of_the_sum),
          CASE(marks_stand_side_by_side_and_a_reset_moves_them_all),
          CASE(snapshots_are_copied_summed_and_aggregated),
          CASE(any_name_prints_as_text_and_counts_are_exact),
          CASE(spans_nest_and_stay_balanced_when_one_fails),
          CASE(objects_have_unique_paths_and_give_their_room_back),
          CASE(a_name_that_could_pass_for_another_is_refused),
          CASE(only_the_opener_closing_the_root_gives_up_the_file),
          CASE(a_cancellation_waits_until_the_lock_is_released),
          CASE(sampling_and_reading_do_not_wait_for_a_change_to_the_tree),
          CASE(a_torn_reading_is_outvoted))
