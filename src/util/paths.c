#include "util/paths.h"

#include <stdlib.h>

bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool paths_are_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && is_same_file(&a, &b);
}

/* The XDG specification has relative paths ignored. */
bool append_xdg_directory(struct buffer *path, const char *variable, const char *home,
                          const char *usual)
{
    const char *base = getenv(variable);
    if (base && base[0] == '/')
        buffer_printf(path, "%s/nicstat-tui/", base);
    else if (home && home[0] == '/')
        buffer_printf(path, "%s/%s/nicstat-tui/", home, usual);
    else
        return false;
    return true;
}
