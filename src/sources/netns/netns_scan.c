#include "sources/netns/netns_scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sources/kernel/namespace.h"
#include "util/alloc.h"
#include "util/format.h"

#define INODE_PREFIX "net:["

static uint64_t inode_in(const char *text)
{
    return strncmp(text, INODE_PREFIX, strlen(INODE_PREFIX)) == 0
               ? strtoull(text + strlen(INODE_PREFIX), NULL, 10)
               : 0;
}

/* The kernel writes a space as \040. */
static void unescape(char *path)
{
    char *out = path;
    for (; *path; path++) {
        bool is_code = path[0] == '\\' && strspn(path + 1, "01234567") >= 3;
        *out++ = (char)(is_code ? (path[1] & 3) << 6 | (path[2] & 7) << 3 | (path[3] & 7) : *path);
        path += is_code ? 3 : 0;
    }
    *out = '\0';
}

void netns_parse_mounts(struct netns_scan *scan)
{
    enum { ROOT = 3, MOUNT_POINT, FIELDS };
    scan->mount_count = 0;
    for (char *rest = scan->text.data, *line; (line = strsep(&rest, "\n"));) {
        char *fields[FIELDS];
        for (size_t i = 0; i < FIELDS; i++)
            fields[i] = strsep(&line, " ");
        if (!line || !inode_in(fields[ROOT]) || !strstr(line, " - nsfs "))
            continue;
        unescape(fields[MOUNT_POINT]);
        *APPEND(scan->mounts, scan->mount_count, scan->mount_capacity) =
            (struct netns_mount){inode_in(fields[ROOT]), fields[MOUNT_POINT]};
    }
}

/* A container host has thousands of mounts, so they are read only when they have changed. */
static bool read_mounts(struct netns_scan *scan)
{
    if (!scan->has_mountinfo)
        scan->mountinfo = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    scan->has_mountinfo = scan->mountinfo >= 0;
    if (!scan->has_mountinfo)
        return false;
    struct pollfd change = {.fd = scan->mountinfo, .events = POLLPRI};
    if (poll(&change, 1, 0) == 0 && scan->mounts_are_known)
        return true;
    scan->mounts_are_known = lseek(scan->mountinfo, 0, SEEK_SET) == 0 &&
                             buffer_read_descriptor(&scan->text, scan->mountinfo) == 0;
    if (scan->mounts_are_known)
        netns_parse_mounts(scan);
    return scan->mounts_are_known;
}

struct found_netns *netns_scan_find(const struct netns_scan *scan, uint64_t inode)
{
    for (size_t i = 0; inode && i < scan->count; i++)
        if (scan->list[i].inode == inode)
            return &scan->list[i];
    return NULL;
}

static struct found_netns *find_or_add(struct netns_scan *scan, uint64_t inode)
{
    struct found_netns *found = netns_scan_find(scan, inode);
    if (!found)
        *(found = APPEND(scan->list, scan->count, scan->capacity)) =
            (struct found_netns){.inode = inode};
    return found;
}

static uint64_t proc_inode_of(int pid)
{
    struct stat file;
    return stat(format_short("/proc/%d/net/dev", pid).text, &file) ? 0 : file.st_ino;
}

/* Another user's process shows no link to its namespace. */
static struct found_netns *find_by_proc_inode(struct netns_scan *scan, int pid)
{
    uint64_t proc_inode = proc_inode_of(pid);
    for (size_t i = 0; proc_inode && i < scan->count; i++) {
        struct found_netns *found = &scan->list[i];
        if (!found->proc_inode && found->pids[0])
            found->proc_inode = proc_inode_of(found->pids[0]);
        if (found->proc_inode == proc_inode)
            return found;
    }
    struct found_netns *found = proc_inode ? find_or_add(scan, 0) : NULL;
    if (found)
        found->proc_inode = proc_inode;
    return found;
}

static void add_pid(struct found_netns *found, int pid)
{
    size_t at = 0;
    while (at < NETNS_PIDS && found->pids[at])
        at++;
    if (at < NETNS_PIDS)
        found->pids[at] = pid;
}

/* Takes those that it may look at, or else the others. Returns whether there are such others. */
static bool add_processes(struct netns_scan *scan, DIR *processes, bool takes_denied)
{
    bool has_denied = false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        char target[32] = "";
        if (pid <= 0)
            continue;
        bool is_denied = readlinkat(dirfd(processes), format_short("%d/ns/net", pid).text, target,
                                    sizeof target - 1) < 0 &&
                         errno != ENOENT;
        has_denied |= is_denied;
        struct found_netns *found = NULL;
        if (takes_denied && is_denied)
            found = find_by_proc_inode(scan, pid);
        else if (!takes_denied && inode_in(target))
            found = find_or_add(scan, inode_in(target));
        if (found)
            add_pid(found, pid);
    }
    return has_denied;
}

static void forget_own_pid(struct netns_scan *scan)
{
    int own = getpid();
    for (size_t i = 0; i < scan->count; i++) {
        int *pids = scan->list[i].pids;
        for (size_t at = 0, kept = 0; at < NETNS_PIDS; at++) {
            int pid = pids[at];
            pids[at] = 0;
            if (pid != own)
                pids[kept++] = pid;
        }
    }
}

bool netns_scan(struct netns_scan *scan)
{
    scan->count = 0;
    DIR *processes = read_mounts(scan) ? opendir("/proc") : NULL;
    if (!processes)
        return false;
    if (add_processes(scan, processes, false)) {
        rewinddir(processes);
        add_processes(scan, processes, true);
    }
    closedir(processes);
    forget_own_pid(scan);
    for (size_t i = 0; i < scan->mount_count; i++) {
        struct found_netns *found = find_or_add(scan, scan->mounts[i].inode);
        if (!found->mount || !namespace_name_in(found->mount))
            found->mount = scan->mounts[i].path;
    }
    return true;
}

void netns_scan_free(struct netns_scan *scan)
{
    if (scan->has_mountinfo)
        close(scan->mountinfo);
    buffer_free(&scan->text);
    free(scan->mounts);
    free(scan->list);
    *scan = (struct netns_scan){0};
}

/* Since the scan, the path may have come to mean something else. */
static int open_if_same(const char *path, uint64_t inode)
{
    struct stat file;
    if (stat(path, &file))
        return -errno;
    if (file.st_ino != inode)
        return -ENOENT;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return -errno;
    if (fstat(descriptor, &file) == 0 && file.st_ino == inode)
        return descriptor;
    close(descriptor);
    return -ENOENT;
}

int netns_open(const struct found_netns *found)
{
    if (!found->inode)
        return -EACCES;
    int result = found->mount ? open_if_same(found->mount, found->inode) : -ENOENT;
    for (size_t i = 0; result < 0 && i < NETNS_PIDS && found->pids[i]; i++)
        result = open_if_same(format_short("/proc/%d/ns/net", found->pids[i]).text, found->inode);
    return result;
}

uint64_t netns_own_inode(void)
{
    struct stat file;
    return stat("/proc/thread-self/ns/net", &file) ? 0 : file.st_ino;
}
