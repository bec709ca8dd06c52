#include "util/replace_own_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/path_walk.h"
#include "util/replace_file.h"

#define NOT_OURS "it, its directory or a link to it belongs to another user"

static bool is_trusted(uid_t owner)
{
    return owner == geteuid() || owner == 0;
}

static bool is_in_trusted_directory(const struct path_walk *walk)
{
    struct stat status;
    return fstat(walk->directory, &status) == 0 && is_trusted(status.st_uid);
}

static int check_link(const struct path_walk *walk, uid_t owner, struct error *reason)
{
    (void)walk;
    return is_trusted(owner) ? 0 : FAIL(reason, NOT_OURS);
}

static int open_or_make(const struct path_walk *walk, int *found, struct error *reason)
{
    const int flags = PATH_WALK_FLAGS | O_NOFOLLOW;
    *found = openat(walk->directory, walk->name, flags);
    if (*found < 0 && errno == ENOENT) {
        if (!is_in_trusted_directory(walk))
            return FAIL(reason, NOT_OURS);
        if (walk->is_last)
            return 0;
        if (mkdirat(walk->directory, walk->name, 0700) == 0)
            *found = openat(walk->directory, walk->name, flags);
    }
    return *found < 0 ? FAIL(reason, "%s", strerror(errno)) : 0;
}

static int check_file(const struct path_walk *walk, struct error *reason)
{
    if (!walk->file.st_mode)
        return 0;
    if (!S_ISREG(walk->file.st_mode))
        return FAIL(reason, "it is no regular file");
    if (walk->file.st_uid != geteuid() || !is_in_trusted_directory(walk))
        return FAIL(reason, NOT_OURS);
    return walk->file.st_mode & S_IWUSR ? 0 : FAIL(reason, "it is read-only");
}

int replace_own_file(const char *path, const struct buffer *text, struct error *error)
{
    static const struct path_policy policy = {open_or_make, check_link};
    struct path_walk walk;
    struct error reason;
    int result = -1;
    if (path_walk(&walk, path, &policy, &reason) == 0 && check_file(&walk, &reason) == 0) {
        result = replace_file_at(walk.directory, walk.name, text, SURVIVES_A_CRASH, NULL);
        error_set(&reason, "%s", strerror(-result));
    }
    path_walk_free(&walk);
    return result ? FAIL(error, "%.256s: cannot write %s", reason.text, path) : 0;
}
