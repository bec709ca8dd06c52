/* Walks a path a name at a time, so that nothing can be swapped once it has been checked. */
#ifndef UTIL_PATH_WALK_H
#define UTIL_PATH_WALK_H

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "util/error.h"

#define PATH_WALK_FLAGS (O_PATH | O_CLOEXEC)

struct path_walk {
    int directory;    /* that holds `name`; or -1 */
    char *name;       /* empty after a final slash */
    bool is_last;     /* no name follows, unless this one is a link */
    struct stat file; /* of the last name; all zeros if it was not found */
};

/* Both return 0, or -1 with the reason. */
struct path_policy {
    /* Opens the name with PATH_WALK_FLAGS. `*found` may be negative only for the last name. */
    int (*open_name)(const struct path_walk *walk, int *found, struct error *reason);
    int (*check_link)(const struct path_walk *walk, uid_t owner, struct error *reason);
};

/* Stops at the last name that is no link. Returns 0 or -1; path_walk_free() follows either. */
int path_walk(struct path_walk *walk, const char *path, const struct path_policy *policy,
              struct error *reason);
void path_walk_free(struct path_walk *walk);

#endif
