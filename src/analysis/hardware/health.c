#include "analysis/hardware/health.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* One source's stats of one device. */
struct readings {
    const struct baseline_view *from;
    const struct device_state *device;
    const struct source_track *track;
};

struct health_check *health_add(struct health *health, const char *part, const char *format, ...)
{
    struct health_check *check = APPEND(health->list, health->count, health->capacity);
    check->part = format_short("%s", part);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check->text, sizeof check->text, format, arguments);
    va_end(arguments);
    return check;
}

void health_free(struct health *health)
{
    free(health->list);
    *health = (struct health){0};
}

static void warn(struct health_check *check, enum loss_cause cause, struct row evidence,
                 struct short_text remark)
{
    check->warning = cause;
    check->evidence = evidence;
    check->remark = remark;
}

static struct row row_of(const struct readings *readings, const char *name, const char *instance)
{
    for (size_t i = 0; i < track_stat_count(readings->track); i++) {
        const struct stat_decl *decl = track_decl(readings->track, i);
        if (strcmp(decl->name, name) == 0 &&
            (!instance || (decl->instance && strcmp(decl->instance, instance) == 0)))
            return row_at(readings->from, readings->device, readings->track, i);
    }
    return (struct row){.value = stat_absent()};
}

/* NAN if it is absent, so that every comparison with it is false. */
static double level_of(const struct readings *readings, const char *name, const char *instance)
{
    struct row row = row_of(readings, name, instance);
    return row.value.flags & STAT_PRESENT ? (double)(int64_t)row.value.raw : NAN;
}

static struct short_text link_text(double speed, double width)
{
    return isnan(speed) ? format_short("unknown")
                        : format_short("%g GT/s x%g", speed / 1000, width);
}

static void check_pcie_link(struct health *health, const struct readings *pcie)
{
    double speed = level_of(pcie, "link_speed_mts", NULL);
    double width = level_of(pcie, "link_width", NULL);
    double card[] = {level_of(pcie, "card_speed_mts", NULL), level_of(pcie, "card_width", NULL)};
    double slot[] = {level_of(pcie, "slot_speed_mts", NULL), level_of(pcie, "slot_width", NULL)};
    if (isnan(speed))
        return;
    const struct short_text now = link_text(speed, width);
    struct health_check *check =
        health_add(health, "PCIe link", "%s (card %s, slot %s)", now.text,
                   link_text(card[0], card[1]).text, link_text(slot[0], slot[1]).text);
    check->is_judged = !isnan(card[0]) && !isnan(slot[0]);
    /* A card that has no carrier may slow its link to save power. */
    bool is_slow = speed < card[0] && speed < slot[0] && pcie->device->device->carrier;
    if (is_slow || (width < card[1] && width < slot[1]))
        warn(check, PCIE_DEGRADED, row_of(pcie, is_slow ? "link_speed_mts" : "link_width", NULL),
             format_short("%s of %s", now.text,
                          link_text(fmin(card[0], slot[0]), fmin(card[1], slot[1])).text));

    const struct device_details *details = pcie->device->details;
    double bandwidth = level_of(pcie, "bandwidth_mbit", NULL);
    if (!details->speed_mbit || details->speed_nominal || isnan(bandwidth))
        return;
    const struct short_text room =
        format_short("%s for a port of %s", format_si(bandwidth * 1e6, "b/s").text,
                     format_si(details->speed_mbit * 1e6, "b/s").text);
    check = health_add(health, "PCIe bandwidth", "%s", room.text);
    check->is_judged = true;
    if (bandwidth < details->speed_mbit)
        warn(check, PCIE_TOO_SLOW, row_of(pcie, "bandwidth_mbit", NULL), room);
}

static void check_pcie_errors(struct health *health, const struct readings *pcie, const char *end)
{
    struct row mended = row_of(pcie, "aer_correctable", end);
    struct row failed = row_of(pcie, "aer_nonfatal", end);
    struct row fatal = row_of(pcie, "aer_fatal", end);
    if (!(mended.value.flags & failed.value.flags & fatal.value.flags & STAT_COUNTED))
        return;
    struct health_check *check =
        health_add(health, format_short("PCIe errors, %s", end).text,
                   "%" PRIu64 " corrected, %" PRIu64 " non-fatal, %" PRIu64
                   " fatal (since boot: %" PRIu64 ", %" PRIu64 ", %" PRIu64 ")",
                   mended.value.count, failed.value.count, fatal.value.count, mended.value.raw,
                   failed.value.raw, fatal.value.raw);
    check->is_judged = true;
    uint64_t uncorrected = failed.value.count + fatal.value.count;
    if (uncorrected)
        warn(check, PCIE_FAILED, fatal.value.count ? fatal : failed,
             format_short("%" PRIu64 " at the %s", uncorrected, end));
    else if (mended.value.count)
        warn(check, PCIE_CORRECTED, mended,
             format_short("%" PRIu64 " at the %s", mended.value.count, end));
}

/* A card with more queues than its node has CPUs must use other nodes too. */
static void check_node(struct health *health, const struct readings *pcie)
{
    double node = level_of(pcie, "numa_node", NULL);
    double all = level_of(pcie, "irqs", NULL);
    double remote = level_of(pcie, "remote_irqs", NULL);
    if (isnan(remote))
        return;
    struct health_check *check = health_add(
        health, "NUMA", "node %g; %g of %g interrupts go to other nodes", node, remote, all);
    check->is_judged = true;
    if (remote > all / 2 && all - remote < level_of(pcie, "local_cpus", NULL))
        warn(check, WRONG_NODE, row_of(pcie, "remote_irqs", NULL),
             format_short("%g of %g are not on node %g", remote, all, node));
}

