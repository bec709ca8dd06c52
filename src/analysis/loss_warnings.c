#include "analysis/loss_warnings.h"

#include <math.h>

#include "analysis/queues.h"
#include "analysis/traffic.h"
#include "util/alloc.h"

/* One light flow always lands on one queue, and that is no danger. */
#define PACKETS_A_SECOND_TO_MATTER 50e3
#define PACKETS_TO_MATTER 1e6
#define UNEVEN 1.8

static struct finding *add(struct findings *findings, const struct subject *device,
                           enum loss_cause cause)
{
    struct finding *finding = APPEND(findings->list, findings->count, findings->capacity);
    *finding = (struct finding){.subject = device, .cause = cause, .amount = stat_absent()};
    return finding;
}

static void check_queues(struct findings *findings, const struct viewpoint *from,
                         const struct subject *device)
{
    struct queue_table table = {0};
    queue_table_build(&table, from, device, NULL);
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        const struct queue_side *side = &table.sides[dir];
        const struct stat_value *packets = &side->total.figures[QUEUE_PACKETS];
        struct imbalance imbalance = queue_imbalance(&table, dir, false);
        double mean_rate = (double)packets->count / monitor_elapsed(from->monitor, from->mark);
        bool matters = isnan(mean_rate)
                           ? (double)packets->count >= PACKETS_TO_MATTER
                           : fmax(mean_rate, packets->rate) >= PACKETS_A_SECOND_TO_MATTER;
        if (matters && imbalance.ratio >= UNEVEN)
            add(findings, device, dir == STAT_RX ? RX_IMBALANCE : TX_IMBALANCE)->remark =
                format_short("queue %d has %.1fx the mean of %zu", imbalance.queue, imbalance.ratio,
                             side->in_use);
    }
    queue_table_free(&table);
}

/* Small frames fill a link with their overhead, so the wire rate is taken where it is known. */
static void check_load(struct findings *findings, const struct viewpoint *from,
                       const struct subject *device, enum stat_dir dir)
{
    struct traffic traffic = traffic_of(from, device, dir);
    double bits =
        fmax(8 * traffic.bytes.value.rate, row_wire_rate(from, &traffic.bytes).bits_per_second);
    double share = traffic_link_share(device, bits);
    if (share >= NEAR_SATURATION)
        add(findings, device, dir == STAT_RX ? RX_SATURATED : TX_SATURATED)->remark = format_short(
            "%.0f%% of %s", 100 * share, format_si(device->details.speed_mbit * 1e6, "b/s").text);
}

static void check_carrier(struct findings *findings, const struct viewpoint *from,
                          const struct subject *device)
{
    uint32_t losses = device->device.carrier_losses - device->carrier_losses_at[from->mark];
    for (size_t i = 0; losses && i < findings->count; i++)
        if (findings->list[i].subject == device && findings->list[i].cause == LINK_FLAPS)
            return;
    if (losses == 0)
        return;
    struct finding *finding = add(findings, device, LINK_FLAPS);
    finding->amount.count = losses;
    finding->amount.flags = STAT_COUNTED | STAT_CHANGED;
    finding->remark = format_short("carrier lost %u time%s", losses, losses == 1 ? "" : "s");
}

void loss_add_warnings(struct findings *findings, const struct viewpoint *from,
                       const struct subject *device)
{
    check_carrier(findings, from, device);
    if (subject_has_several_queues(device))
        check_queues(findings, from, device);
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        if (device->details.speed_mbit && !device->details.speed_nominal)
            check_load(findings, from, device, dir);
}
