/*
 * xdp-socket DEVICE BUFFERS: redirects queue 0 to an AF_XDP socket whose receive ring holds 16
 * packets and is never read. It prints "ready", and waits to be killed.
 */
#include <err.h>
#include <linux/bpf.h>
#include <linux/if_xdp.h>
#include <net/if.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RING = 16, MOST_BUFFERS = 64, BUFFER_SIZE = 2048 };

static int must(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return (int)result;
}

static void *map(size_t size, int flags, int file, off_t offset)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, offset);
    must(memory == MAP_FAILED ? -1 : 0, "mmap");
    return memory;
}

static void set_ring(int xsk, int ring, int size)
{
    must(setsockopt(xsk, SOL_XDP, ring, &size, sizeof size), "a ring");
}

static int open_socket(unsigned ifindex, uint32_t buffers)
{
    int xsk = must(socket(AF_XDP, SOCK_RAW, 0), "socket");
    const size_t size = (size_t)MOST_BUFFERS * BUFFER_SIZE;
    struct xdp_umem_reg memory;
    memset(&memory, 0, sizeof memory);
    memory.addr = (uintptr_t)map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory.len = size;
    memory.chunk_size = BUFFER_SIZE;
    must(setsockopt(xsk, SOL_XDP, XDP_UMEM_REG, &memory, sizeof memory), "the buffers");
    set_ring(xsk, XDP_UMEM_FILL_RING, MOST_BUFFERS);
    set_ring(xsk, XDP_UMEM_COMPLETION_RING, RING);
    set_ring(xsk, XDP_RX_RING, RING);
    struct xdp_mmap_offsets at;
    must(getsockopt(xsk, SOL_XDP, XDP_MMAP_OFFSETS, &at, &(socklen_t){sizeof at}), "offsets");
    char *fill = map(at.fr.desc + MOST_BUFFERS * sizeof(uint64_t), MAP_SHARED, xsk,
                     (off_t)XDP_UMEM_PGOFF_FILL_RING);
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        memcpy(fill + at.fr.desc + i * sizeof(uint64_t), &(uint64_t){i * BUFFER_SIZE},
               sizeof(uint64_t));
    memcpy(fill + at.fr.producer, &buffers, sizeof buffers);
    const struct sockaddr_xdp address = {AF_XDP, XDP_COPY, .sxdp_ifindex = ifindex};
    must(bind(xsk, (const struct sockaddr *)&address, sizeof address), "bind");
    return xsk;
}

/* The kernel wants every unused byte to be zero. */
static union bpf_attr request;

static uint32_t ask(int command, const char *what)
{
    int result = must(syscall(SYS_bpf, command, &request, sizeof request), what);
    memset(&request, 0, sizeof request);
    return (uint32_t)result;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(2, "usage: xdp-socket DEVICE BUFFERS");
    unsigned ifindex = if_nametoindex(arguments[1]);
    int xsk = open_socket(ifindex, (uint32_t)strtoul(arguments[2], NULL, 10));
    request.map_type = BPF_MAP_TYPE_XSKMAP;
    request.key_size = request.value_size = sizeof xsk;
    request.max_entries = 1;
    uint32_t sockets = ask(BPF_MAP_CREATE, "the map");
    const int queue = 0;
    request.map_fd = sockets;
    request.key = (uintptr_t)&queue;
    request.value = (uintptr_t)&xsk;
    ask(BPF_MAP_UPDATE_ELEM, "the map's entry");
    const struct bpf_insn program[] = {
        {BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = (int32_t)sockets},
        {0},
        {BPF_ALU64 | BPF_MOV, BPF_REG_2, .imm = queue},
        {BPF_ALU64 | BPF_MOV, BPF_REG_3, .imm = XDP_PASS},
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_redirect_map},
        {.code = BPF_JMP | BPF_EXIT},
    };
    request.prog_type = BPF_PROG_TYPE_XDP;
    request.insns = (uintptr_t)program;
    request.insn_cnt = sizeof program / sizeof program[0];
    request.license = (uintptr_t) "Dual MIT/GPL";
    uint32_t loaded = ask(BPF_PROG_LOAD, "the program");
    request.link_create.prog_fd = loaded;
    request.link_create.target_ifindex = ifindex;
    request.link_create.attach_type = BPF_XDP;
    ask(BPF_LINK_CREATE, "attaching");
    puts("ready");
    fflush(stdout);
    pause();
    return 0;
}
