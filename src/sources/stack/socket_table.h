/* Follows sockets from one dump to the next, chooses which of them to list, and names those. */
#ifndef SOURCES_STACK_SOCKET_TABLE_H
#define SOURCES_STACK_SOCKET_TABLE_H

#include <net/if.h>
#include <stdbool.h>

#include "frame/items.h"
#include "sources/stack/socket_diag.h"
#include "util/format.h"

enum { MAX_LISTED_SOCKETS = 64, MAX_REMEMBERED_NAMES = 1024 };

struct known_socket {
    struct socket_report report; /* the latest */
    char *name;                  /* NULL until it is first listed */
    uint32_t unlisted_drops;     /* that its stat leaves out, as it had no room then */
    uint32_t itemized_drops;     /* that its items have told */
    uint32_t longest_queue_ever;
    int64_t found_at, listed_at;          /* the first is 0 for one that was there at the start */
    struct short_text process;            /* empty if it was not found */
    char link[IF_NAMESIZE];               /* a packet socket's */
    uint32_t longest_queue, listed_queue; /* in this round, and in the one that has ended */
    uint64_t grew_in;                     /* the number of a round */
    unsigned misses;                      /* dumps that have lacked it; 0 while it is open */
    bool is_identified;                   /* its process and link have been looked for */
    bool listed, was_listed;
    bool has_waited; /* for room, while it dropped, up to the round that has ended */
};

/* All zeros is empty. */
struct socket_table {
    struct known_socket *sockets; /* in order of cookie */
    size_t count, capacity;
    uint64_t round;
    int64_t now;            /* for the caller to keep up */
    struct item_list items; /* every socket's drops, whether it is listed or not */
    uint64_t packet_drops;  /* of all packet sockets, open or closed */
    uint64_t used_names[MAX_REMEMBERED_NAMES]; /* hashes */
    size_t used_name_count;
};

/* Its drops, its limit and, for a listener, its queue. */
static inline ptrdiff_t socket_stat_count(enum socket_kind kind)
{
    return kind == SOCKET_LISTENER ? 3 : 2;
}

#define UDP_DROPS_STAT "udp_drops"
#define LISTEN_DROPS_STAT "listen_drops"
#define CAPTURE_DROPS_STAT "capture_drops"

/* `dumped` has a bit for each kind of socket that the reports cover, if any. */
void socket_table_take(struct socket_table *table, struct socket_reports *reports, unsigned dumped,
                       const char *proc);
/* Ends a round, and chooses what it lists. A closed socket stays listed until its place is needed.
 */
void socket_table_choose(struct socket_table *table, const char *proc);
void socket_table_free(struct socket_table *table);

#endif
