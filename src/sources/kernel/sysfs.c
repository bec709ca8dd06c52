#include "sources/kernel/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sources/kernel/polled_file.h"

struct sysfs_text sysfs_path(const char *format, ...)
{
    struct sysfs_text path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

bool sysfs_has(const char *directory, const char *name)
{
    return access(sysfs_path("%s/%s", directory, name).text, F_OK) == 0;
}

struct sysfs_text sysfs_read(const char *directory, const char *name)
{
    struct sysfs_text contents = {""};
    int file = open(sysfs_path("%s/%s", directory, name).text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return contents;
    ssize_t size = read(file, contents.text, sizeof contents.text - 1);
    close(file);
    if (size > 0 && contents.text[size - 1] == '\n')
        contents.text[size - 1] = '\0';
    return contents;
}

bool sysfs_number(const char *directory, const char *name, uint64_t *value)
{
    const struct sysfs_text contents = sysfs_read(directory, name);
    *value = strtoull(contents.text, NULL, 10);
    return isdigit((unsigned char)contents.text[0]);
}

struct sysfs_text sysfs_link_name(const char *directory, const char *name)
{
    struct sysfs_text target = {""};
    const struct sysfs_text path = sysfs_path("%s/%s", directory, name);
    if (readlink(path.text, target.text, sizeof target.text - 1) < 0)
        return target;
    const char *slash = strrchr(target.text, '/');
    return slash ? sysfs_path("%s", slash + 1) : target;
}

/* opendir() would allocate. */
bool sysfs_list(const char *directory, sysfs_visitor *visit, void *context)
{
    int file = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return false;
    _Alignas(struct dirent64) char entries[2048];
    for (long size; (size = syscall(SYS_getdents64, file, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            unsigned short length;
            memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof length);
            if (name[0] != '.')
                visit(name, context);
            at += length;
        }
    }
    close(file);
    return true;
}

bool sysfs_nic_device(struct sysfs_text *directory, const struct source_paths *paths,
                      const struct device *link)
{
    /* /sys shows home's links, where a pod's eth0 may have a namesake with the same index. */
    if (link->is_removed || device_counts_in_software(link) || polled_files_visit())
        return false;
    const struct sysfs_text home = sysfs_path("%s/class/net/%s", paths->sys, link->name);
    *directory = sysfs_path("%s/device", home.text);
    uint64_t ifindex;
    return sysfs_has(home.text, "device") && sysfs_number(home.text, "ifindex", &ifindex) &&
           ifindex == (uint64_t)link->ifindex;
}
