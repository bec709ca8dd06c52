#include "sources/dpdk/dpdk_find.h"

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/format.h"
#include "util/paths.h"

#define SOCKET_NAME "dpdk_telemetry.v2"

/* Some file systems stamp changes to the second, so a stamp this young may stand for two. */
#define YOUNG_STAMP (2 * SECOND)

struct dpdk_place {
    char *path;
    struct stamp {
        dev_t device;
        ino_t inode;
        int64_t changed; /* 0 if it is missing */
    } stamp;
    bool is_young;
};

static struct stamp stamp_of(const char *path)
{
    struct stat file;
    if (stat(path, &file))
        return (struct stamp){0};
    return (struct stamp){file.st_dev, file.st_ino,
                          file.st_ctim.tv_sec * SECOND + file.st_ctim.tv_nsec};
}

static void note_place(struct dpdk_search *search, const char *path)
{
    struct stamp stamp = stamp_of(path);
    *APPEND(search->read, search->read_count, search->read_capacity) =
        (struct dpdk_place){xstrdup(path), stamp, clock_wall() - stamp.changed < YOUNG_STAMP};
}

static bool is_current(const struct dpdk_search *search)
{
    for (size_t i = 0; i < search->read_count; i++) {
        const struct dpdk_place *place = &search->read[i];
        struct stamp now = stamp_of(place->path);
        if (place->is_young || now.changed != place->stamp.changed ||
            now.inode != place->stamp.inode || now.device != place->stamp.device)
            return false;
    }
    return search->read_count > 0;
}

struct dpdk_walk {
    struct dpdk_search *search;
    const char *wanted;
    struct stat *seen; /* links may lead to one socket by several paths */
    size_t seen_count, seen_capacity;
};

static bool is_new_socket(struct dpdk_walk *walk, const char *path)
{
    struct stat file;
    if (stat(path, &file) || !S_ISSOCK(file.st_mode))
        return false;
    for (size_t i = 0; i < walk->seen_count; i++)
        if (is_same_file(&walk->seen[i], &file))
            return false;
    *APPEND(walk->seen, walk->seen_count, walk->seen_capacity) = file;
    return true;
}

static void visit_file(struct dpdk_walk *walk, const char *directory, const char *name)
{
    if (strncmp(name, SOCKET_NAME, strlen(SOCKET_NAME)) != 0)
        return;
    const char *prefix = strrchr(directory, '/') + 1;
    const char *suffix = name + strlen(SOCKET_NAME);
    struct buffer path = {0};
    struct buffer label = {0};
    buffer_printf(&path, "%s/%s", directory, name);
    buffer_printf(&label, "%s%s", prefix, suffix);
    bool is_wanted = !walk->wanted[0] || strcmp(walk->wanted, prefix) == 0 ||
                     strcmp(walk->wanted, label.data) == 0;
    struct dpdk_search *search = walk->search;
    /* It may be a link, whose target comes and goes in some other directory. */
    if (is_wanted)
        note_place(search, path.data);
    if (is_wanted && (!suffix[0] || suffix[0] == ':') && is_new_socket(walk, path.data))
        *APPEND(search->sockets, search->count, search->capacity) =
            (struct dpdk_socket){xstrdup(path.data), xstrdup(label.data)};
    buffer_free(&path);
    buffer_free(&label);
}

static void visit_each(struct dpdk_walk *walk, const char *directory,
                       void (*visit)(struct dpdk_walk *, const char *directory, const char *name))
{
    struct dirent **entries;
    note_place(walk->search, directory);
    int count = scandir(directory, &entries, NULL, versionsort);
    if (count < 0) {
        /* Such a failure as too many open files may pass with no change to the directory. */
        walk->search->read[walk->search->read_count - 1].is_young |=
            errno != ENOENT && errno != ENOTDIR && errno != EACCES;
        if (errno == EACCES && !walk->search->refusal.length)
            buffer_puts(&walk->search->refusal, directory);
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            visit(walk, directory, name);
        free(entries[i]);
    }
    free(entries);
}

static void visit_prefix(struct dpdk_walk *walk, const char *directory, const char *prefix)
{
    size_t length = strlen(prefix);
    const char *wanted = walk->wanted;
    if (wanted[0] &&
        (strncmp(wanted, prefix, length) != 0 || (wanted[length] && wanted[length] != ':')))
        return;
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", directory, prefix);
    visit_each(walk, path.data, visit_file);
    buffer_free(&path);
}

static void visit_base(struct dpdk_walk *walk, const char *base)
{
    struct buffer *places = &walk->search->places;
    struct buffer path = {0};
    buffer_printf(&path, "%s/dpdk", base);
    buffer_printf(places, "%s%s", places->length ? ", " : "", path.data);
    visit_each(walk, path.data, visit_prefix);
    buffer_free(&path);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

void dpdk_search_run(struct dpdk_search *search, const char *wanted)
{
    if (is_current(search))
        return;
    dpdk_search_free(search);
    struct dpdk_walk walk = {.search = search, .wanted = wanted};
    const char *only = setting("RUNTIME_DIRECTORY");
    /* The application may have been started from a login session or outside one, whichever we are.
     */
    if (!only && getuid() != 0) {
        const char *session = setting("XDG_RUNTIME_DIR");
        visit_base(&walk, session ? session : format_short("/run/user/%u", getuid()).text);
        visit_base(&walk, "/tmp");
    }
    /* Root's directory may have been opened to others; if not, the refusal is worth telling. */
    visit_base(&walk, only ? only : "/var/run");
    free(walk.seen);
}

void dpdk_search_free(struct dpdk_search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        free(search->sockets[i].path);
        free(search->sockets[i].label);
    }
    for (size_t i = 0; i < search->read_count; i++)
        free(search->read[i].path);
    free(search->read);
    free(search->sockets);
    buffer_free(&search->places);
    buffer_free(&search->refusal);
    *search = (struct dpdk_search){0};
}
