/* Interface ioctls. They see our own network namespace, whichever one /sys belongs to. */
#ifndef SOURCES_KERNEL_IFREQ_H
#define SOURCES_KERNEL_IFREQ_H

#include <net/if.h>

/* Returns a socket for these calls, or -errno. */
int ifreq_socket(void);
/* Returns 0 or -errno. */
int ifreq_call(int socket, unsigned request, const char *name, struct ifreq *data);
/* Returns the index, or -errno. */
int ifreq_index(int socket, const char *name);
/* Returns 0 or -errno. */
int ifreq_name(int socket, int ifindex, char name[IFNAMSIZ]);

#endif
