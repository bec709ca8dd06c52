#include "analysis/loss/warnings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/hardware/wire.h"
#include "analysis/loss/host_stats.h"
#include "analysis/traffic.h"
#include "frame/socket_item.h"
#include "stats/combine.h"
#include "util/alloc.h"

/* One light flow always lands on one queue, and that is no danger. */
#define PACKETS_A_SECOND_TO_MATTER 50e3
#define PACKETS_TO_MATTER 1e6
#define UNEVEN 1.8
/* Ten times what fq_codel aims for. */
enum { LONG_DELAY_MS = 50 };

/* Small frames fill a link with their overhead, so the wire rate is taken where it is known. */
static double link_share_of(const struct baseline_view *from, const struct device_state *device,
                            enum stat_dir dir)
{
    if (!device->details->speed_mbit || device->details->speed_nominal)
        return NAN;
    struct traffic traffic = traffic_of(from, device, dir);
    return traffic_link_share(device, fmax(8 * traffic.bytes.value.rate,
                                           row_wire_rate(from, &traffic.bytes).bits_per_second));
}

static void find_delay(struct warning_signs *signs, const struct baseline_view *from,
                       const struct device_state *device)
{
    const struct source_track *track = device_state_role_track(device, SOURCE_ROLE_QDISC);
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        const struct stat_decl *decl = track_decl(track, i);
        if (decl->kind != STAT_GAUGE || decl->unit || strcmp(decl->name, "delay_ms") != 0)
            continue;
        int64_t delay = row_highest_level(row_at(from, device, track, i));
        if (delay > signs->most_delay) {
            signs->most_delay = delay;
            signs->delay_stat = i;
        }
    }
}

static bool has_hardware_warning(const struct baseline_view *from,
                                 const struct device_state *device)
{
    struct health health = {0};
    health_check_parts(&health, from, device);
    bool any = false;
    for (size_t i = 0; i < health.count; i++)
        any |= health.list[i].warning != NO_LOSS;
    health_free(&health);
    return any;
}

bool warning_signs_find(struct warning_signs *signs, const struct baseline_view *from,
                        const struct device_state *device)
{
    signs->carrier_losses = device->device->carrier_losses - device->carrier_losses_at[from->mark];
    find_delay(signs, from, device);
    bool any = signs->carrier_losses > 0 || signs->most_delay >= LONG_DELAY_MS;
    signs->has_hardware_warning = has_hardware_warning(from, device);
    any |= signs->has_hardware_warning;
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

static void add_delay(struct findings *findings, const struct baseline_view *from,
                      const struct device_state *device, size_t stat)
{
    struct row row = row_at(from, device, device_state_role_track(device, SOURCE_ROLE_QDISC), stat);
    struct finding *finding = add(findings, device, QUEUE_DELAY);
    finding->evidence[finding->evidence_count++] = row;
    finding->remark = format_short("up to %" PRId64 " ms of delay", row_highest_level(row));
}

/* The checks that give one warning are evidence for the first of them. */
static void add_hardware(struct findings *findings, const struct baseline_view *from,
                         const struct device_state *device)
{
    struct health health = {0};
    health_check_parts(&health, from, device);
    size_t first = findings->count;
    for (size_t i = 0; i < health.count; i++) {
        const struct health_check *check = &health.list[i];
        if (!check->warning)
            continue;
        size_t at = first;
        while (at < findings->count && findings->list[at].cause != check->warning)
            at++;
        if (at == findings->count)
            add(findings, device, check->warning)->remark = check->remark;
        struct finding *finding = &findings->list[at];
        if (finding->evidence_count < MAX_EVIDENCE)
            finding->evidence[finding->evidence_count++] = check->evidence;
        if (check->evidence.decl->kind == STAT_COUNTER)
            finding->amount = stat_add_counts(finding->amount, check->evidence.value);
    }
    health_free(&health);
}

void loss_add_wire_remarks(struct findings *findings, const struct baseline_view *from)
{
    for (size_t i = 0; i < findings->count; i++)
        if (!findings->list[i].remark.text[0])
            findings->list[i].remark =
                wire_remark(from, findings->list[i].device_state, findings->list[i].cause);
}

void loss_add_warnings(struct findings *findings, const struct baseline_view *from,
                       const struct device_state *device, const struct warning_signs *signs)
{
    if (signs->most_delay >= LONG_DELAY_MS)
        add_delay(findings, from, device, signs->delay_stat);
    if (signs->has_hardware_warning)
        add_hardware(findings, from, device);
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
                             format_si(device->details->speed_mbit * 1e6, "b/s").text);
    }
}

const struct item *nearly_full_socket(const struct baseline_view *from)
{
    const struct device_state *host = namespace_state(from);
    const struct source_track *track =
        host ? device_state_role_track(host, SOURCE_ROLE_SOCKETS) : NULL;
    const struct item_list *list = track ? track_items(track, from->mark) : NULL;
    const struct item *fullest = NULL;
    for (size_t i = 0; list && i < list->count; i++) {
        const struct item *item = &list->items[i];
        if (strcmp(item->kind, NEARLY_FULL_KIND) == 0 &&
            (!fullest || item->levels[SOCKET_ITEM_FILL] > fullest->levels[SOCKET_ITEM_FILL]))
            fullest = item;
    }
    return fullest;
}

void loss_add_buffer_warning(struct findings *findings, const struct baseline_view *from)
{
    const struct item *socket = nearly_full_socket(from);
    if (!socket)
        return;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->list[i].cause == UDP_FULL)
            return;
    struct finding *finding = add(findings, namespace_state(from), NEARLY_FULL);
    finding->scope = SCOPE_NAMESPACE;
    finding->remark =
        format_short("%" PRId64 "%% of %" PRId64 " bytes", socket->levels[SOCKET_ITEM_FILL],
                     socket->levels[SOCKET_ITEM_LIMIT]);
}
