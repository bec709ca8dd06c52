/*
 * Preloaded into the program to stand in for drivers and kernels that no test machine has. It is
 * steered by files in the directory $FAKE_KERNEL:
 *
 *   NAME.stats        lines of "VALUE NAME": the `ethtool -S` counters of that interface
 *   NAME.phy          the same for its PHY; reading them creates NAME.phy-read
 *   NAME.next         replaces either between the call that counts and the call that reads
 *   NAME.errno        its counters fail with this error
 *   NAME.block        reading its counters blocks while this exists
 *   NAME.delay        reading them takes this many microseconds
 *   NAME.driver       the link has no kind, as hardware has none, and its driver has this name;
 *                     this and the next two need $FAKE_HARDWARE to be set
 *   NAME.missed       its link counter rx_missed_errors
 *   NAME.missed-next  replaces that when its `ethtool -S` counters are read
 *   no-netlink        no netlink socket can be opened
 *   no-generic        no generic netlink socket can be opened
 *   tiny-buffer       receive buffers are as small as the kernel allows
 *   interrupt-dumps   link dumps are flagged as interrupted, and lack the ifindex in this file
 *   requests          if it exists, each rtnetlink request's type is appended to it
 *   generic-requests  the same for generic netlink
 */
#include <errno.h>
#include <limits.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 2000, LINE_SIZE = 128 };

int ioctl(int descriptor, unsigned long request, ...);

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *name, const char *suffix)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", getenv("FAKE_KERNEL"), name, suffix);
    return path;
}

static bool exists(const char *name, const char *suffix)
{
    return access(path_of(name, suffix).text, F_OK) == 0;
}

/* 0 if there is no such file. */
static int number_in(const char *name, const char *suffix)
{
    char line[LINE_SIZE] = "";
    FILE *file = fopen(path_of(name, suffix).text, "re");
    if (file && !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    return (int)strtol(line, NULL, 10);
}

static int fail(int error)
{
    errno = error;
    return -1;
}

/* As the kernel does: it copies out all it has, and an unwritable page gives EFAULT. */
static bool copy_out(void *to, void *from, size_t size)
{
    struct iovec local = {from, size};
    struct iovec remote = {to, size};
    return process_vm_readv(getpid(), &remote, 1, &local, 1, 0) == (ssize_t)size;
}

/* Returns how many counters there are, or -1. Either array may be NULL. */
static int read_counters(const char *interface, const char *suffix, __u8 *names, __u64 *values)
{
    FILE *file = fopen(path_of(interface, suffix).text, "re");
    int count = 0;
    for (char line[LINE_SIZE]; file && count >= 0 && fgets(line, sizeof line, file);) {
        char *rest;
        __u64 value = strtoull(line, &rest, 10);
        char name[ETH_GSTRING_LEN] = {0};
        memcpy(name, rest + 1, strnlen(rest + 1, sizeof name + 1) - 1);
        bool copied =
            (!names || copy_out(names + (size_t)count * sizeof name, name, sizeof name)) &&
            (!values || copy_out(values + count, &value, sizeof value));
        count = copied ? count + 1 : -1;
    }
    if (file)
        fclose(file);
    return count;
}

/* The suffix of the file that answers this command, or NULL. */
static const char *counters_wanted(const void *command)
{
    const struct ethtool_sset_info *info = command;
    const struct ethtool_gstrings *strings = command;
    switch (info->cmd) {
    case ETHTOOL_GSSET_INFO:
        return info->sset_mask == 1U << ETH_SS_PHY_STATS ? ".phy" : ".stats";
    case ETHTOOL_GSTRINGS:
        return strings->string_set == ETH_SS_PHY_STATS ? ".phy" : ".stats";
    case ETHTOOL_GSTATS:
        return ".stats";
    case ETHTOOL_GPHYSTATS:
        return ".phy";
    default:
        return NULL;
    }
}

static int answer_counters(const char *interface, const char *suffix, void *command)
{
    __u32 type = *(__u32 *)command;
    if (exists(interface, ".errno"))
        return fail(number_in(interface, ".errno"));
    if (type == ETHTOOL_GSSET_INFO) {
        ((struct ethtool_sset_info *)command)->data[0] =
            (__u32)read_counters(interface, suffix, NULL, NULL);
        return 0;
    }
    if (type == ETHTOOL_GSTRINGS) {
        struct ethtool_gstrings *reply = command;
        reply->len = (__u32)read_counters(interface, suffix, reply->data, NULL);
        return reply->len == (__u32)-1 ? fail(EFAULT) : 0;
    }
    while (exists(interface, ".block"))
        usleep(POLL_MICROSECONDS);
    if (exists(interface, ".delay"))
        usleep((useconds_t)number_in(interface, ".delay"));
    (void)rename(path_of(interface, ".next").text, path_of(interface, suffix).text);
    (void)rename(path_of(interface, ".missed-next").text, path_of(interface, ".missed").text);
    if (type == ETHTOOL_GPHYSTATS)
        (void)mkdir(path_of(interface, ".phy-read").text, 0700);
    struct ethtool_stats *reply = command;
    reply->n_stats = (__u32)read_counters(interface, suffix, NULL, reply->data);
    return reply->n_stats == (__u32)-1 ? fail(EFAULT) : 0;
}

static void name_driver(const char *interface, struct ethtool_drvinfo *info)
{
    FILE *file = fopen(path_of(interface, ".driver").text, "re");
    if (file && !fgets(info->driver, sizeof info->driver, file))
        info->driver[0] = '\0';
    if (file)
        fclose(file);
}

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    struct ifreq *data = va_arg(arguments, struct ifreq *);
    va_end(arguments);
    const char *suffix = request == SIOCETHTOOL ? counters_wanted(data->ifr_data) : NULL;
    if (suffix && (exists(data->ifr_name, suffix) || exists(data->ifr_name, ".errno")))
        return answer_counters(data->ifr_name, suffix, data->ifr_data);
    int result = (int)syscall(SYS_ioctl, descriptor, request, data);
    if (result == 0 && request == SIOCETHTOOL && *(__u32 *)data->ifr_data == ETHTOOL_GDRVINFO)
        name_driver(data->ifr_name, (struct ethtool_drvinfo *)data->ifr_data);
    return result;
}

