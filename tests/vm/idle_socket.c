/*
 * idle-socket packet INTERFACE: leaves a process whose capture is never read, and prints its PID.
 * idle-socket unix PATH: leaves the file of a socket that has been closed.
 */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void open_bound(int family, int type, const void *address, socklen_t size)
{
    int descriptor = socket(family, type, 0);
    if (descriptor < 0 || bind(descriptor, address, size) < 0)
        err(1, "cannot open the socket");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: idle-socket packet INTERFACE | unix PATH");
    if (strcmp(argv[1], "unix") == 0) {
        struct sockaddr_un file = {.sun_family = AF_UNIX};
        snprintf(file.sun_path, sizeof file.sun_path, "%s", argv[2]);
        open_bound(AF_UNIX, SOCK_SEQPACKET, &file, sizeof file);
        return 0;
    }
    const struct sockaddr_ll link = {
        .sll_family = AF_PACKET,
        .sll_protocol = htons(ETH_P_ALL),
        .sll_ifindex = (int)if_nametoindex(argv[2]),
    };
    open_bound(AF_PACKET, SOCK_RAW, &link, sizeof link);
    pid_t child = fork();
    if (child < 0)
        err(1, "cannot fork");
    if (child == 0)
        pause();
    else
        printf("%d\n", child);
    return 0;
}
