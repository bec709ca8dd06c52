/* The application behind one telemetry socket, followed through restarts, and its ports. */
#ifndef SOURCES_DPDK_DPDK_APP_H
#define SOURCES_DPDK_DPDK_APP_H

#include "sources/dpdk/dpdk_port.h"

/* A port as a found device. */
struct dpdk_device {
    struct dpdk_port port;
    uint64_t key;
    uint64_t run;          /* of the application, at its latest reading; 0 before the first */
    bool was_away;         /* it has been missing from the list since then */
    int64_t missing_since; /* while other ports ran; or 0 */
    bool is_unused;        /* it began at zero while we watched, and has counted nothing yet */
    bool is_listed, is_fresh;
    enum counter_reset counter_reset; /* until a reading takes it */
};

struct dpdk_app {
    char *path, *label; /* owned */
    struct dpdk_client client;
    enum dpdk_fault fault, announced;
    struct dpdk_process process;
    uint64_t run;     /* rises with each new process */
    bool is_young;    /* this one began while we watched, and has yet to show a running port */
    int64_t ended_at; /* or 0 */
    struct dpdk_device *devices;
    size_t device_count, device_capacity;
};

/* What the applications of one target share in a round. */
struct dpdk_round {
    struct found_devices *found_devices;
    int64_t previous_wall; /* when the round before began */
    uint64_t last_key;
};

/* Takes over the client. */
struct dpdk_app dpdk_app_new(const char *path, const char *label, const struct dpdk_client *client);
void dpdk_app_free(struct dpdk_app *app);
/* Reads every port, and adds each as a found device, even while the application is away. */
void dpdk_app_discover(struct dpdk_app *app, struct dpdk_round *round);

#endif
