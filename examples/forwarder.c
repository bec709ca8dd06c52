/*
 * A poll-mode forwarder between two interfaces, with a thread for each direction.
 *
 *     forwarder eth1 eth2 /dev/shm/fwd [--spans]
 *     nicstat-tui shm:/dev/shm/fwd
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <nicstat.h>

#include "packet_ring.h"

enum { BATCH = 32, POLLS_BEFORE_A_NAP = 4096, NAP_MS = 10 };

struct stat_ids {
    int rx_packets, rx_bytes, rx_missed, rx_batch, rx_waiting;
    int tx_packets, tx_bytes, tx_full, tx_unfit;
};

struct port {
    struct packet_ring ring;
    struct nicstat_object *stats;
};

struct forwarder {
    struct stat_ids ids;
    struct nicstat_object *stats;
    struct port ports[2];
    bool spans;
    atomic_bool stopping;
};

struct direction {
    struct forwarder *forwarder;
    struct port *in, *out;
    struct nicstat_shard *rx, *tx, *own;
    pthread_t thread;
};

static void check(bool ok, int error, const char *what)
{
    if (ok)
        return;
    fprintf(stderr, "forwarder: %s: %s\n", what, strerror(error));
    exit(1);
}

static void *must(void *result, const char *what)
{
    check(result, errno, what);
    return result;
}

static struct nicstat_schema *declare_port(struct stat_ids *ids)
{
    static const uint64_t batches[] = {1, 3, 7, 15, BATCH - 1};
    const unsigned lost = NICSTAT_DROP | NICSTAT_PACKETS;
    struct nicstat_schema *port = must(nicstat_schema_new(), "schema");
    ids->rx_packets = nicstat_declare(port, "rx.packets", NICSTAT_COUNTER, 0);
    ids->rx_bytes = nicstat_declare(port, "rx.bytes", NICSTAT_COUNTER, NICSTAT_WITHOUT_FCS);
    ids->rx_missed = nicstat_declare(port, "rx.ring.full", NICSTAT_COUNTER, lost);
    ids->rx_waiting = nicstat_declare(port, "rx.ring.used", NICSTAT_GAUGE, NICSTAT_PACKETS);
    nicstat_declare_hiwmark(port, "rx.ring.peak", ids->rx_waiting);
    ids->rx_batch = nicstat_declare_histogram(port, "rx.batch", NICSTAT_EVENTS, batches,
                                              sizeof batches / sizeof batches[0]);
    ids->tx_packets = nicstat_declare(port, "tx.packets", NICSTAT_COUNTER, 0);
    ids->tx_bytes = nicstat_declare(port, "tx.bytes", NICSTAT_COUNTER, NICSTAT_WITHOUT_FCS);
    ids->tx_full = nicstat_declare(port, "tx.ring.full", NICSTAT_COUNTER, lost);
    ids->tx_unfit = nicstat_declare(port, "tx.unfit", NICSTAT_COUNTER, lost);
    return port;
}

static void move_batch(const struct direction *way, unsigned count)
{
    const struct stat_ids *ids = &way->forwarder->ids;
    nicstat_observe(way->rx, ids->rx_batch, count);
    for (; count > 0; count--, ring_release(&way->in->ring)) {
        struct packet packet = ring_peek(&way->in->ring);
        if (packet.is_outgoing)
            continue;
        nicstat_add(way->rx, ids->rx_packets, 1);
        nicstat_add(way->rx, ids->rx_bytes, (int64_t)packet.length);
        if (!ring_can_send(&way->out->ring, &packet))
            nicstat_add(way->tx, ids->tx_unfit, 1);
        else if (!ring_queue(&way->out->ring, &packet))
            nicstat_add(way->tx, ids->tx_full, 1);
    }
}

static void flush(const struct direction *way)
{
    unsigned packets = 0;
    unsigned bytes = 0;
    ring_flush(&way->out->ring, &packets, &bytes);
    nicstat_add(way->tx, way->forwarder->ids.tx_packets, packets);
    nicstat_add(way->tx, way->forwarder->ids.tx_bytes, bytes);
}

static void count_missed(const struct direction *way)
{
    nicstat_add(way->rx, way->forwarder->ids.rx_missed, ring_take_missed(&way->in->ring));
}

/* False if there was nothing to do. */
static bool poll_once(const struct direction *way)
{
    unsigned waiting = ring_poll(&way->in->ring);
    nicstat_set(way->rx, way->forwarder->ids.rx_waiting, waiting);
    if (!waiting)
        return false;
    /* These two cost a lock and a system call, so they wait until we fall behind. */
    if (waiting > BATCH)
        nicstat_sample(way->in->stats);
    if (waiting > RING_FRAMES / 2)
        count_missed(way);

    nicstat_begin(way->own, "poll");
    nicstat_begin(way->own, "rx");
    move_batch(way, waiting < BATCH ? waiting : BATCH);
    nicstat_end(way->own);
    nicstat_begin(way->own, "tx");
    flush(way);
    nicstat_end(way->own);
    nicstat_end(way->own);
    return true;
}

