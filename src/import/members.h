/* The files of a folder or an archive that may hold counters, read into memory. */
#ifndef IMPORT_MEMBERS_H
#define IMPORT_MEMBERS_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"
#include "util/error.h"

enum { MAX_MEMBER_MIB = 64 };

struct member {
    char *path;         /* within the folder */
    bool is_known;      /* by its path, as a sosreport's */
    const char *unread; /* why it has no text, or NULL */
    struct buffer text;
};

/* All zeros, but for the name, is empty. */
struct members {
    const char *name; /* of the folder */
    struct member *list;
    size_t count, capacity;
    uint64_t seen, held;
    bool is_sosreport;
};

/*
 * Sets `*member` to where a file's text is to go, or to NULL if it is not wanted. That lasts until
 * the next call. These return 0 or -1.
 */
int members_offer(struct members *members, const char *path, bool is_regular,
                  struct member **member, struct error *error);
/* One that grows too long is left unread. */
int members_append(struct members *members, struct member *member, const char *data, size_t size,
                   struct error *error);
void members_free(struct members *members);

#endif
