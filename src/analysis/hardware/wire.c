#include "analysis/hardware/wire.h"

#include <math.h>
#include <string.h>

#include "analysis/loss/rules/match.h"
#include "util/text.h"

enum { PRIORITIES = 8, WHOLE_PORT = PRIORITIES };

/* In microseconds. mlx4 has such counters too, in a unit that is not known. */
#define DURATIONS "*x_prio%_pause_duration|*x_global_pause_duration|pfc_pri%_*x_duration_us"

struct pauses {
    struct {
        uint64_t frames;
        double share; /* of the time since the mark; 0 if it is not known */
    } of[PRIORITIES + 1];
};

static size_t priority_of(const struct stat_decl *decl)
{
    return decl->priority >= 0 && decl->priority < PRIORITIES ? (size_t)decl->priority : WHOLE_PORT;
}

/* `cause` is PAUSED_BY_PEER or PAUSING_PEER. */
static struct pauses pauses_of(const struct baseline_view *from, const struct device_state *device,
                               enum loss_cause cause)
{
    struct pauses pauses = {0};
    double seconds = monitor_elapsed(from->monitor, from->mark);
    for (const struct source_track *track = device->tracks;
         track < device->tracks + device->track_count; track++) {
        for (size_t i = 0; i < track_stat_count(track); i++) {
            const char *name = track_decl(track, i)->name;
            if (!strstr(name, "ause") && !strstr(name, "pfc") && !strstr(name, "xoff"))
                continue;
            struct row row = row_at(from, device, track, i);
            size_t at = priority_of(row.decl);
            if (!row.value.count)
                continue;
            if (text_matches(DURATIONS, name)) {
                if (seconds > 0 && strstr(name, cause == PAUSED_BY_PEER ? "rx_" : "tx_"))
                    pauses.of[at].share = fmin((double)row.value.count / 1e6 / seconds, 1);
            } else if (row.value.count > pauses.of[at].frames &&
                       loss_cause_of(from, &row) == cause) {
                pauses.of[at].frames = row.value.count;
            }
        }
    }
    return pauses;
}

static struct short_text priority_text(size_t at)
{
    return at == WHOLE_PORT ? format_short("the port") : format_short("priority %zu", at);
}

/* An estimate: the bits on the wire are taken to be the link's speed. NAN if it is not known. */
static double bit_error_rate(const struct baseline_view *from, const struct device_state *device)
{
    struct row bits = row_named(from, device, "std", "corrected_bits");
    if (!(bits.value.flags & STAT_COUNTED))
        bits = row_in_role(from, device, SOURCE_ROLE_DRIVER, "rx_corrected_bits_phy");
    double all = device->details->speed_mbit * 1e6 * monitor_elapsed(from->monitor, from->mark);
    return all > 0 && !device->details->speed_nominal ? stat_known_count(&bits.value) / all : NAN;
}

static void check_pauses(struct health *health, const struct baseline_view *from,
                         const struct device_state *device, enum loss_cause cause)
{
    const struct pauses pauses = pauses_of(from, device, cause);
    for (size_t at = 0; at <= WHOLE_PORT; at++) {
        double share = pauses.of[at].share;
        if (pauses.of[at].frames || share > 0)
            health_add(
                health, cause == PAUSED_BY_PEER ? "pauses received" : "pauses sent", "%s for %s%s",
                format_grouped(pauses.of[at].frames).text, priority_text(at).text,
                share > 0 ? format_short(", paused %.3g%% of the time", 100 * share).text : "");
    }
}

void health_check_wire(struct health *health, const struct baseline_view *from,
                       const struct device_state *device)
{
    double rate = bit_error_rate(from, device);
    if (!isnan(rate))
        health_add(health, "bit errors", "%s before FEC",
                   rate > 0 ? format_short("a rate of about %.1e", rate).text : "none");
    check_pauses(health, from, device, PAUSED_BY_PEER);
    check_pauses(health, from, device, PAUSING_PEER);
    const struct source_track *track = device_state_role_track(device, SOURCE_ROLE_DRIVER);
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        if (!text_matches("rx_prio%_marked", track_decl(track, i)->name))
            continue;
        struct row row = row_at(from, device, track, i);
        if (row.value.count)
            health_add(health, "ECN marks", "%s by this NIC for %s",
                       format_grouped(row.value.count).text,
                       priority_text(priority_of(row.decl)).text);
    }
}

struct short_text wire_remark(const struct baseline_view *from, const struct device_state *device,
                              enum loss_cause warning)
{
    const struct short_text none = {""};
    if (warning == FEC_CORRECTED) {
        double rate = bit_error_rate(from, device);
        return rate > 0 ? format_short("a bit error rate of about %.1e", rate) : none;
    }
    if (warning != PAUSED_BY_PEER && warning != PAUSING_PEER)
        return none;
    const struct pauses pauses = pauses_of(from, device, warning);
    size_t worst = 0;
    for (size_t at = 1; at <= WHOLE_PORT; at++)
        worst = pauses.of[at].share > pauses.of[worst].share ? at : worst;
    double share = pauses.of[worst].share;
    return share > 0 ? format_short("%s paused %.3g%% of the time", priority_text(worst).text,
                                    100 * share)
                     : none;
}
