/* Replacing a file whole or not at all, and never one of another user, as matters under sudo. */
#ifndef UTIL_REPLACE_OWN_FILE_H
#define UTIL_REPLACE_OWN_FILE_H

#include "util/buffer.h"
#include "util/error.h"

/* Makes missing directories, and follows only our own and root's links. Returns 0 or -1. */
int replace_own_file(const char *path, const struct buffer *text, struct error *error);

#endif
