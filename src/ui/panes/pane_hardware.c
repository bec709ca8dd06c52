/* The health of one device's hardware, and of the RDMA ports and VFs that belong to it. */
#include <string.h>

#include "analysis/hardware/wire.h"
#include "analysis/loss/verdict.h"
#include "analysis/traffic.h"
#include "ui/panes/pane.h"
#include "util/alloc.h"

enum { STATE_WIDTH = 5, PART_WIDTH = 20 };

static const char *const sources[] = {"pcie", "devlink", "optics", "linkdown", "rdma", "vf", "xsk"};

static bool is_part(const struct device_state *part, const struct device_state *device)
{
    return (part == device || part->device->parent_id == device->device->id) && !part->removed &&
           (device_state_track(part, "rdma") || device_state_track(part, "vf"));
}

static void add_traffic(struct health *health, const struct view *view,
                        const struct device_state *part)
{
    struct short_text rates[STAT_TX + 1];
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
        struct traffic traffic = traffic_of(&view->from, part, dir);
        bool has_bytes = traffic.bytes.value.flags & STAT_COUNTED;
        rates[dir] = figure_of_row(&view->units, has_bytes ? &traffic.bytes : &traffic.packets,
                                   MEASURE_RATE);
    }
    bool is_down = part->device->up && !part->device->carrier;
    health_add(health, part->device->name, "%s%s; rx %s, tx %s", part->device->kind,
               is_down ? ", down" : "", rates[STAT_RX].text, rates[STAT_TX].text)
        ->warning = is_down ? LINK_FLAPS : NO_LOSS;
}

/* Those that the checks of the link itself do not already show. */
static bool is_shown(const struct finding *finding, const struct device_state *device)
{
    static const enum loss_cause of_link[] = {BAD_CRC,  FEC_FAILED,    LINK_FLAPS, NIC_FAULT,
                                              XSK_FULL, XSK_NO_BUFFER, XSK_INVALID};
    bool is_listed = is_part(finding->device_state, device);
    for (size_t i = 0; finding->device_state == device && i < COUNT_OF(of_link); i++)
        is_listed |= finding->cause == of_link[i];
    return is_listed;
}

static void add_findings(struct health *health, const struct view *view,
                         const struct findings *findings, const struct device_state *owner)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (finding->device_state == owner && is_shown(finding, view->device))
            health_add(health, owner->device->name, "%s: %s", cause_of(finding)->title,
                       figure_delta(&view->units, &finding->amount, STAT_UNIT_COUNT).text)
                ->warning = finding->cause;
    }
}

static struct health health_of(const struct view *view)
{
    const struct device_state *device = view->device;
    const struct monitor *monitor = view->from.monitor;
    struct health health = {0};
    const char *reason = device_state_property(device, "last down");
    const char *module = device_state_property(device, "module");
    bool is_down = device->device->up && !device->device->carrier;
    if (reason)
        health_add(&health, is_down ? "no carrier" : "last down", "%s", reason)->warning =
            is_down ? LINK_FLAPS : NO_LOSS;
    if (module)
        health_add(&health, "transceiver", "%s", module);
    health_check_parts(&health, &view->from, device);
    health_check_wire(&health, &view->from, device);
    struct verdict verdict = verdict_cached(view->losses, &view->from, device);
    for (size_t i = 0; i < monitor->device_state_count; i++) {
        const struct device_state *other = &monitor->device_states[i];
        if (is_part(other, device))
            add_traffic(&health, view, other);
        if (other == device || is_part(other, device))
            add_findings(&health, view, &verdict.findings, other);
    }
    verdict_free(&verdict);
    return health;
}

/* Only what was judged is called ok: a figure that has no limit to meet gets no word. */
static void draw_check(struct area *area, const struct health_check *check)
{
    bool is_loss = check->warning && loss_causes[check->warning].intent != ONLY_A_WARNING;
    enum role role = is_loss ? ROLE_BAD : check->warning ? ROLE_WARN : ROLE_PLAIN;
    struct pen line = area_line(*area, 0);
    struct pen state = pen_take(&line, STATE_WIDTH);
    struct pen part = pen_take(&line, PART_WIDTH - 1);
    pen_put(&state, check->warning ? role : ROLE_GOOD,
            is_loss            ? "LOSS"
            : check->warning   ? "WARN"
            : check->is_judged ? "ok"
                               : "");
    pen_put_name(&part, ROLE_STRONG, check->part.text);
    struct area text = *area;
    area_take_left(&text, STATE_WIDTH + PART_WIDTH);
    int height = paragraph_height(text, check->text);
    draw_paragraph(&text, role, check->text);
    area_take_top(area, height > 1 ? height : 1);
}

static void draw_notes(struct area *area, const struct device_state *device)
{
    const struct source_track *optics = device_state_track(device, "optics");
    struct buffer note = {0};
    if (device->device->origin == ORIGIN_KERNEL && !device->device->kind[0] && !optics)
        buffer_puts(&note, "The transceiver is read only with --optics. ");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct source_track *track = device_state_track(device, sources[i]);
        if (track && track->block->remarks->message[0] && !block_is_failing(track->block))
            buffer_printf(&note, "%s: %s. ", sources[i], track->block->remarks->message);
    }
    if (note.length) {
        struct area lines = area_take_bottom(area, paragraph_height(*area, note.data));
        draw_paragraph(&lines, ROLE_DIM, note.data);
    }
    buffer_free(&note);
}

static void draw(struct view *view, struct area area)
{
    pane_source_notes(view, &area, view->device);
    struct box box = draw_box(area, ROLE_STRONG, "Hardware");
    draw_notes(&box.inside, view->device);
    struct health health = health_of(view);
    if (health.count == 0)
        draw_message(box.inside, ROLE_DIM, "Nothing is known of this device's hardware.");
    /* Trouble comes first, so that a small window hides none. */
    size_t hidden = 0;
    for (int is_trouble = 1; is_trouble >= 0; is_trouble--) {
        for (size_t i = 0; i < health.count; i++) {
            if ((health.list[i].warning != NO_LOSS) != is_trouble)
                continue;
            hidden += box.inside.height <= 0;
            draw_check(&box.inside, &health.list[i]);
        }
    }
    box_caption(&box.top, ROLE_DIM, "counts are since the baseline");
    if (hidden)
        box_caption(&box.bottom, ROLE_WARN,
                    format_short("%zu more in a taller window", hidden).text);
    health_free(&health);
}

static bool applies(const struct view *view)
{
    const struct monitor *monitor = view->from.monitor;
    if (!view->device)
        return false;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct source_track *track = device_state_track(view->device, sources[i]);
        if (track && track->block->state != STATE_UNSUPPORTED)
            return true;
    }
    for (size_t i = 0; i < monitor->device_state_count; i++)
        if (is_part(&monitor->device_states[i], view->device))
            return true;
    return false;
}

const struct pane hardware_pane = {
    .title = "Hardware",
    .number = 11,
    .letter = 'H',
    .needs_device = true,
    .footer = {ACTION_RESET, ACTION_MARK, ACTION_UNITS, ACTION_PAUSE, ACTION_NEXT_PANE},
    .applies = applies,
    .draw = draw,
};
