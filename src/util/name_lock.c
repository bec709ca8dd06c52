#include "util/name_lock.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "util/paths.h"

/* A directory takes only shared locks, so we take one and then look for any other. */
static bool lock_byte(struct name_lock *lock, const char *directory, off_t byte)
{
    name_lock_release(lock);
    lock->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    lock->is_held = lock->directory >= 0;
    lock->byte = byte;
    struct flock range = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    if (!lock->is_held || fstat(lock->directory, &lock->status) ||
        fcntl(lock->directory, F_OFD_SETLK, &range))
        return true;
    range.l_type = F_WRLCK;
    if (fcntl(lock->directory, F_OFD_GETLK, &range) || range.l_type == F_UNLCK)
        return true;
    name_lock_release(lock);
    return false;
}

bool name_lock_take(struct name_lock *lock, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    off_t byte = (off_t)(hash_bytes(HASH_START, name, strlen(name)) % INT32_MAX);
    struct buffer directory = {0};
    buffer_printf(&directory, "%.*s.", (int)(name - path), path);
    struct stat status;
    bool is_ours = (lock->is_held && lock->byte == byte && stat(directory.data, &status) == 0 &&
                    is_same_file(&status, &lock->status)) ||
                   lock_byte(lock, directory.data, byte);
    buffer_free(&directory);
    return is_ours;
}

void name_lock_release(struct name_lock *lock)
{
    if (lock->is_held)
        close(lock->directory);
    lock->is_held = false;
}
