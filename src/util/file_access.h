/* Who may read a file that we make. Logs hold addresses and the names of processes. */
#ifndef UTIL_FILE_ACCESS_H
#define UTIL_FILE_ACCESS_H

#include <sys/stat.h>

enum { PRIVATE_MODE = 0600, PUBLIC_MODE = 0644 };

struct file_access {
    mode_t mode;
    uid_t owner;
    gid_t group; /* -1 for whichever a new file gets */
};

/* Owned by the user who asked: under sudo, that is who ran it. */
struct file_access file_access_of_caller(mode_t mode);
struct file_access file_access_of(const struct stat *status);
/* For a file that we have just made. It does as much as we are allowed to. */
void file_access_apply(int descriptor, struct file_access wanted);

#endif
