#include "util/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/replace_file.h"

enum { MOST_LINKS = 40 };

/* The path is walked a name at a time, so that nothing can be swapped once it has been checked. */
struct walk {
    int directory;
    struct buffer path; /* what is left of it starts at `at` */
    size_t at;
    char *name;
    int links;
    struct stat file; /* all zeros if there is none yet */
};

/* The steps return NULL, or what is wrong. */
#define NOT_OURS "it, its directory or a link to it belongs to another user"

static bool is_trusted(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0);
}

static const char *enter(struct walk *walk, int directory)
{
    if (directory < 0)
        return strerror(errno);
    if (walk->directory >= 0)
        close(walk->directory);
    walk->directory = directory;
    return NULL;
}

static const char *follow_link(struct walk *walk, int link)
{
    if (!is_trusted(link))
        return NOT_OURS;
    char target[PATH_MAX];
    ssize_t length = readlinkat(link, "", target, sizeof target);
    if (length <= 0 || ++walk->links > MOST_LINKS)
        return strerror(length < 0 ? errno : ELOOP);
    struct buffer path = {0};
    buffer_printf(&path, "%.*s%s", (int)length, target, walk->path.data + walk->at);
    buffer_free(&walk->path);
    walk->path = path;
    walk->at = 0;
    return target[0] == '/' ? enter(walk, open("/", O_PATH | O_CLOEXEC)) : NULL;
}

static const char *step(struct walk *walk)
{
    walk->at += strspn(walk->path.data + walk->at, "/");
    size_t length = strcspn(walk->path.data + walk->at, "/");
    free(walk->name);
    walk->name = must_have(strndup(walk->path.data + walk->at, length));
    walk->at += length;
    bool is_last = walk->at == walk->path.length;

    const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    int found = openat(walk->directory, walk->name, flags);
    if (found < 0 && errno == ENOENT) {
        if (!is_trusted(walk->directory))
            return NOT_OURS;
        if (is_last)
            return NULL;
        if (mkdirat(walk->directory, walk->name, 0700) == 0)
            found = openat(walk->directory, walk->name, flags);
    }
    struct stat status;
    if (found < 0 || fstat(found, &status))
        return strerror(errno);
    if (!is_last && !S_ISLNK(status.st_mode))
        return enter(walk, found);
    const char *fault = NULL;
    if (S_ISLNK(status.st_mode))
        fault = follow_link(walk, found);
    else
        walk->file = status;
    close(found);
    return fault;
}

static const char *check_file(const struct walk *walk)
{
    if (!walk->file.st_mode)
        return NULL;
    if (!S_ISREG(walk->file.st_mode))
        return "it is no regular file";
    if (walk->file.st_uid != geteuid() || !is_trusted(walk->directory))
        return NOT_OURS;
    return walk->file.st_mode & S_IWUSR ? NULL : "it is read-only";
}

int replace_own_file(const char *path, const struct buffer *text, struct error *error)
{
    struct walk walk = {.directory = -1};
    buffer_puts(&walk.path, path);
    const char *fault = enter(&walk, open(path[0] == '/' ? "/" : ".", O_PATH | O_CLOEXEC));
    while (!fault && walk.at < walk.path.length)
        fault = step(&walk);
    if (!fault)
        fault = check_file(&walk);
    int result = fault ? 0 : replace_file_at(walk.directory, walk.name, text, SURVIVES_A_CRASH);
    if (result)
        fault = strerror(-result);
    if (walk.directory >= 0)
        close(walk.directory);
    free(walk.name);
    buffer_free(&walk.path);
    return fault ? FAIL(error, "%s: cannot write %s", fault, path) : 0;
}
