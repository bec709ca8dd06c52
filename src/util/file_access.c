#include "util/file_access.h"

#include <stdlib.h>
#include <unistd.h>

static id_t id_from_sudo(const char *variable, id_t otherwise)
{
    const char *text = getenv(variable);
    if (geteuid() != 0 || !text)
        return otherwise;
    char *end;
    unsigned long id = strtoul(text, &end, 10);
    return end == text || *end || id >= (id_t)-1 ? otherwise : (id_t)id;
}

struct file_access file_access_of_caller(mode_t mode)
{
    return (struct file_access){mode, id_from_sudo("SUDO_UID", geteuid()),
                                id_from_sudo("SUDO_GID", (id_t)-1)};
}

struct file_access file_access_of(const struct stat *status)
{
    return (struct file_access){status->st_mode & ACCESSPERMS, status->st_uid, status->st_gid};
}

void file_access_apply(int descriptor, struct file_access wanted)
{
    struct stat now;
    if (fstat(descriptor, &now))
        return;
    /* Some other group gets no more than everyone does. */
    if (wanted.group != (gid_t)-1 && wanted.group != now.st_gid &&
        fchown(descriptor, (uid_t)-1, wanted.group))
        wanted.mode &= ~(mode_t)S_IRWXG | (wanted.mode & S_IRWXO) << 3;
    (void)fchmod(descriptor, wanted.mode);
    if (wanted.owner != now.st_uid && fchown(descriptor, wanted.owner, (gid_t)-1))
        return; /* only root can give a file away */
}