static void check_pcie(struct health *health, const struct readings *pcie)
{
    check_pcie_link(health, pcie);
    check_pcie_errors(health, pcie, "card");
    check_pcie_errors(health, pcie, "slot");
    check_node(health, pcie);
}

static void check_reporters(struct health *health, const struct readings *devlink)
{
    for (size_t i = 0; i < track_stat_count(devlink->track); i++) {
        struct row errors = row_at(devlink->from, devlink->device, devlink->track, i);
        const char *name = errors.decl->instance;
        if (!name || strcmp(errors.decl->name, "health_errors") != 0 ||
            !(errors.value.flags & STAT_PRESENT))
            continue;
        struct row state = row_of(devlink, "health_failed", name);
        bool has_failed = (state.value.flags & STAT_PRESENT) && state.value.raw;
        uint64_t count = errors.value.count;
        struct health_check *check = health_add(
            health, format_short("reporter %s", name).text,
            "%s; %" PRIu64 " fault%s (since the driver loaded: %" PRIu64 ")",
            has_failed ? "in error" : "healthy", count, count == 1 ? "" : "s", errors.value.raw);
        check->is_judged = true;
        if (count || has_failed)
            warn(check, REPORTED_FAULT, count ? errors : state,
                 has_failed ? format_short("%s is in error", name)
                            : format_short("%" PRIu64 " in %s", count, name));
    }
}

static const struct monitor_kind {
    const char *name, *label, *unit;
    double scale; /* 0 for dBm */
} monitor_kinds[] = {
    {"temperature_mdegc", "temperature", "C", 1e-3},
    {"supply_uv", "supply", "V", 1e-6},
    {"rx_power_nw", "rx", "dBm", 0},
    {"tx_power_nw", "tx", "dBm", 0},
    {"bias_ua", "bias", "mA", 1e-3},
};

enum { FIRST_OF_LANES = 2, MAX_LANES = 8 };

static struct short_text monitor_text(const struct monitor_kind *kind, double value)
{
    if (kind->scale == 0 && value <= 0)
        return format_short("dark");
    return format_short("%.2f %s", kind->scale != 0 ? value * kind->scale : 10 * log10(value / 1e6),
                        kind->unit);
}

/* Appends the reading, and the worst threshold that it is beyond. */
static void check_monitor(struct health_check *check, struct buffer *text,
                          const struct readings *optics, const struct monitor_kind *kind,
                          const char *lane)
{
    static const struct {
        const char *suffix, *words;
        int sign;
    } limits[] = {{"high_alarm", "above alarm", 1},
                  {"low_alarm", "below alarm", -1},
                  {"high_warning", "above warning", 1},
                  {"low_warning", "below warning", -1}};
    double value = level_of(optics, kind->name, lane);
    if (isnan(value))
        return;
    const struct short_text shown = monitor_text(kind, value);
    buffer_printf(text, "%s%s %s", text->length ? ", " : "", kind->label, shown.text);
    /* A port that is switched off has its lasers off. */
    for (size_t i = 0; i < COUNT_OF(limits) && (!lane || optics->device->device->up); i++) {
        double limit =
            level_of(optics, format_short("%s_%s", kind->name, limits[i].suffix).text, NULL);
        check->is_judged |= !isnan(limit);
        if (!((value - limit) * limits[i].sign > 0))
            continue;
        buffer_printf(text, " (%s at %s)", limits[i].words, monitor_text(kind, limit).text);
        if (!check->warning)
            warn(check, MODULE_LIMIT, row_of(optics, kind->name, lane),
                 format_short("%s%s%s %s, %s", kind->label, lane ? " lane " : "", lane ? lane : "",
                              shown.text, limits[i].words));
        return;
    }
}

static void check_module(struct health *health, const struct readings *optics)
{
    struct buffer text = {0};
    for (unsigned lane = 0; lane <= MAX_LANES; lane++) {
        const struct short_text number = format_short("%u", lane);
        struct health_check check = {.part = lane ? format_short("lane %u", lane)
                                                  : format_short("module")};
        buffer_clear(&text);
        for (size_t i = lane ? FIRST_OF_LANES : 0;
             i < (lane ? COUNT_OF(monitor_kinds) : FIRST_OF_LANES); i++)
            check_monitor(&check, &text, optics, &monitor_kinds[i], lane ? number.text : NULL);
        text_copy(check.text, sizeof check.text, buffer_text(&text));
        if (text.length)
            *APPEND(health->list, health->count, health->capacity) = check;
    }
    buffer_free(&text);
}

void health_check_parts(struct health *health, const struct baseline_view *from,
                        const struct device_state *device)
{
    static const struct {
        const char *source;
        void (*check)(struct health *health, const struct readings *readings);
    } parts[] = {{"pcie", check_pcie}, {"devlink", check_reporters}, {"optics", check_module}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const struct readings readings = {from, device,
                                          device_state_track(device, parts[i].source)};
        if (readings.track && readings.track->block->state != STATE_UNSUPPORTED)
            parts[i].check(health, &readings);
    }
}
