/* send-frames INTERFACE SIZE:COUNT...: the guest's sender, as it has no Python. */
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/socket.h>

/* A broadcast with an EtherType that nothing handles, so that nothing answers. */
static const unsigned char frame[ETH_HLEN + 9000] = {
    0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x02, 0, 0, 0, 0, 0x02, 0x88, 0xb5,
};

static void send_batch(int sender, const char *batch)
{
    char *end;
    size_t size = strtoul(batch, &end, 10);

    if (*end != ':' || size > sizeof frame)
        errx(2, "'%s' is not SIZE:COUNT", batch);
    for (unsigned long count = strtoul(end + 1, NULL, 10); count > 0; count--)
        if (send(sender, frame, size, 0) < 0)
            err(1, "cannot send");
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: send-frames INTERFACE SIZE:COUNT...");

    struct sockaddr_ll address = {
        .sll_family = AF_PACKET,
        .sll_ifindex = (int)if_nametoindex(argv[1]),
    };
    int sender = socket(AF_PACKET, SOCK_RAW, 0);

    if (sender < 0 || !address.sll_ifindex ||
        bind(sender, (struct sockaddr *)&address, sizeof address) < 0)
        err(1, "cannot open %s", argv[1]);
    for (int i = 2; i < argc; i++)
        send_batch(sender, argv[i]);
    return 0;
}
