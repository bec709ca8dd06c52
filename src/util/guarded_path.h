/* A path to write to, which for root leads through no symbolic link that another user planted. */
#ifndef UTIL_GUARDED_PATH_H
#define UTIL_GUARDED_PATH_H

#include "util/buffer.h"
#include "util/error.h"
#include "util/path_walk.h"

struct guarded_path {
    struct buffer path;    /* to use in its place, with any link at its end followed */
    int open_flags;        /* to add when opening it */
    struct path_walk walk; /* holds the directory, so that it cannot be swapped meanwhile */
};

/* The file need not exist. Returns 0, or -1 with only the reason; guarded_path_free() follows. */
int guarded_path_find(struct guarded_path *guarded, const char *path, struct error *reason);
void guarded_path_free(struct guarded_path *guarded);

#endif
