#include "sources/kernel/ifreq.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "util/text.h"

int ifreq_socket(void)
{
    /* Any family serves, and a sandbox may forbid some. */
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return descriptor < 0 ? -errno : descriptor;
}

int ifreq_call(int socket, unsigned request, const char *name, struct ifreq *data)
{
    text_copy(data->ifr_name, sizeof data->ifr_name, name);
    return ioctl(socket, request, data) < 0 ? -errno : 0;
}

int ifreq_index(int socket, const char *name)
{
    struct ifreq data = {0};
    int result = ifreq_call(socket, SIOCGIFINDEX, name, &data);
    return result ? result : data.ifr_ifindex;
}

int ifreq_name(int socket, int ifindex, char name[IFNAMSIZ])
{
    struct ifreq data = {.ifr_ifindex = ifindex};
    int result = ifreq_call(socket, SIOCGIFNAME, "", &data);
    text_copy(name, IFNAMSIZ, data.ifr_name);
    return result;
}
