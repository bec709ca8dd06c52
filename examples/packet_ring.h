/* One interface as a pair of AF_PACKET rings. One thread may receive while another sends. */
#ifndef PACKET_RING_H
#define PACKET_RING_H

#include <stdbool.h>
#include <stddef.h>

enum { RING_FRAMES = 1024 };

struct packet {
    const void *data;
    size_t length;
    bool is_outgoing; /* this host sent it */
    bool is_altered;  /* cut short, or stripped of its VLAN tag */
};

struct packet_ring {
    int fd;
    char *rx, *tx;
    size_t longest; /* that can be sent */
    unsigned rx_next, rx_ready;
    unsigned tx_oldest, tx_queued;
};

/* Returns 0 or -errno. */
int ring_open(struct packet_ring *ring, const char *interface);
void ring_close(struct packet_ring *ring);

/* How many packets wait to be taken. */
unsigned ring_poll(struct packet_ring *ring);
/* The oldest of them, which lasts until it is released. */
struct packet ring_peek(const struct packet_ring *ring);
void ring_release(struct packet_ring *ring);
/* How many found the ring full since this was last asked. */
unsigned ring_take_missed(const struct packet_ring *ring);
void ring_wait(const struct packet_ring *ring, int milliseconds);

bool ring_can_send(const struct packet_ring *ring, const struct packet *packet);
/* False if the ring is full. */
bool ring_queue(struct packet_ring *ring, const struct packet *packet);
/* Sends what is queued, and adds what has now left to the two counts. */
void ring_flush(struct packet_ring *ring, unsigned *packets, unsigned *bytes);

#endif
