/* Copying a counter block while its writer acts at the worst moment. */
#include "support.h"

#include <sys/uio.h>
#include <unistd.h>

#include "lib/nicstat.h"
#include "sources/shm/shm_objects.h"

static struct scene {
    char directory[32], path[48];
    struct nicstat_schema *schema;
    struct nicstat_object *root, *object;
    struct shm_file file;
    /* Runs once, after the next read of the values. */
    void (*interfere)(void *values);
} scene;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pread(int fd, void *into, size_t size, off_t offset)
{
    ssize_t got = preadv(fd, &(struct iovec){into, size}, 1, offset);
    void (*interfere)(void *) = scene.interfere;
    if (interfere && offset > 0 && offset == scene.file.geometry.values_at) {
        scene.interfere = NULL;
        interfere(into);
    }
    return got;
}

static void register_with(const char *name, int64_t count)
{
    scene.object = nicstat_register(scene.root, name, NULL, scene.schema);
    nicstat_add(nicstat_thread_shard(scene.object), 0, count);
}

static void read_despite(void (*interfere)(void *values), const char *name, uint64_t count)
{
    scene = (struct scene){.directory = "/tmp/nicstat-XXXXXX", .schema = nicstat_schema_new()};
    assert_non_null(mkdtemp(scene.directory));
    stpcpy(stpcpy(scene.path, scene.directory), "/block");
    nicstat_declare(scene.schema, "count", NICSTAT_COUNTER, 0);
    scene.root = nicstat_open(scene.path, 15);
    register_with("old", 0xff);
    scene.file = (struct shm_file){.path = scene.path, .fd = -1};
    scene.interfere = interfere;
    bool was_read = shm_file_read(&scene.file, false);
    unlink(scene.path);
    rmdir(scene.directory);

    struct shm_objects objects = {0};
    assert_true(was_read && !scene.interfere);
    assert_true(shm_objects_of_records(&objects, &scene.file, &(struct error){0}));
    assert_string_equal(objects.list[0].name, name);
    assert_int_equal(scene.file.values[objects.list[0].taps[0].slot], count);
    shm_objects_free(&objects);
    shm_file_close(&scene.file);
    nicstat_close(scene.root);
    nicstat_schema_free(scene.schema);
}

static void reuse_the_slot(void *values)
{
    (void)values;
    nicstat_unregister(scene.object);
    register_with("new", 5000);
}

static void tear_a_carry(void *values)
{
    nicstat_add(nicstat_thread_shard(scene.object), 0, 1);
    memcpy(values, &(uint64_t){0x1ff}, sizeof(uint64_t));
}

TEST(a_slot_that_changes_hands_during_a_read_goes_to_its_new_owner)
{
    read_despite(reuse_the_slot, "new", 5000);
}

TEST(a_torn_value_is_read_again)
{
    read_despite(tear_a_carry, "old", 0x100);
}

RUN_TESTS(CASE(a_slot_that_changes_hands_during_a_read_goes_to_its_new_owner),
          CASE(a_torn_value_is_read_again))
