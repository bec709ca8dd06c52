#include "sources/kernel/namespace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/paths.h"
#include "util/text.h"

#define OUR_NAMESPACE "/proc/self/ns/net"
/* The path may be a pipe or a terminal, given by mistake. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

static bool is_number(const char *word)
{
    return word[0] && !word[strspn(word, "0123456789")];
}

/* A name wins over a PID, as `ip netns add 123` is allowed. */
void namespace_path(struct buffer *path, const char *wanted)
{
    buffer_clear(path);
    buffer_printf(path, "%s%s", strchr(wanted, '/') ? "" : NAMED_NAMESPACES "/", wanted);
    if (is_number(wanted) && access(path->data, F_OK)) {
        buffer_clear(path);
        buffer_printf(path, "/proc/%s/ns/net", wanted);
    }
}

static int open_wanted(const char *wanted, struct error *error)
{
    bool is_path = strchr(wanted, '/') != NULL;
    struct buffer path = {0};
    namespace_path(&path, wanted);
    int descriptor = open(path.data, OPEN_FLAGS);
    if (descriptor < 0 && errno == ENOENT && !is_path)
        error_set(error, "no network namespace is called '%.256s' in " NAMED_NAMESPACES "%s",
                  wanted, is_number(wanted) ? ", and no process has that PID" : "");
    else if (descriptor < 0)
        error_set(error, "cannot open network namespace %.512s: %s", path.data, strerror(errno));
    buffer_free(&path);
    return descriptor;
}

int namespace_join(int descriptor)
{
    struct stat ours;
    struct stat theirs;
    /* Staying needs no privilege. */
    if (stat("/proc/thread-self/ns/net", &ours) == 0 && fstat(descriptor, &theirs) == 0 &&
        is_same_file(&ours, &theirs))
        return 0;
    return setns(descriptor, CLONE_NEWNET) ? errno : 0;
}

int namespace_enter(const char *wanted, struct error *error)
{
    int target = open_wanted(wanted, error);
    if (target < 0)
        return -1;
    int left = open(OUR_NAMESPACE, OPEN_FLAGS);
    int fault = left < 0 ? errno : namespace_join(target);
    close(target);
    if (left < 0)
        return FAIL(error, "cannot open " OUR_NAMESPACE ": %s", strerror(fault));
    if (fault == 0)
        return left;
    close(left);
    if (fault == EINVAL)
        return FAIL(error, "'%.512s' is not a network namespace", wanted);
    return FAIL(error, "cannot enter network namespace '%.512s': %s%s", wanted, strerror(fault),
                fault == EPERM ? "; that takes root, or CAP_SYS_ADMIN" : "");
}

uint64_t namespace_inode(const char *wanted)
{
    struct error unused;
    struct stat file;
    int descriptor = open_wanted(wanted, &unused);
    if (descriptor < 0)
        return 0;
    uint64_t inode = fstat(descriptor, &file) ? 0 : file.st_ino;
    close(descriptor);
    return inode;
}

uint64_t namespace_cookie(void)
{
    uint64_t cookie = 0;
#ifdef SO_NETNS_COOKIE
    int any = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (any < 0)
        return 0;
    (void)getsockopt(any, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    close(any);
#endif
    return cookie;
}

bool namespace_is_glob(const char *wanted)
{
    return strpbrk(wanted, "*?[") && strncmp(wanted, "net:[", strlen("net:[")) != 0 &&
           !namespace_inode(wanted);
}

const char *namespace_name_in(const char *path)
{
    static const char folder[] = NAMED_NAMESPACES "/";
    path += strncmp(path, "/var/", strlen("/var/")) == 0 ? strlen("/var") : 0;
    return strncmp(path, folder, strlen(folder)) == 0 ? path + strlen(folder) : NULL;
}

int namespace_open_sysfs(void)
{
    int mount = -1;
#ifdef SYS_fsopen
    /* From linux/mount.h, which clashes with some C libraries' headers. */
    enum { CLOSE_ON_EXEC = 1, COMMAND_CREATE = 6, READ_ONLY = 1 };
    int context = (int)syscall(SYS_fsopen, "sysfs", CLOSE_ON_EXEC);
    if (context < 0)
        return -1;
    if (syscall(SYS_fsconfig, context, COMMAND_CREATE, NULL, NULL, 0) == 0)
        mount = (int)syscall(SYS_fsmount, context, CLOSE_ON_EXEC, READ_ONLY);
    close(context);
#endif
    return mount;
}

void namespace_name(char *name, size_t size)
{
    struct stat ours;
    name[0] = '\0';
    if (stat(OUR_NAMESPACE, &ours))
        return;
    snprintf(name, size, "net:[%ju]", (uintmax_t)ours.st_ino);

    DIR *named = opendir(NAMED_NAMESPACES);
    if (!named)
        return;
    for (const struct dirent *entry; (entry = readdir(named));) {
        struct stat theirs;
        if (fstatat(dirfd(named), entry->d_name, &theirs, 0) == 0 && is_same_file(&ours, &theirs))
            text_copy(name, size, entry->d_name);
    }
    closedir(named);
}
