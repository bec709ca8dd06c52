#include "sources/ethtool/idle_veths.h"

#include <stdlib.h>

#include "sources/kernel/link_stats.h"
#include "util/alloc.h"

/* The dump covers every link, and costs about an eighth of a veth's own request for each. */
enum { FEWEST_VETHS = 32, LINKS_PER_VETH = 4 };

/* Link counters only rise, so their sum moves if any does. */
struct link_sum {
    int ifindex;
    uint64_t sum;
};

static void add_sum(struct nlmsghdr *message, void *context)
{
    struct idle_veths *veths = context;
    struct link_counters link = {0};
    link_stats_parse(message, &link);
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(link.values); i++)
        sum += link.values[i];
    *APPEND(veths->sums, veths->count, veths->capacity) = (struct link_sum){link.ifindex, sum};
}

static int compare_ifindex(const void *a, const void *b)
{
    const struct link_sum *left = a;
    const struct link_sum *right = b;
    return (left->ifindex > right->ifindex) - (left->ifindex < right->ifindex);
}

void idle_veths_prepare(struct idle_veths *veths, const struct device_list *devices)
{
    size_t at_zero = veths->at_zero;
    veths->count = veths->next = veths->at_zero = 0;
    if (at_zero < FEWEST_VETHS || at_zero * LINKS_PER_VETH < devices->count + devices->unwatched ||
        netlink_open(&veths->netlink, NETLINK_ROUTE))
        return;
    veths->window.begun = clock_monotonic();
    /* However the dump ends, a veth that it missed is read by itself. */
    (void)link_stats_ask(&veths->netlink, 0, add_sum, veths);
    veths->window.ended = clock_monotonic();
    size_t in_order = 1;
    while (in_order < veths->count &&
           veths->sums[in_order - 1].ifindex <= veths->sums[in_order].ifindex)
        in_order++;
    if (in_order < veths->count)
        qsort(veths->sums, veths->count, sizeof *veths->sums, compare_ifindex);
}

void idle_veths_free(struct idle_veths *veths)
{
    netlink_close(&veths->netlink);
    free(veths->sums);
}

/* Devices mostly come in order of ifindex too. NULL if the link was not dumped. */
static const struct link_sum *sum_of(struct idle_veths *veths, int ifindex)
{
    if (veths->count == 0)
        return NULL;
    const struct link_sum *found =
        veths->next < veths->count && veths->sums[veths->next].ifindex == ifindex
            ? &veths->sums[veths->next]
            : bsearch(&(struct link_sum){ifindex, 0}, veths->sums, veths->count, sizeof *found,
                      compare_ifindex);
    if (found)
        veths->next = (size_t)(found - veths->sums) + 1;
    return found;
}

bool idle_veth_recall(struct idle_veths *veths, struct idle_veth *veth, struct source_call *call,
                      struct stat_reading *readings, size_t count)
{
    const struct link_sum *now = sum_of(veths, call->device->ifindex);
    bool is_same = now && veth->is_at_zero && veth->has_link_sum && now->sum == veth->link_sum;
    if (!is_same || call->is_for_mark) {
        *veth = (struct idle_veth){.link_sum = now ? now->sum : 0, .has_link_sum = now != NULL};
        return false;
    }
    for (size_t i = 0; i < count; i++)
        readings[i] = (struct stat_reading){i == 0 ? veth->peer_ifindex : 0, true};
    call->window = veths->window;
    veths->at_zero++;
    return true;
}

/* One that has counted may have a page pool, whose counters move when packets are freed. */
void idle_veth_note(struct idle_veths *veths, struct idle_veth *veth,
                    const struct stat_reading *readings, size_t count)
{
    if (readings[0].value > UINT32_MAX)
        return;
    for (size_t i = 1; i < count; i++)
        if (readings[i].value)
            return;
    veth->peer_ifindex = (uint32_t)readings[0].value;
    veth->is_at_zero = true;
    veths->at_zero++;
}
