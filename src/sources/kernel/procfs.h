/* Reading the kernel's text files. */
#ifndef SOURCES_KERNEL_PROCFS_H
#define SOURCES_KERNEL_PROCFS_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

/*
 * /proc/net is the main thread's namespace. After this, which must come before any thread,
 * a path leads to the one that its thread is in when it opens it.
 */
void procfs_follow_threads(void);
void procfs_path(char *full, size_t size, const char *root, const char *path);
/* Returns 0 or -errno. */
int procfs_read(struct buffer *contents, const char *root, const char *path);

struct span span_of(const struct buffer *buffer);
/* These take from the front of `rest`, and are false at its end. */
bool span_next_line(struct span *rest, struct span *line);
bool span_next_word(struct span *rest, struct span *word);
bool span_is(struct span span, const char *text);
/* The whole span must be the number. A negative one comes as its two's complement. */
bool span_number(struct span word, int base, uint64_t *value);

enum { NETDEV_COLUMNS = 16, NETDEV_NAME_SIZE = 16 };

struct netdev_row {
    char name[NETDEV_NAME_SIZE];
    uint64_t columns[NETDEV_COLUMNS];
};

/* The next row of /proc/net/dev. Headings and damaged lines are passed over. */
bool netdev_next_row(struct span *rest, struct netdev_row *row);

#endif
