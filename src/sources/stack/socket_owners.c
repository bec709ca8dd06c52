#include "sources/stack/socket_owners.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sources/kernel/procfs.h"

/* Processes and descriptors looked at, each for a few microseconds. */
enum { MAX_STEPS = 50000 };

struct owner_search {
    const char *proc;
    struct socket_owner *owners;
    size_t count, missing, steps;
};

static bool goes_on(struct owner_search *search)
{
    return search->missing && search->steps++ < MAX_STEPS;
}

static struct short_text name_process(const char *proc, const char *pid)
{
    struct buffer name = {0};
    struct short_text process = {""};
    if (procfs_read(&name, proc, format_short("%s/comm", pid).text) == 0 && name.length) {
        /* A process chooses its own name. */
        for (size_t i = 0; i < name.length; i++)
            if (name.data[i] < ' ' || name.data[i] > '~')
                name.data[i] = '?';
        process = format_short("%.*s[%s]", (int)name.length - 1, name.data, pid);
    }
    buffer_free(&name);
    return process;
}

/* 0 if the descriptor is no socket. */
static unsigned long inode_of(DIR *descriptors, const char *name)
{
    static const char prefix[] = "socket:[";
    char target[32] = "";
    if (readlinkat(dirfd(descriptors), name, target, sizeof target - 1) < 0 ||
        strncmp(target, prefix, strlen(prefix)) != 0)
        return 0;
    return strtoul(target + strlen(prefix), NULL, 10);
}

static void search_process(struct owner_search *search, const char *pid)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/fd", search->proc, pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return;
    for (const struct dirent *entry; goes_on(search) && (entry = readdir(descriptors));) {
        unsigned long inode = inode_of(descriptors, entry->d_name);
        for (size_t i = 0; inode && i < search->count; i++) {
            struct socket_owner *owner = &search->owners[i];
            if (owner->inode != inode || owner->process.text[0])
                continue;
            owner->process = name_process(search->proc, pid);
            search->missing -= owner->process.text[0] != '\0';
        }
    }
    closedir(descriptors);
}

void socket_owners_find(const char *proc, struct socket_owner *owners, size_t count)
{
    struct owner_search search = {.proc = proc, .owners = owners, .count = count, .missing = count};
    DIR *processes = count ? opendir(proc) : NULL;
    if (!processes)
        return;
    for (const struct dirent *entry; goes_on(&search) && (entry = readdir(processes));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            search_process(&search, entry->d_name);
    closedir(processes);
}
