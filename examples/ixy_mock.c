/*
 * The ixy adapter, on a pretend NIC whose registers clear on read. Each line of input is a number
 * of 60-byte packets to receive.
 *
 *     ixy_mock /dev/shm/ixy
 *     nicstat-tui shm:/dev/shm/ixy        as many as you like
 */
#include <stdlib.h>

#include <nicstat.h>

/* What a driver has already. */

enum { PACKET_SIZE = 60, PENDING_AT_START = 500 };

struct device_stats {
    struct ixy_device *device;
    size_t rx_pkts, tx_pkts, rx_bytes, tx_bytes;
};

struct ixy_device {
    void (*read_stats)(struct ixy_device *device, struct device_stats *stats);
    size_t packet_register;
};

static void read_registers(struct ixy_device *device, struct device_stats *stats)
{
    stats->rx_pkts += device->packet_register;
    stats->rx_bytes += device->packet_register * PACKET_SIZE;
    device->packet_register = 0;
}

static int receive(struct ixy_device *device)
{
    char line[32];
    printf("%zu in the register\n", device->packet_register);
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
        return 0;
    device->packet_register += strtoul(line, NULL, 10);
    return 1;
}

int main(int argc, char **argv)
{
    struct ixy_device nic = {read_registers, PENDING_AT_START};
    if (argc != 2) {
        fputs("Usage: ixy_mock PATH\n", stderr);
        return 2;
    }

    /* What it adds. */
    struct nicstat_object *root = nicstat_open(argv[1], 0);
    struct nicstat_object *port =
        root ? nicstat_ixy_register(root, "ixy0", &nic, nic.read_stats) : NULL;
    if (!port)
        perror(argv[1]);
    while (port && receive(&nic))
        nicstat_ixy_poll(port);
    nicstat_close(root);
    return !port;
}
