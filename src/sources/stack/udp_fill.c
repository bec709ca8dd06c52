#include "sources/stack/udp_fill.h"

#include "frame/socket_item.h"
#include "util/text.h"

/* A third of what a default buffer holds of full-sized ones. */
enum { ARRIVALS_WORTH_A_DUMP = 32 };
/* The share of a core for the dumps, and as much again for finding their processes. */
enum { ONE_IN = 1000 };
#define LONGEST_RECHECK (10 * SECOND)

static void add_item(struct udp_fill *fill, const struct fullest_socket *fullest,
                     struct item_list *items, const char *proc)
{
    if (fill->owner.inode != fullest->report.inode) {
        fill->owner = (struct socket_owner){.inode = fullest->report.inode};
        int64_t begun = clock_thread();
        if (cpu_budget_allows(&fill->searches))
            socket_owners_find(proc, &fill->owner, 1);
        else
            fill->owner.inode = 0;
        cpu_budget_charge(&fill->searches, begun, ONE_IN);
    }
    struct item item = {
        .kind = NEARLY_FULL_KIND,
        .levels = {
            [SOCKET_ITEM_LIMIT] = fullest->report.limit, [SOCKET_ITEM_FILL] = fullest->percent}};
    text_copy(item.labels[SOCKET_ITEM_PLACE], ITEM_TEXT_SIZE, fullest->report.address);
    text_copy(item.labels[SOCKET_ITEM_PROCESS], ITEM_TEXT_SIZE, fill->owner.process.text);
    item_list_add(items, &item);
}

void udp_fill_look(struct udp_fill *fill, struct netlink *netlink, uint64_t arrivals,
                   struct item_list *items, const char *proc)
{
    if (!fill->has_begun)
        *fill = (struct udp_fill){.has_begun = true, .arrivals = arrivals};
    bool has_arrivals = (int64_t)(arrivals - fill->arrivals) >= ARRIVALS_WORTH_A_DUMP;
    if ((!has_arrivals && !(fill->latest && clock_monotonic() >= fill->recheck_at)) ||
        !cpu_budget_allows(&fill->dumps))
        return;
    int64_t begun = clock_thread();
    struct udp_fills found;
    int result = socket_diag_udp_fills(netlink, &found);
    cpu_budget_charge(&fill->dumps, begun, ONE_IN);
    if (result)
        return;
    /* No counter is asked whether it has drained. The longer it stays, the rarer the looks. */
    int64_t now = clock_monotonic();
    fill->changed_at = found.highest == fill->latest ? fill->changed_at : now;
    int64_t steady = now - fill->changed_at;
    fill->recheck_at = now + (steady < LONGEST_RECHECK ? steady : LONGEST_RECHECK);
    fill->latest = found.highest;
    fill->highest = found.highest > fill->highest ? found.highest : fill->highest;
    fill->arrivals = arrivals;
    if (found.at_risk.percent >= NEARLY_FULL_PERCENT)
        add_item(fill, &found.at_risk, items, proc);
}

uint32_t udp_fill_end_round(struct udp_fill *fill)
{
    uint32_t highest = fill->highest > fill->latest ? fill->highest : fill->latest;
    fill->highest = 0;
    return highest;
}
