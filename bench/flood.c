/*
 * flood LINK PORT PACKETS FLOWS: sends UDP to 192.0.2.1 out of a veth, whose peer then receives it
 * in this thread. Prints the median CPU time of a packet in nanoseconds, and how many arrived.
 */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

enum { CHUNK = 100, IP_AT = 14, UDP_AT = 34, FIRST_PORT = 1024 };

static double cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void put_port(unsigned char *at, unsigned long port)
{
    at[0] = (unsigned char)(port >> 8);
    at[1] = (unsigned char)port;
}

int main(int count, char **arguments)
{
    if (count != 5)
        errx(2, "usage: flood LINK PORT PACKETS FLOWS");
    unsigned long port = strtoul(arguments[2], NULL, 10);
    size_t chunks = strtoul(arguments[3], NULL, 10) / CHUNK;
    unsigned long flows = strtoul(arguments[4], NULL, 10);
    /* clang-format off */
    unsigned char frame[60] = {
        2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2, 8, 0,
        [IP_AT] = 0x45, 0, 0, 46, 0, 0, 0, 0, 64, 17, 0xf6, 0xbb, 192, 0, 2, 2, 192, 0, 2, 1,
        [UDP_AT] = 0, 0, 0, 0, 0, 26};
    /* clang-format on */
    put_port(frame + UDP_AT + 2, port);
    const struct sockaddr_ll link = {AF_PACKET, .sll_ifindex = (int)if_nametoindex(arguments[1])};
    const struct sockaddr_in own = {AF_INET, .sin_port = htons((uint16_t)port)};
    int sender = socket(AF_PACKET, SOCK_RAW, 0);
    int receiver = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    double *times = calloc(chunks, sizeof *times);
    if (!chunks || !flows || !times || sender < 0 || receiver < 0 ||
        bind(sender, (const void *)&link, sizeof link) ||
        bind(receiver, (const void *)&own, sizeof own))
        err(1, "cannot begin");
    unsigned long arrived = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        double begun = cpu_nanoseconds();
        for (size_t i = 0; i < CHUNK; i++) {
            put_port(frame + UDP_AT, FIRST_PORT + (chunk * CHUNK + i) % flows);
            if (send(sender, frame, sizeof frame, 0) < 0)
                err(1, "send");
        }
        times[chunk] = (cpu_nanoseconds() - begun) / CHUNK;
        for (char byte; recv(receiver, &byte, 1, 0) >= 0;)
            arrived++;
    }
    qsort(times, chunks, sizeof *times, compare);
    printf("%.0f %lu\n", times[chunks / 2], arrived);
    free(times);
    return 0;
}
