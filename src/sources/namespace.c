#include "sources/namespace.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/text.h"

void namespace_name(char *name, size_t size)
{
    struct stat ours;
    name[0] = '\0';
    if (stat("/proc/self/ns/net", &ours))
        return;
    snprintf(name, size, "net:[%ju]", (uintmax_t)ours.st_ino);

    DIR *named = opendir("/run/netns");
    if (!named)
        return;
    for (const struct dirent *entry; (entry = readdir(named));) {
        struct stat theirs;
        if (fstatat(dirfd(named), entry->d_name, &theirs, 0) == 0 && theirs.st_dev == ours.st_dev &&
            theirs.st_ino == ours.st_ino)
            text_copy(name, size, entry->d_name);
    }
    closedir(named);
}
