#include "util/guarded_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

#define LOOK (O_PATH | O_CLOEXEC)

struct walk {
    int directory;
    struct buffer rest;
    size_t at;
    char name[NAME_MAX + 1];
    int links;
    bool ends_in_proc;
};

/* Whoever owns / is root, whatever a user namespace calls it. Who ran sudo is no other user. */
static bool is_trusted(uid_t owner)
{
    struct stat root;
    const char *invoker = getenv("SUDO_UID");
    return owner == 0 || (stat("/", &root) == 0 && owner == root.st_uid) ||
           (invoker && owner == strtoul(invoker, NULL, 10));
}

static int enter(struct walk *walk, int directory, struct error *reason)
{
    if (directory < 0)
        return FAIL(reason, "%s", strerror(errno));
    if (walk->directory >= 0)
        close(walk->directory);
    walk->directory = directory;
    return 0;
}

/* Owner and target are read through one descriptor, so they are those of one link. */
static int follow(struct walk *walk, int link, uid_t owner, struct error *reason)
{
    if (!is_trusted(owner))
        return FAIL(reason, "'%s' is a symbolic link of user %u, which root does not follow",
                    walk->name, (unsigned)owner);
    char target[PATH_MAX];
    ssize_t length = readlinkat(link, "", target, sizeof target);
    if (length <= 0 || ++walk->links > MOST_LINKS)
        return FAIL(reason, "%s", strerror(length < 0 ? errno : ELOOP));
    struct buffer rest = {0};
    buffer_printf(&rest, "%.*s%s", (int)length, target, walk->rest.data + walk->at);
    buffer_free(&walk->rest);
    walk->rest = rest;
    walk->at = 0;
    return target[0] == '/' ? enter(walk, open("/", LOOK), reason) : 0;
}

/* Its links, such as those of /dev/stdout, have no target that can be read as a path. */
static bool is_in_proc(int directory)
{
    struct statfs system;
    return fstatfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Returns 1 at the last name, 0 to go on, or -1. */
static int step(struct walk *walk, struct error *reason)
{
    walk->at += strspn(walk->rest.data + walk->at, "/");
    size_t length = strcspn(walk->rest.data + walk->at, "/");
    if (length == 0 || length > NAME_MAX)
        return FAIL(reason, "%s", strerror(length ? ENAMETOOLONG : EISDIR));
    memcpy(walk->name, walk->rest.data + walk->at, length);
    walk->name[length] = '\0';
    walk->at += length;
    bool is_last = walk->at == walk->rest.length;
    walk->ends_in_proc = is_in_proc(walk->directory);

    int found = openat(walk->directory, walk->name, LOOK | (walk->ends_in_proc ? 0 : O_NOFOLLOW));
    struct stat status;
    bool is_link = found >= 0 && fstat(found, &status) == 0 && S_ISLNK(status.st_mode);
    if (!is_link && !is_last)
        return enter(walk, found, reason);
    int result = is_link ? follow(walk, found, status.st_uid, reason) : 1;
    if (found >= 0)
        close(found);
    return result;
}

int guarded_path_find(struct guarded_path *guarded, const char *path, struct error *reason)
{
    *guarded = (struct guarded_path){.directory = -1};
    int result = 0;
    if (geteuid() == 0) {
        struct walk walk = {.directory = -1};
        buffer_puts(&walk.rest, path);
        result = enter(&walk, open(path[0] == '/' ? "/" : ".", LOOK), reason);
        while (result == 0)
            result = step(&walk, reason);
        buffer_free(&walk.rest);
        guarded->directory = walk.directory;
        guarded->open_flags = walk.ends_in_proc ? 0 : O_NOFOLLOW;
        if (result > 0 && access("/proc/self/fd", X_OK) == 0)
            buffer_printf(&guarded->path, "/proc/self/fd/%d/%s", walk.directory, walk.name);
    }
    if (result >= 0 && !guarded->path.length) {
        char *real_path = realpath(path, NULL);
        buffer_puts(&guarded->path, real_path ? real_path : path);
        free(real_path);
    }
    return result < 0 ? -1 : 0;
}

void guarded_path_free(struct guarded_path *guarded)
{
    if (guarded->directory >= 0)
        close(guarded->directory);
    buffer_free(&guarded->path);
}
