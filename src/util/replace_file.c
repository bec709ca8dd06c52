#include "util/replace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DRAFT_TRIES = 100 };

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Its name has no extension that a reader of the directory would look for. Returns -errno. */
static int open_draft(int base, const char *path, mode_t mode, struct buffer *draft)
{
    int descriptor = -EEXIST;
    for (int try = 0; descriptor == -EEXIST && try < MAX_DRAFT_TRIES; try++) {
        buffer_clear(draft);
        buffer_printf(draft, "%.*s.nicstat-draft-%d-%d", directory_length(path), path,
                      (int)getpid(), try);
        descriptor = openat(base, draft->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        descriptor = descriptor < 0 ? -errno : descriptor;
    }
    return descriptor;
}

struct parts {
    const struct buffer *(*next)(void *context);
    void *context;
};

static int fill(int descriptor, struct parts parts, enum durability durability)
{
    for (const struct buffer *part; (part = parts.next(parts.context));) {
        for (size_t written = 0; written < part->length;) {
            ssize_t result = write(descriptor, part->data + written, part->length - written);
            if (result < 0 && errno != EINTR)
                return -errno;
            written += result > 0 ? (size_t)result : 0;
        }
    }
    return durability == SURVIVES_A_CRASH && fsync(descriptor) ? -errno : 0;
}

/* Some file systems cannot, and the file is whole either way. */
static void sync_directory(int base, const char *path)
{
    struct buffer name = {0};
    buffer_printf(&name, "%.*s.", directory_length(path), path);
    int directory = openat(base, name.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0) {
        (void)fsync(directory);
        close(directory);
    }
    buffer_free(&name);
}

static int replace(int base, const char *path, struct parts parts, enum durability durability,
                   const struct file_access *if_new)
{
    struct buffer draft = {0};
    int descriptor = open_draft(base, path, if_new ? PRIVATE_MODE : DEFFILEMODE, &draft);
    if (descriptor < 0) {
        buffer_free(&draft);
        return descriptor;
    }
    struct stat old;
    if (fstatat(base, path, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode))
        file_access_apply(descriptor, file_access_of(&old));
    else if (if_new)
        file_access_apply(descriptor, *if_new);
    int result = fill(descriptor, parts, durability);
    if (close(descriptor) && errno != EINTR && result == 0)
        result = -errno;
    if (result == 0 && renameat(base, draft.data, base, path))
        result = -errno;
    if (result)
        unlinkat(base, draft.data, 0);
    else if (durability == SURVIVES_A_CRASH)
        sync_directory(base, path);
    buffer_free(&draft);
    return result;
}

static const struct buffer *only_part(void *context)
{
    const struct buffer **left = context;
    const struct buffer *part = *left;
    *left = NULL;
    return part;
}

int replace_file(const char *path, const struct buffer *contents, enum durability durability,
                 const struct file_access *if_new)
{
    return replace_file_at(AT_FDCWD, path, contents, durability, if_new);
}

int replace_file_at(int base, const char *path, const struct buffer *contents,
                    enum durability durability, const struct file_access *if_new)
{
    return replace(base, path, (struct parts){only_part, &contents}, durability, if_new);
}

int replace_file_in_parts(const char *path, const struct buffer *(*next)(void *), void *context,
                          enum durability durability, const struct file_access *if_new)
{
    return replace(AT_FDCWD, path, (struct parts){next, context}, durability, if_new);
}

int replace_file_check(const char *path)
{
    struct buffer draft = {0};
    int descriptor = open_draft(AT_FDCWD, path, PRIVATE_MODE, &draft);
    if (descriptor >= 0) {
        close(descriptor);
        unlink(draft.data);
    }
    buffer_free(&draft);
    return descriptor < 0 ? descriptor : 0;
}
