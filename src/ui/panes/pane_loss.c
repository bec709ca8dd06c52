/* Where the device's packets were lost, why, and what to try. */
#include "output/verdict/wording.h"
#include "ui/panes/loss_episodes.h"
#include "ui/panes/loss_path.h"
#include "ui/panes/loss_rows.h"
#include "ui/panes/pane.h"

enum { ROOM_FOR_RATES = 21 };

static void draw_rule(struct area *area)
{
    struct pen rule = area_take_line(area);
    pen_fill(&rule, ROLE_FRAME, area->theme->glyphs->horizontal);
}

static void draw_headline(const struct view *view, struct pen line, const struct verdict *verdict)
{
    struct buffer text = {0};
    verdict_append_summary(&text, verdict);
    if (verdict->state != VERDICT_CLEAN)
        pen_put(&line, verdict->state == VERDICT_UNSURE ? ROLE_WARN : ROLE_BAD, text.data);
    else if (view_awaits_reading(view))
        pen_put(&line, ROLE_DIM, AWAITING_READING);
    else if (verdict->misses_source)
        pen_put(&line, ROLE_WARN, "No loss counted, but not every source is being read.");
    else
        pen_put(&line, ROLE_PLAIN, "No loss counted since the baseline.");
    buffer_free(&text);
}

static void draw(struct view *view, struct area area)
{
    if (view->shows_episodes) {
        loss_episodes_draw(view, area);
        return;
    }
    struct verdict verdict = verdict_cached(view->losses, &view->from, NULL);
    size_t of_all = verdict.findings.count + verdict.gaps.count;
    verdict_free(&verdict);
    verdict = verdict_cached(view->losses, &view->from, view->device);
    size_t findings = verdict.findings.count;
    size_t own = findings + verdict.gaps.count;
    struct box box = draw_box(area, ROLE_ACCENT,
                              view->loss_in_full ? "Findings" : "Packets lost since the baseline");
    if (findings)
        box_caption(&box.top, ROLE_DIM,
                    format_short("%zu finding%s", findings, findings == 1 ? "" : "s").text);
    if (of_all > own)
        box_caption(&box.top, ROLE_WARN, format_short("%zu more in Devices", of_all - own).text);
    pane_source_notes(view, &box.inside, view_namespace(view));
    loss_episodes_draw_brief(view, &box);
    pane_source_notes(view, &box.inside, view->device);
    draw_headline(view, area_take_line(&box.inside), &verdict);
    if (!view->loss_in_full) {
        bool is_brief = box.inside.height < ROOM_FOR_RATES;
        box_caption(&box.bottom, ROLE_DIM, "- no counter   * also intended drops");
        loss_path_draw(view, &box.inside, &verdict.findings, STAT_RX, is_brief);
        area_take_top(&box.inside, box.inside.height > 24);
        loss_path_draw(view, &box.inside, &verdict.findings, STAT_TX, is_brief);
        draw_rule(&box.inside);
    }
    loss_rows_draw(view, &verdict, box.inside);
    verdict_free(&verdict);
}

static const struct device_state *worst_device(const struct monitor *monitor,
                                               const struct verdict *verdict)
{
    const struct findings *findings = &verdict->findings;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (cause_of(finding)->intent < INTENDED && finding->scope == SCOPE_DEVICE &&
            !finding->is_of_forgotten)
            return finding->device_state;
        if (cause_of(finding)->intent < INTENDED && monitor->has_namespaces &&
            !finding->is_of_forgotten)
            return monitor_main_link(monitor, finding->device_state->device->netns_id);
    }
    for (size_t i = 0; i < verdict->gaps.count; i++)
        if (verdict->gaps.list[i].device)
            return verdict->gaps.list[i].device;
    for (size_t i = 0; verdict->state == VERDICT_CLEAN && i < findings->count; i++)
        if (findings->list[i].scope == SCOPE_DEVICE && !findings->list[i].is_of_forgotten)
            return findings->list[i].device_state;
    return NULL;
}

void loss_lead_to_worst(struct view *view)
{
    view->tables[PANE_LOSS].follows_cursor = false;
    if (view->tables[PANE_DEVICES].follows_cursor)
        return;
    struct verdict verdict = verdict_cached(view->losses, &view->from, NULL);
    const struct device_state *worst = worst_device(view->from.monitor, &verdict);
    if (worst)
        view_select_device(view, worst->device->id);
    verdict_free(&verdict);
}

const struct pane loss_pane = {
    .title = "Loss",
    .number = 5,
    .needs_device = true,
    .has_table = true,
    .footer = {ACTION_RESET, ACTION_OPEN, ACTION_REASONS, ACTION_MARK, ACTION_SNAPSHOT,
               ACTION_EXACT, ACTION_PAUSE, ACTION_NEXT_PANE},
    .draw = draw,
};
