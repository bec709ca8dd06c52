/* Follows sockets from one dump to the next, chooses which of them to list, and names those. */
#ifndef SOURCES_STACK_SOCKET_TABLE_H
#define SOURCES_STACK_SOCKET_TABLE_H

#include <stdbool.h>

#include "sources/stack/socket_diag.h"

enum { MAX_LISTED_SOCKETS = 64, MAX_REMEMBERED_NAMES = 1024 };

struct known_socket {
    struct socket_report report; /* the latest */
    char *name;                  /* NULL until it is first listed */
    uint32_t unlisted_drops;     /* from before that, if it had to wait for room */
    uint64_t grew_in;            /* the number of an update */
    unsigned misses;             /* dumps that have lacked it; 0 while it is open */
    bool listed, was_listed;
};

/* All zeros is empty. */
struct socket_table {
    struct known_socket *sockets; /* in order of cookie */
    size_t count, capacity;
    uint64_t updates;
    uint64_t used_names[MAX_REMEMBERED_NAMES]; /* hashes */
    size_t used_name_count;
};

/* Once a round. `dumped` has a bit for each kind of socket that the reports cover, if any. */
void socket_table_update(struct socket_table *table, struct socket_reports *reports,
                         unsigned dumped, const char *proc);
void socket_table_free(struct socket_table *table);

#endif
