/*
 * A lock on a file's name, for a file that is replaced and so cannot hold a lock itself. It is a
 * lock on one byte of the directory, so it leaves nothing behind, however its holder ends.
 */
#ifndef UTIL_NAME_LOCK_H
#define UTIL_NAME_LOCK_H

#include <stdbool.h>
#include <sys/stat.h>

/* All zeros is not held. */
struct name_lock {
    bool is_held;
    int directory;
    struct stat status;
    off_t byte;
};

/* Takes it, or moves it if the path leads elsewhere now. False only if another holds it. */
bool name_lock_take(struct name_lock *lock, const char *path);
void name_lock_release(struct name_lock *lock);

#endif