int socket(int domain, int type, int protocol)
{
    if (domain == AF_NETLINK &&
        (exists("no-netlink", "") || (protocol == NETLINK_GENERIC && exists("no-generic", ""))))
        return fail(EAFNOSUPPORT);
    return (int)syscall(SYS_socket, domain, type, protocol);
}

int setsockopt(int fd, int level, int optname, const void *optval, socklen_t optlen)
{
    static const int tiny = 1;
    if (level == SOL_SOCKET && optname == SO_RCVBUF && exists("tiny-buffer", ""))
        optval = &tiny;
    return (int)syscall(SYS_setsockopt, fd, level, optname, optval, optlen);
}

static struct rtattr *find_attribute(struct nlmsghdr *message, size_t header_size, int type)
{
    for (size_t at = NLMSG_SPACE(header_size); at + sizeof(struct rtattr) <= message->nlmsg_len;) {
        struct rtattr *attribute = (struct rtattr *)((char *)message + at);
        if ((attribute->rta_type & NLA_TYPE_MASK) == type)
            return attribute;
        at += RTA_ALIGN((size_t)attribute->rta_len);
    }
    return NULL;
}

static void pose_as_hardware(struct nlmsghdr *message)
{
    if (message->nlmsg_type == RTM_NEWLINK) {
        struct rtattr *name = find_attribute(message, sizeof(struct ifinfomsg), IFLA_IFNAME);
        struct rtattr *kind = find_attribute(message, sizeof(struct ifinfomsg), IFLA_LINKINFO);
        if (name && kind && exists(RTA_DATA(name), ".driver"))
            kind->rta_type = IFLA_PAD;
    } else if (message->nlmsg_type == RTM_NEWSTATS) {
        const struct if_stats_msg *header = NLMSG_DATA(message);
        struct rtattr *stats = find_attribute(message, sizeof *header, IFLA_STATS_LINK_64);
        char name[IF_NAMESIZE];
        if (!stats || !if_indextoname(header->ifindex, name) || !exists(name, ".missed"))
            return;
        __u64 missed = (__u64)number_in(name, ".missed");
        memcpy((char *)RTA_DATA(stats) + offsetof(struct rtnl_link_stats64, rx_missed_errors),
               &missed, sizeof missed);
    }
}

/* Only in a test that has such a link, as the benchmark times the rest. */
static bool has_hardware(int fd)
{
    int protocol = -1;
    return getenv("FAKE_HARDWARE") &&
           getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol}) == 0 &&
           protocol == NETLINK_ROUTE;
}

ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    ssize_t size = syscall(SYS_recvfrom, fd, buf, n, flags, NULL, NULL);
    bool is_whole = size > 0 && (size_t)size <= n;
    for (size_t at = 0; is_whole && at < (size_t)size && has_hardware(fd);) {
        struct nlmsghdr *message = (struct nlmsghdr *)((char *)buf + at);
        pose_as_hardware(message);
        at += NLMSG_ALIGN(message->nlmsg_len);
    }
    int missing = size > 0 ? number_in("interrupt-dumps", "") : 0;
    for (size_t at = 0; missing && at < (size_t)size && at < n;) {
        struct nlmsghdr *message = (struct nlmsghdr *)((char *)buf + at);
        const struct ifinfomsg *link = NLMSG_DATA(message);
        if (message->nlmsg_type == RTM_NEWLINK && (message->nlmsg_flags & NLM_F_MULTI)) {
            message->nlmsg_flags |= NLM_F_DUMP_INTR;
            if (link->ifi_index == missing)
                message->nlmsg_type = NLMSG_NOOP;
        }
        at += NLMSG_ALIGN(message->nlmsg_len);
    }
    return size;
}

ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    int protocol = -1;
    (void)getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    const char *name = protocol == NETLINK_GENERIC ? "generic-requests" : "requests";
    FILE *log = exists(name, "") ? fopen(path_of(name, "").text, "ae") : NULL;
    if (log && (protocol == NETLINK_ROUTE || protocol == NETLINK_GENERIC))
        fprintf(log, "%d\n", ((const struct nlmsghdr *)buf)->nlmsg_type);
    if (log)
        fclose(log);
    return syscall(SYS_sendto, fd, buf, n, flags, NULL, 0);
}
