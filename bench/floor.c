/*
 * The least that any monitor can cost: it wakes on an absolute schedule, asks the kernel for link
 * counters as nicstat-tui does, and does nothing with them.
 *
 *   floor MICROSECONDS [INTERFACE]
 *
 * On SIGTERM it prints the ticks taken and missed. One is missed if its whole period had passed
 * before the loop woke.
 */
#include <inttypes.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#define SECOND INT64_C(1000000000)

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
    (void)signal;
    stopping = 1;
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Index 0 asks for every link. */
static bool read_counters(int netlink, unsigned ifindex)
{
    static struct nlmsghdr reply[(64 << 10) / sizeof(struct nlmsghdr)];
    const struct {
        struct nlmsghdr header;
        struct if_stats_msg body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = RTM_GETSTATS,
         .nlmsg_flags = NLM_F_REQUEST | (ifindex ? 0 : NLM_F_DUMP)},
        {.ifindex = ifindex, .filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64)},
    };
    if (send(netlink, &request, sizeof request, 0) < 0)
        return false;
    for (ssize_t left; (left = recv(netlink, reply, sizeof reply, 0)) > 0;)
        for (struct nlmsghdr *message = reply; NLMSG_OK(message, left);
             message = NLMSG_NEXT(message, left))
            if (ifindex || message->nlmsg_type != RTM_NEWSTATS)
                return message->nlmsg_type != NLMSG_ERROR;
    return false;
}

int main(int count, char **arguments)
{
    int64_t period = count > 1 ? 1000 * strtoll(arguments[1], NULL, 10) : 0;
    unsigned ifindex = count > 2 ? if_nametoindex(arguments[2]) : 0;
    if (period <= 0 || (count > 2 && !ifindex)) {
        fputs("usage: floor MICROSECONDS [INTERFACE]\n", stderr);
        return 2;
    }
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = stop, .sa_flags = SA_RESTART}, NULL);
    int netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    int64_t taken = 0;
    int64_t missed = 0;
    for (int64_t due = now(); !stopping; due += period, taken++) {
        const struct timespec time = {due / SECOND, due % SECOND};
        if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL))
            break;
        int64_t overslept = (now() - due) / period;
        missed += overslept;
        due += overslept * period;
        if (!read_counters(netlink, ifindex)) {
            fputs("floor: RTM_GETSTATS failed\n", stderr);
            return 1;
        }
    }
    printf("taken %" PRId64 " missed %" PRId64 "\n", taken, missed);
    return 0;
}
