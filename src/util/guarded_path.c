#include "util/guarded_path.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Whoever owns / is root, whatever a user namespace calls it. Who ran sudo is no other user. */
static bool is_trusted(uid_t owner)
{
    struct stat root;
    const char *invoker = getenv("SUDO_UID");
    return owner == 0 || (stat("/", &root) == 0 && owner == root.st_uid) ||
           (invoker && owner == strtoul(invoker, NULL, 10));
}

static int check_link(const struct path_walk *walk, uid_t owner, struct error *reason)
{
    if (is_trusted(owner))
        return 0;
    return FAIL(reason, "'%s' is a symbolic link of user %u, which root does not follow",
                walk->name, (unsigned)owner);
}

/* Links in /proc, such as those of /dev/stdout, have no target that can be read as a path. */
static int link_flags(int directory)
{
    struct statfs system;
    return fstatfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC ? 0 : O_NOFOLLOW;
}

static int open_name(const struct path_walk *walk, int *found, struct error *reason)
{
    size_t length = strlen(walk->name);
    if (length == 0 || length > NAME_MAX)
        return FAIL(reason, "%s", strerror(length ? ENAMETOOLONG : EISDIR));
    *found = openat(walk->directory, walk->name, PATH_WALK_FLAGS | link_flags(walk->directory));
    return *found < 0 && !walk->is_last ? FAIL(reason, "%s", strerror(errno)) : 0;
}

int guarded_path_find(struct guarded_path *guarded, const char *path, struct error *reason)
{
    static const struct path_policy policy = {open_name, check_link};
    struct path_walk *walk = &guarded->walk;
    *guarded = (struct guarded_path){.walk.directory = -1};
    if (geteuid() == 0) {
        if (path_walk(walk, path, &policy, reason))
            return -1;
        guarded->open_flags = link_flags(walk->directory);
        if (access("/proc/self/fd", X_OK) == 0)
            buffer_printf(&guarded->path, "/proc/self/fd/%d/%s", walk->directory, walk->name);
    }
    if (!guarded->path.length) {
        char *real_path = realpath(path, NULL);
        buffer_puts(&guarded->path, real_path ? real_path : path);
        free(real_path);
    }
    return 0;
}

void guarded_path_free(struct guarded_path *guarded)
{
    path_walk_free(&guarded->walk);
    buffer_free(&guarded->path);
}
