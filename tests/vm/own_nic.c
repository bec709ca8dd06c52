/*
 * The least userspace driver that makes QEMU's e1000 and e1000e count frames. Its rings live in a
 * huge page that outlasts each call, and are long enough never to need a refill.
 *
 *   own-nic ADDRESS start|starve     reset it and set up the rings; starved, long frames are missed
 *   own-nic ADDRESS send SIZE COUNT
 *   own-nic ADDRESS read OFFSET
 */
#include <err.h>
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CTRL = 0, RCTL = 0x100 / 4, TCTL = 0x400 / 4, RX_RING = 0x2800 / 4, TX_RING = 0x3800 / 4 };
enum { BASE_LOW, BASE_HIGH, LENGTH, HEAD = 4, TAIL = 6 };
enum { RESET = 1 << 26, SET_LINK_UP = 1 << 6 };
enum { RECEIVE_ALL = 0x801a, SMALL_BUFFERS = 3 << 16, TRANSMIT = 0xa, WHOLE_FRAME_WITH_FCS = 0x0b };
enum { BAR_SIZE = 128 << 10, HUGE_PAGE = 2 << 20, PAGE = 4096, SLOTS = 2048 };

struct descriptor {
    uint64_t buffer;
    uint16_t length;
    uint8_t checksum_offset, command;
    uint32_t status;
};

struct memory {
    struct descriptor rx[SLOTS], tx[SLOTS];
    unsigned char received[PAGE], sent[PAGE];
};

static int open_or_exit(const char *path, int flags)
{
    int file = open(path, flags, 0600);
    if (file < 0)
        err(1, "cannot open %s", path);
    return file;
}

static int open_entry(const char *address, const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/%s", address, name);
    return open_or_exit(path, O_RDWR);
}

static void *map(int file, size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    if (start == MAP_FAILED)
        err(1, "cannot map");
    return start;
}

static uint64_t physical(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    uint64_t entry;
    int file = open_or_exit("/proc/self/pagemap", O_RDONLY);
    if (pread(file, &entry, sizeof entry, (off_t)(address / PAGE * sizeof entry)) != sizeof entry)
        err(1, "cannot read the page map");
    close(file);
    return (entry & ((UINT64_C(1) << 55) - 1)) * PAGE + address % PAGE;
}

static void set_up_ring(volatile uint32_t *ring, struct descriptor *slots, const void *buffer)
{
    const struct descriptor empty = {.buffer = physical(buffer)};
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = empty;
    ring[BASE_LOW] = (uint32_t)physical(slots);
    ring[BASE_HIGH] = (uint32_t)(physical(slots) >> 32);
    ring[LENGTH] = SLOTS * sizeof *slots;
    ring[HEAD] = 0;
    ring[TAIL] = 0;
}

static void start(const char *address, volatile uint32_t *bar, struct memory *memory, bool starved)
{
    const uint16_t command = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE;
    if (pwrite(open_entry(address, "config"), &command, sizeof command, PCI_COMMAND) < 0)
        err(1, "cannot enable DMA");
    bar[CTRL] |= RESET;
    bar[CTRL] |= SET_LINK_UP;
    set_up_ring(bar + RX_RING, memory->rx, memory->received);
    set_up_ring(bar + TX_RING, memory->tx, memory->sent);
    bar[RX_RING + TAIL] = starved ? 2 : SLOTS - 1;
    bar[RCTL] = RECEIVE_ALL | (starved ? SMALL_BUFFERS : 0);
    bar[TCTL] = TRANSMIT;
}

static void send_frames(volatile uint32_t *bar, struct memory *memory, unsigned long size,
                        unsigned long count)
{
    /* A broadcast with an EtherType that nothing handles. */
    static const uint8_t header[] = {255, 255, 255, 255, 255, 255, 2, 0, 0, 0, 0, 2, 0x88, 0xb5};
    uint32_t tail = bar[TX_RING + TAIL];
    if (size > PAGE || tail + count >= SLOTS)
        errx(1, "that does not fit the ring");
    memcpy(memory->sent, header, sizeof header);
    for (; count > 0; count--, tail++) {
        memory->tx[tail].length = (uint16_t)size;
        memory->tx[tail].command = WHOLE_FRAME_WITH_FCS;
    }
    __sync_synchronize();
    bar[TX_RING + TAIL] = tail;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: own-nic ADDRESS start|starve|send SIZE COUNT|read OFFSET");
    volatile uint32_t *bar = map(open_entry(argv[1], "resource0"), BAR_SIZE);
    struct memory *memory = map(open_or_exit("/huge/rings", O_RDWR | O_CREAT), HUGE_PAGE);
    if (argc == 5 && strcmp(argv[2], "send") == 0)
        send_frames(bar, memory, strtoul(argv[3], NULL, 0), strtoul(argv[4], NULL, 0));
    else if (argc == 4 && strcmp(argv[2], "read") == 0)
        printf("%u\n", bar[strtoul(argv[3], NULL, 0) / 4]);
    else
        start(argv[1], bar, memory, strcmp(argv[2], "starve") == 0);
    return 0;
}
