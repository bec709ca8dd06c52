#include "packet_ring.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FRAME_SIZE = 2048,
    BLOCK_SIZE = 65536,
    RING_SIZE = RING_FRAMES * FRAME_SIZE,
    HEADER_SIZE = sizeof(struct tpacket2_hdr), /* a multiple of TPACKET_ALIGNMENT */
};

static struct tpacket2_hdr *frame_at(char *frames, unsigned number)
{
    return (void *)(frames + (size_t)(number % RING_FRAMES) * FRAME_SIZE);
}

static unsigned status_of(const struct tpacket2_hdr *frame)
{
    return __atomic_load_n(&frame->tp_status, __ATOMIC_ACQUIRE);
}

static void hand_over(struct tpacket2_hdr *frame, unsigned status)
{
    __atomic_store_n(&frame->tp_status, status, __ATOMIC_RELEASE);
}

static bool set_up(struct packet_ring *ring, const char *interface)
{
    int index = (int)if_nametoindex(interface);
    const int version = TPACKET_V2;
    const struct tpacket_req shape = {BLOCK_SIZE, RING_SIZE / BLOCK_SIZE, FRAME_SIZE, RING_FRAMES};
    const struct packet_mreq everything = {.mr_ifindex = index, .mr_type = PACKET_MR_PROMISC};
    const struct sockaddr_ll address = {
        .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = index};
    struct ifreq request = {0};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", interface);
    if (!index || ioctl(ring->fd, SIOCGIFMTU, &request) ||
        setsockopt(ring->fd, SOL_PACKET, PACKET_VERSION, &version, sizeof version) ||
        setsockopt(ring->fd, SOL_PACKET, PACKET_RX_RING, &shape, sizeof shape) ||
        setsockopt(ring->fd, SOL_PACKET, PACKET_TX_RING, &shape, sizeof shape) ||
        setsockopt(ring->fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &everything, sizeof everything) ||
        bind(ring->fd, (const struct sockaddr *)&address, sizeof address))
        return false;
    ring->longest = (size_t)request.ifr_mtu + ETH_HLEN;
    ring->rx = mmap(NULL, 2 * RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (ring->rx == MAP_FAILED)
        return false;
    ring->tx = ring->rx + RING_SIZE;
    return true;
}

int ring_open(struct packet_ring *ring, const char *interface)
{
    /* With no protocol it receives nothing until it is bound. */
    *ring = (struct packet_ring){.fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0)};
    if (ring->fd >= 0 && set_up(ring, interface))
        return 0;
    int error = -errno;
    if (ring->fd >= 0)
        close(ring->fd);
    return error;
}

void ring_close(struct packet_ring *ring)
{
    munmap(ring->rx, 2 * RING_SIZE);
    close(ring->fd);
}

unsigned ring_poll(struct packet_ring *ring)
{
    while (ring->rx_ready < RING_FRAMES &&
           (status_of(frame_at(ring->rx, ring->rx_next + ring->rx_ready)) & TP_STATUS_USER))
        ring->rx_ready++;
    return ring->rx_ready;
}

struct packet ring_peek(const struct packet_ring *ring)
{
    const struct tpacket2_hdr *frame = frame_at(ring->rx, ring->rx_next);
    const struct sockaddr_ll *from = (const void *)((const char *)frame + HEADER_SIZE);
    return (struct packet){
        .data = (const char *)frame + frame->tp_mac,
        .length = frame->tp_len,
        .is_outgoing = from->sll_pkttype == PACKET_OUTGOING,
        .is_altered =
            frame->tp_snaplen < frame->tp_len || (frame->tp_status & TP_STATUS_VLAN_VALID),
    };
}

void ring_release(struct packet_ring *ring)
{
    hand_over(frame_at(ring->rx, ring->rx_next++), TP_STATUS_KERNEL);
    ring->rx_ready--;
}

unsigned ring_take_missed(const struct packet_ring *ring)
{
    struct tpacket_stats stats = {0};
    getsockopt(ring->fd, SOL_PACKET, PACKET_STATISTICS, &stats, &(socklen_t){sizeof stats});
    return stats.tp_drops;
}

void ring_wait(const struct packet_ring *ring, int milliseconds)
{
    struct pollfd wanted = {.fd = ring->fd, .events = POLLIN};
    /* A link that went down leaves an error, which would end every later wait until it is read. */
    if (poll(&wanted, 1, milliseconds) > 0 && (wanted.revents & POLLERR))
        getsockopt(ring->fd, SOL_SOCKET, SO_ERROR, &(int){0}, &(socklen_t){sizeof(int)});
}

bool ring_can_send(const struct packet_ring *ring, const struct packet *packet)
{
    return !packet->is_altered && packet->length >= ETH_HLEN && packet->length <= ring->longest &&
           packet->length <= FRAME_SIZE - HEADER_SIZE;
}

bool ring_queue(struct packet_ring *ring, const struct packet *packet)
{
    if (ring->tx_queued == RING_FRAMES)
        return false;
    struct tpacket2_hdr *frame = frame_at(ring->tx, ring->tx_oldest + ring->tx_queued++);
    memcpy((char *)frame + HEADER_SIZE, packet->data, packet->length);
    frame->tp_len = (unsigned)packet->length;
    hand_over(frame, TP_STATUS_SEND_REQUEST);
    return true;
}

void ring_flush(struct packet_ring *ring, unsigned *packets, unsigned *bytes)
{
    /* What it fails to send stays in the ring for the next time. */
    if (ring->tx_queued)
        send(ring->fd, NULL, 0, MSG_DONTWAIT);
    for (; ring->tx_queued; ring->tx_queued--, ring->tx_oldest++) {
        const struct tpacket2_hdr *frame = frame_at(ring->tx, ring->tx_oldest);
        if (status_of(frame) &
            (TP_STATUS_SEND_REQUEST | TP_STATUS_SENDING | TP_STATUS_WRONG_FORMAT))
            break;
        *packets += 1;
        *bytes += frame->tp_len;
    }
}
