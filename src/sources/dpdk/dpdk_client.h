/* One connection to a DPDK application's telemetry socket. No call waits for more than a second. */
#ifndef SOURCES_DPDK_DPDK_CLIENT_H
#define SOURCES_DPDK_DPDK_CLIENT_H

#include <json.h>

#include "frame/frame.h"

enum dpdk_fault {
    DPDK_FINE,
    DPDK_ABSENT, /* nothing listens there, or it has hung up */
    DPDK_UNREACHABLE,
    DPDK_FULL,
    DPDK_HUNG,
    DPDK_MALFORMED,
    DPDK_DECLINED, /* the answer was null */
};

/* Who answers. In a container each run may have the same PID, so the socket's age counts too. */
struct dpdk_process {
    uint64_t pid;
    int64_t listening_since; /* wall time */
    char version[DEVICE_WORD_SIZE];
};

struct dpdk_client {
    int descriptor; /* or -1 */
    bool greeted;
    bool is_owed; /* a message that we gave up waiting for is still to come */
    size_t longest_reply;
    /* Kept from one reply to the next, until it is closed. */
    char *text;
    size_t text_size;
    struct json_tokener *tokener;
    struct dpdk_process process;   /* once greeted */
    char why[SOURCE_MESSAGE_SIZE]; /* of the latest fault */
};

struct dpdk_reply {
    struct json_object *value; /* owned; NULL after a fault */
    struct read_window window;
    bool repeats_names; /* only the last value of each is kept */
    bool seems_cut;
};

#define DPDK_CLIENT_CLOSED ((struct dpdk_client){.descriptor = -1})

/* Connects unless it is connected. One that has hung is looked at, but not waited for again. */
enum dpdk_fault dpdk_client_open(struct dpdk_client *client, const char *path);
void dpdk_client_close(struct dpdk_client *client);

static inline bool dpdk_client_is_ready(const struct dpdk_client *client)
{
    return client->greeted && !client->is_owed;
}

/* `port` may be STAT_NONE. A value of another type than `type` is malformed. */
enum dpdk_fault dpdk_client_ask(struct dpdk_client *client, const char *command, int32_t port,
                                enum json_type type, struct dpdk_reply *reply);
/* Asks for the xstats that are not zero, which DPDK can do since 23.03. */
enum dpdk_fault dpdk_client_ask_nonzero(struct dpdk_client *client, int32_t port,
                                        struct dpdk_reply *reply);

/* False unless it is a whole number and not negative. Each of these takes NULL. */
bool dpdk_number(const struct json_object *value, uint64_t *number);
struct json_object *dpdk_member(const struct json_object *object, const char *name);
/* Empty unless that member is a string. */
const char *dpdk_text(const struct json_object *object, const char *name);

#endif
