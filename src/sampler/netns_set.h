/*
 * Keeps a reader for each namespace that is wanted, for as long as something else holds it. Open
 * sockets and files keep a namespace alive, so once no process is in one and no mount holds it, it
 * is read a last time and let go.
 */
#ifndef SAMPLER_NETNS_SET_H
#define SAMPLER_NETNS_SET_H

#include "sampler/netns_join.h"
#include "sources/netns/netns_name.h"

enum { REMEMBERED_COOKIES = 256 };

/* One that a scan has found, wanted or not. */
struct known_netns {
    uint64_t inode, proc_inode, mount_hash;
    int pid;
    struct netns_name name;
    unsigned namings; /* since its holders changed */
    bool is_new;      /* it came to be after the latest mark */
    const struct found_netns *found;
    struct netns_reader *reader; /* or NULL */
};

struct netns_set {
    struct netns_common common;
    struct netns_readers readers; /* changed under the lock */
    struct netns_selection selection;
    uint64_t *inodes; /* for each word of the selection that is a PID or a path; or 0 */
    bool *has_matched;
    int home;
    uint64_t home_inode;
    bool wants_home, has_started;

    struct netns_scan scan;
    struct known_netns *known;
    size_t known_count, known_capacity;
    uint64_t cookies[REMEMBERED_COOKIES]; /* of those that were let go last */
    size_t cookie_count;
};

void netns_set_init(struct netns_set *set, const struct sampler_config *config);
/* Finds the namespaces and their links. Fails if a word names none. */
int netns_set_start(struct netns_set *set, const struct sampler_config *config,
                    struct error *error);
void netns_set_free(struct netns_set *set);

/* Takes up new namespaces, and lets go of those that have gone. */
void netns_set_follow(struct netns_set *set, const struct read_request *round);
/* Reads them all, or only those that never were. */
void netns_set_read(struct netns_set *set, const struct read_request *round, bool only_new);

#endif
