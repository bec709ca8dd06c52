#include "analysis/loss/warnings.h"

#include <math.h>

#include "analysis/traffic.h"
#include "util/alloc.h"

/* One light flow always lands on one queue, and that is no danger. */
#define PACKETS_A_SECOND_TO_MATTER 50e3
#define PACKETS_TO_MATTER 1e6
#define UNEVEN 1.8

/* Small frames fill a link with their overhead, so the wire rate is taken where it is known. */
static double link_share_of(const struct baseline_view *from, const struct device_state *device,
                            enum stat_dir dir)
{
    if (!device->details.speed_mbit || device->details.speed_nominal)
        return NAN;
    struct traffic traffic = traffic_of(from, device, dir);
    return traffic_link_share(device, fmax(8 * traffic.bytes.value.rate,
                                           row_wire_rate(from, &traffic.bytes).bits_per_second));
}

bool warning_signs_find(struct warning_signs *signs, const struct baseline_view *from,
                        const struct device_state *device)
{
    signs->carrier_losses = device->device.carrier_losses - device->carrier_losses_at[from->mark];
    bool any = signs->carrier_losses > 0;
    struct queue_table table = {0};
    if (device_state_has_several_queues(device))
        queue_table_build(&table, from, device, NULL);
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        signs->sides[dir].imbalance = queue_imbalance(&table, dir, false);
        signs->sides[dir].queues_in_use = table.sides[dir].in_use;
        signs->sides[dir].packets = table.sides[dir].total.figures[QUEUE_PACKETS];
        signs->sides[dir].link_share = link_share_of(from, device, dir);
        any |= signs->sides[dir].imbalance.ratio >= UNEVEN ||
               signs->sides[dir].link_share >= NEAR_SATURATION;
    }
    queue_table_free(&table);
    return any;
}

static struct finding *add(struct findings *findings, const struct device_state *device,
                           enum loss_cause cause)
{
    struct finding *finding = APPEND(findings->list, findings->count, findings->capacity);
    *finding = (struct finding){
        .device_state = device, .cause = cause, .amount = stat_absent(), .share = NAN};
    return finding;
}

static bool is_heavy(const struct baseline_view *from, const struct stat_value *packets)
{
    double mean_rate = (double)packets->count / monitor_elapsed(from->monitor, from->mark);
    return isnan(mean_rate) ? (double)packets->count >= PACKETS_TO_MATTER
                            : fmax(mean_rate, packets->rate) >= PACKETS_A_SECOND_TO_MATTER;
}

static void add_flaps(struct findings *findings, const struct device_state *device, uint32_t losses)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->list[i].device_state == device && findings->list[i].cause == LINK_FLAPS)
            return;
    struct finding *finding = add(findings, device, LINK_FLAPS);
    finding->amount.count = losses;
    finding->amount.flags = STAT_COUNTED | STAT_CHANGED;
    finding->remark = format_short("carrier lost %u time%s", losses, losses == 1 ? "" : "s");
}

void loss_add_warnings(struct findings *findings, const struct baseline_view *from,
                       const struct device_state *device, const struct warning_signs *signs)
{
    if (signs->carrier_losses)
        add_flaps(findings, device, signs->carrier_losses);
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        struct imbalance imbalance = signs->sides[dir].imbalance;
        if (imbalance.ratio >= UNEVEN && is_heavy(from, &signs->sides[dir].packets))
            add(findings, device, dir == STAT_RX ? RX_IMBALANCE : TX_IMBALANCE)->remark =
                format_short("queue %d has %.1fx the mean of %zu", imbalance.queue, imbalance.ratio,
                             signs->sides[dir].queues_in_use);
        if (signs->sides[dir].link_share >= NEAR_SATURATION)
            add(findings, device, dir == STAT_RX ? RX_SATURATED : TX_SATURATED)->remark =
                format_short("%.0f%% of %s", 100 * signs->sides[dir].link_share,
                             format_si(device->details.speed_mbit * 1e6, "b/s").text);
    }
}
