/* Runs one source through a collector, on a directory that stands for both /proc and /sys. */
#ifndef TESTS_SOURCE_FIXTURE_H
#define TESTS_SOURCE_FIXTURE_H

#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sampler/collector.h"
#include "util/buffer.h"

enum { IFINDEX = 7 };

struct fixture {
    char root[64];
    struct device_list *devices; /* a source of device scope is on the first, "eth0" */
    struct collector *collector;
    void *shared;
    struct source_block *block;
    int64_t time;
};

/* Makes the directories that lead to it. */
static inline void make_path(const struct fixture *fixture, const char *name, struct buffer *path)
{
    buffer_printf(path, "%s/%s", fixture->root, name);
    for (char *slash = path->data; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(path->data, 0700);
    }
}

static inline void put_file(const struct fixture *fixture, const char *name, const char *contents)
{
    struct buffer path = {0};
    make_path(fixture, name, &path);
    FILE *file = must_have(fopen(path.data, "w"));
    fputs(contents, file);
    fclose(file);
    buffer_free(&path);
}

static inline void open_fixture(struct fixture *fixture, const struct source *source)
{
    *fixture = (struct fixture){.root = "/tmp/nicstat-test-XXXXXX", .devices = device_list_new(1)};
    assert_non_null(mkdtemp(fixture->root));
    fixture->devices->devices[0] = (struct device){
        .id = 1, .ifindex = IFINDEX, .name = "eth0", .address = "02:00:00:00:00:01", .up = true};
    fixture->collector =
        collector_new(source, 0, source->scope == SCOPE_DEVICE ? fixture->devices->devices : NULL);
    fixture->shared = source->open(&(struct source_paths){fixture->root, fixture->root});
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static inline void close_fixture(struct fixture *fixture)
{
    fixture->collector->source->close(fixture->shared);
    collector_free(fixture->collector);
    block_unref(fixture->block);
    device_list_unref(fixture->devices);
    assert_int_equal(nftw(fixture->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* To the meter, readings are a second apart. */
static inline enum source_state read_once(struct fixture *fixture)
{
    struct collector *collector = fixture->collector;
    const struct device *device = device_list_find(fixture->devices, collector->device_id);
    struct collector_reader reader = {.shared = fixture->shared};
    struct event_list events = {0};
    if (collector->source->prepare)
        collector->source->prepare(fixture->shared, fixture->devices);
    collector_read(collector, &reader, device);
    fixture->time += SECOND;
    reader.call.window = (struct read_window){fixture->time, fixture->time};
    collector_absorb(collector, &reader, &(struct read_request){.interval = SECOND},
                     (struct collector_changes){&events, NULL});
    block_unref(fixture->block);
    fixture->block = collector_publish(collector, device, "", &events).block;
    collector_reader_free(&reader);
    event_list_free(&events);
    return fixture->block->state;
}

/* The first stat that matches, or STAT_NONE. `instance` may be NULL. */
static inline int index_of(const struct fixture *fixture, const char *name, const char *instance,
                           int32_t cpu)
{
    const struct stat_layout *layout = fixture->block->set->layout;
    for (size_t i = 0; i < layout->count; i++) {
        const struct stat_decl *decl = &layout->stats[i];
        if (strcmp(decl->name, name) == 0 && decl->cpu == cpu &&
            (!instance || (decl->instance && strcmp(decl->instance, instance) == 0)))
            return (int)i;
    }
    return STAT_NONE;
}

/* Absent if there is no such stat. */
static inline struct stat_value value_of(const struct fixture *fixture, const char *name,
                                         int32_t cpu)
{
    int index = index_of(fixture, name, NULL, cpu);
    return index == STAT_NONE ? stat_absent() : *stat_set_value(fixture->block->set, (size_t)index);
}

struct found {
    int index;
    struct stat_decl decl;
    struct stat_value value;
};

static inline struct found stat_at(const struct fixture *fixture, int index)
{
    const struct stat_set *set = fixture->block->set;
    assert_in_range(index, 0, set->layout->count - 1);
    return (struct found){index, set->layout->stats[index], *stat_set_value(set, (size_t)index)};
}

/* It has to exist. */
static inline struct found stat_of(const struct fixture *fixture, const char *name,
                                   const char *instance)
{
    return stat_at(fixture, index_of(fixture, name, instance, STAT_NONE));
}

static inline size_t stat_count(const struct fixture *fixture)
{
    return fixture->block->set->layout->count;
}

#endif
