/* Where files are. */
#ifndef UTIL_PATHS_H
#define UTIL_PATHS_H

#include <stdbool.h>
#include <sys/stat.h>

#include "util/buffer.h"

bool is_same_file(const struct stat *a, const struct stat *b);
/* False if either is missing. */
bool paths_are_same_file(const char *path, const char *other);

/*
 * Appends our directory, with a final slash, under the one in an XDG variable, or else under
 * `home`/`usual`. False if neither is an absolute path. `home` may be NULL.
 */
bool append_xdg_directory(struct buffer *path, const char *variable, const char *home,
                          const char *usual);

#endif
