#include "util/path_walk.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/buffer.h"

enum { MOST_LINKS = 40 };

/* What is left of the path starts at `at`. */
struct remainder {
    struct buffer path;
    size_t at;
    int links;
};

static int enter(struct path_walk *walk, int directory, struct error *reason)
{
    if (directory < 0)
        return FAIL(reason, "%s", strerror(errno));
    if (walk->directory >= 0)
        close(walk->directory);
    walk->directory = directory;
    return 0;
}

static int follow(struct path_walk *walk, struct remainder *rest, int link, struct error *reason)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(link, "", target, sizeof target);
    if (length <= 0 || ++rest->links > MOST_LINKS)
        return FAIL(reason, "%s", strerror(length < 0 ? errno : ELOOP));
    struct buffer path = {0};
    buffer_printf(&path, "%.*s%s", (int)length, target, rest->path.data + rest->at);
    buffer_free(&rest->path);
    rest->path = path;
    rest->at = 0;
    walk->is_last = false;
    return target[0] == '/' ? enter(walk, open("/", PATH_WALK_FLAGS), reason) : 0;
}

/* A link's owner and target are read through one descriptor, so they are those of one link. */
static int step(struct path_walk *walk, struct remainder *rest, const struct path_policy *policy,
                struct error *reason)
{
    const char *path = buffer_text(&rest->path);
    rest->at += strspn(path + rest->at, "/");
    size_t length = strcspn(path + rest->at, "/");
    free(walk->name);
    walk->name = must_have(strndup(path + rest->at, length));
    rest->at += length;
    walk->is_last = rest->at == rest->path.length;

    int found = -1;
    int result = policy->open_name(walk, &found, reason);
    if (result || found < 0)
        return result;
    struct stat status;
    if (fstat(found, &status))
        result = FAIL(reason, "%s", strerror(errno));
    else if (S_ISLNK(status.st_mode))
        result = policy->check_link(walk, status.st_uid, reason)
                     ? -1
                     : follow(walk, rest, found, reason);
    else if (walk->is_last)
        walk->file = status;
    else
        return enter(walk, found, reason);
    close(found);
    return result;
}

int path_walk(struct path_walk *walk, const char *path, const struct path_policy *policy,
              struct error *reason)
{
    *walk = (struct path_walk){.directory = -1};
    struct remainder rest = {0};
    buffer_puts(&rest.path, path);
    int result = enter(walk, open(path[0] == '/' ? "/" : ".", PATH_WALK_FLAGS), reason);
    while (result == 0 && !walk->is_last)
        result = step(walk, &rest, policy, reason);
    buffer_free(&rest.path);
    return result;
}

void path_walk_free(struct path_walk *walk)
{
    if (walk->directory >= 0)
        close(walk->directory);
    free(walk->name);
}