static void *forward(void *argument)
{
    struct direction *way = argument;
    way->rx = must(nicstat_thread_shard(way->in->stats), "shard");
    way->tx = must(nicstat_thread_shard(way->out->stats), "shard");
    way->own = must(nicstat_thread_shard(way->forwarder->stats), "shard");
    nicstat_time_spans(way->own, way->forwarder->spans);
    for (unsigned idle = 0; !atomic_load(&way->forwarder->stopping);) {
        idle = poll_once(way) ? 0 : idle + 1;
        /* An example should not keep two cores busy with nothing. */
        if (idle >= POLLS_BEFORE_A_NAP) {
            flush(way);
            count_missed(way);
            ring_wait(&way->in->ring, NAP_MS);
        }
    }
    flush(way);
    count_missed(way);
    return NULL;
}

static void run_until_signalled(struct forwarder *forwarder)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    struct direction ways[2];
    for (int i = 0; i < 2; i++) {
        ways[i] = (struct direction){
            .forwarder = forwarder, .in = &forwarder->ports[i], .out = &forwarder->ports[1 - i]};
        int error = pthread_create(&ways[i].thread, NULL, forward, &ways[i]);
        check(!error, error, "thread");
    }
    puts("forwarding");
    fflush(stdout);
    sigwait(&signals, &(int){0});
    atomic_store(&forwarder->stopping, true);
    for (int i = 0; i < 2; i++)
        pthread_join(ways[i].thread, NULL);
}

static void print_port(const struct port *port, int number)
{
    struct nicstat_snapshot *last = must(nicstat_read(port->stats, NICSTAT_TOTAL), "read");
    char *json;
    size_t size;
    FILE *memory = must(open_memstream(&json, &size), "print");
    int error = nicstat_print(last, NICSTAT_JSON, memory);
    check(!error, -error, "print");
    fclose(memory);
    printf("{\"port\":\"port%d\",\"stats\":%.*s}\n", number, (int)strcspn(json, "\n"), json);
    free(json);
    nicstat_snapshot_free(last);
}

int main(int argc, char **argv)
{
    struct forwarder forwarder = {.spans = argc == 5 && strcmp(argv[4], "--spans") == 0};
    if (argc != 4 && !forwarder.spans) {
        fputs("Usage: forwarder INTERFACE INTERFACE PATH [--spans]\n", stderr);
        return 2;
    }
    struct nicstat_object *root = must(nicstat_open(argv[3], 0), argv[3]);
    struct nicstat_schema *schema = declare_port(&forwarder.ids);
    forwarder.stats = must(nicstat_register(root, "fwd", "forwarder", NULL), "fwd");
    for (int i = 0; i < 2; i++) {
        struct port *port = &forwarder.ports[i];
        const char *name = i ? "port1" : "port0";
        int error = ring_open(&port->ring, argv[1 + i]);
        check(!error, -error, argv[1 + i]);
        port->stats = must(nicstat_register(forwarder.stats, name, "port", schema), name);
        nicstat_set_property(port->stats, "interface", argv[1 + i]);
    }
    nicstat_schema_free(schema);

    run_until_signalled(&forwarder);

    for (int i = 0; i < 2; i++) {
        print_port(&forwarder.ports[i], i);
        ring_close(&forwarder.ports[i].ring);
    }
    nicstat_close(root);
    return 0;
}
