#include "sources/stack/udp_fill.h"

#include "frame/socket_item.h"
#include "util/text.h"

/* A third of what a default buffer holds of full-sized ones. */
enum { ARRIVALS_WORTH_A_DUMP = 32 };
enum { DUMPS_ONE_IN = 1000 };

static void add_item(struct udp_fill *fill, const struct fullest_socket *fullest,
                     struct item_list *items, const char *proc)
{
    if (fill->owner.inode != fullest->report.inode) {
        fill->owner = (struct socket_owner){.inode = fullest->report.inode};
        socket_owners_find(proc, &fill->owner, 1);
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
    if ((!has_arrivals && !fill->is_changing) || !cpu_budget_allows(&fill->budget))
        return;
    int64_t begun = clock_thread();
    struct udp_fills found;
    if (socket_diag_udp_fills(netlink, &found) == 0) {
        /* The next look finds it drained, or else stuck and not worth another. */
        fill->is_changing = found.highest && found.highest != fill->latest;
        fill->latest = found.highest;
        fill->highest = found.highest > fill->highest ? found.highest : fill->highest;
        fill->arrivals = arrivals;
        if (found.at_risk.percent >= NEARLY_FULL_PERCENT)
            add_item(fill, &found.at_risk, items, proc);
    }
    cpu_budget_charge(&fill->budget, begun, DUMPS_ONE_IN);
}

uint32_t udp_fill_end_round(struct udp_fill *fill)
{
    uint32_t highest = fill->highest > fill->latest ? fill->highest : fill->latest;
    fill->highest = 0;
    return highest;
}
