/* Replaces a file so that a reader sees all of the old contents or all of the new. */
#ifndef UTIL_REPLACE_FILE_H
#define UTIL_REPLACE_FILE_H

#include "util/buffer.h"
#include "util/file_access.h"

enum durability { MAY_BE_LOST_IN_A_CRASH, SURVIVES_A_CRASH };

/*
 * Keeps the old file's mode and owner; `if_new` is for when there is none, and NULL leaves it to
 * the umask. Returns 0, or -errno and leaves the old file as it was.
 */
int replace_file(const char *path, const struct buffer *contents, enum durability durability,
                 const struct file_access *if_new);
/* The same, with a path relative to the directory `base`. */
int replace_file_at(int base, const char *path, const struct buffer *contents,
                    enum durability durability, const struct file_access *if_new);
/* The same for contents that are too large to hold. `next` gives NULL after the last part. */
int replace_file_in_parts(const char *path, const struct buffer *(*next)(void *), void *context,
                          enum durability durability, const struct file_access *if_new);
/* Returns 0 if its directory would take the draft that replace_file() makes, or else -errno. */
int replace_file_check(const char *path);

#endif
