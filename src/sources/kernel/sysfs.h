/* The short files of /sys, read without allocating, and the way from a link to its device there. */
#ifndef SOURCES_KERNEL_SYSFS_H
#define SOURCES_KERNEL_SYSFS_H

#include "sources/api/source.h"

/* Returned by value, so that a call can stand in an argument list. */
struct sysfs_text {
    char text[1024];
};

struct sysfs_text sysfs_path(const char *format, ...) PRINTF_LIKE(1);
bool sysfs_has(const char *directory, const char *name);
/* As much of the file as fits, without the last newline; empty if it cannot be read. */
struct sysfs_text sysfs_read(const char *directory, const char *name);
/* False unless the file begins with a digit. */
bool sysfs_number(const char *directory, const char *name, uint64_t *value);
/* The last part of where a symbolic link leads; or empty. */
struct sysfs_text sysfs_link_name(const char *directory, const char *name);

/* Calls `visit` for each entry but the hidden ones. False if there is no such directory. */
typedef void sysfs_visitor(const char *name, void *context);
bool sysfs_list(const char *directory, sysfs_visitor *visit, void *context);

/* The directory of a NIC's device. False for any other link, and if /sys is another namespace's. */
bool sysfs_nic_device(struct sysfs_text *directory, const struct source_paths *paths,
                      const struct device *link);

#endif
