#include "ui/panes/loss_path.h"

#include <math.h>

#include "analysis/loss/host_stats.h"
#include "analysis/loss/rules/match.h"
#include "analysis/loss/verdict.h"
#include "analysis/tcp/totals.h"
#include "output/verdict/wording.h"
#include "stats/combine.h"
#include "ui/panes/pane.h"
#include "util/alloc.h"

enum { LABEL_WIDTH = 4, WIDEST_STAGE = 18, CELLS = 9 };

/* Each ends with what could not be placed. */
static const enum loss_stage paths[][CELLS] = {
    [STAT_RX] = {STAGE_PATH, STAGE_WIRE, STAGE_NIC, STAGE_RING, STAGE_DRIVER, STAGE_BACKLOG,
                 STAGE_STACK, STAGE_SOCKET, STAGE_UNKNOWN},
    [STAT_TX] = {STAGE_SOCKET, STAGE_STACK, STAGE_QDISC, STAGE_DRIVER, STAGE_NIC, STAGE_WIRE,
                 STAGE_PATH, STAGE_UNKNOWN},
};

struct stage_total {
    struct stat_value lost;
    enum role role;
    bool has_intended, may_have_lost, of_device, of_others;
};

enum role role_of_finding(const struct finding *finding)
{
    static const enum role roles[] = {[HARMFUL] = ROLE_BAD,
                                      [PERHAPS_INTENDED] = ROLE_WARN,
                                      [INTENDED] = ROLE_DIM,
                                      [ONLY_A_WARNING] = ROLE_WARN};
    return finding->cause == PATH_LOSS ? ROLE_BAD : roles[cause_of(finding)->intent];
}

bool is_host_warning(const struct finding *finding)
{
    return cause_of(finding)->intent == ONLY_A_WARNING && finding->scope == SCOPE_HOST;
}

/* Intended drops are no loss, and are only pointed to. */
static struct stage_total total_at(const struct findings *findings, enum stat_dir dir,
                                   enum loss_stage stage)
{
    struct stage_total total = {.lost = stat_absent(), .role = ROLE_GOOD};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        const struct cause *cause = cause_of(finding);
        if (cause->dir != dir || cause->stage != stage)
            continue;
        total.may_have_lost |= stage == STAGE_PATH && finding->cause != SLOW_PEER;
        if (cause->intent == ONLY_A_WARNING && finding->cause != PATH_LOSS)
            continue;
        total.has_intended |= cause->intent == INTENDED;
        if (cause->intent == INTENDED)
            continue;
        if (total.role == ROLE_GOOD)
            total.role = role_of_finding(finding);
        total.lost = stat_add_counts(total.lost, finding->amount);
        *(finding->scope == SCOPE_DEVICE ? &total.of_device : &total.of_others) = true;
    }
    return total;
}

static const char *scope_of(enum loss_stage stage, const struct stage_total *total)
{
    if (stage == STAGE_BACKLOG)
        return "host";
    if (stage == STAGE_STACK || stage == STAGE_SOCKET)
        return "netns";
    if (stage == STAGE_PATH)
        return "TCP";
    if (!total->of_others)
        return "";
    return total->of_device ? "+netns" : "netns";
}

static unsigned stages_seen(const struct view *view, enum stat_dir dir)
{
    const struct device_state *host = view_namespace(view);
    const struct baseline_view inside = view_inside(&view->from, view->device);
    struct loss_matches learnt = {0};
    unsigned seen = loss_stages_seen(&learnt, &view->from, view->device, dir);
    /* Every link lists these counters, but where there is no hardware they never move. */
    if (view->device->device->origin == ORIGIN_KERNEL &&
        device_counts_in_software(view->device->device))
        seen &= ~(1U << STAGE_WIRE | 1U << STAGE_NIC | 1U << STAGE_RING);
    if (host && view->device->device->origin == ORIGIN_KERNEL)
        seen |= loss_stages_seen(&learnt, &view->from, host, dir);
    loss_matches_free(&learnt);
    if (inside.netns_id && dir == STAT_RX && host_row(&inside, "time_squeeze").decl)
        seen |= 1U << STAGE_BACKLOG;
    /* Only a sender can count what the path loses, and only while TCP sends. */
    if (dir == STAT_TX && view->device->device->origin == ORIGIN_KERNEL &&
        tcp_count(&inside, "TcpOutSegs"))
        seen |= 1U << STAGE_PATH;
    return seen;
}

static void draw_stage(const struct view *view, struct area cell, enum loss_stage stage,
                       struct stage_total total, bool is_seen, bool is_brief)
{
    const struct units *units = &view->units;
    bool has_lost = total.lost.count > 0;
    if (!has_lost && is_seen)
        total.lost =
            (struct stat_value){.rate = view_has_rates(view) ? 0 : NAN, .flags = STAT_COUNTED};
    enum role role = has_lost || is_seen ? total.role : ROLE_DIM;
    cell.width -= stage != STAGE_UNKNOWN;
    struct pen name = area_take_line(&cell);
    pen_put(&name, has_lost ? role : ROLE_STRONG,
            stage == STAGE_NIC ? "NIC" : loss_stage_name(stage));

    struct pen count = area_take_line(&cell);
    struct units rounded = *units;
    rounded.exact = false;
    if (total.may_have_lost && !has_lost)
        pen_put(&count, ROLE_WARN, "?");
    else if (!pen_put_whole(&count, role, figure_delta(units, &total.lost, STAT_UNIT_PACKETS).text))
        pen_put_whole(&count, role, figure_delta(&rounded, &total.lost, STAT_UNIT_PACKETS).text);
    pen_put_whole(&count, ROLE_DIM, total.has_intended ? " *" : "");
    if (!is_brief) {
        struct pen rate = area_take_line(&cell);
        pen_put_whole(&rate, total.lost.rate > 0 ? role : ROLE_DIM,
                      isnan(total.lost.rate)
                          ? "-"
                          : format_short("%s/s", format_si(total.lost.rate, NULL).text).text);
    }
    struct pen scope = area_take_line(&cell);
    pen_put_whole(&scope, ROLE_DIM,
                  is_seen || has_lost || total.may_have_lost ? scope_of(stage, &total) : "");
}

void loss_path_draw(const struct view *view, struct area *area, const struct findings *findings,
                    enum stat_dir dir, bool is_brief)
{
    struct area lines = area_take_top(area, is_brief ? 3 : 4);
    struct area labels = area_take_left(&lines, LABEL_WIDTH);
    struct pen label = area_take_line(&labels);
    pen_put(&label, role_of_dir(dir), dir == STAT_RX ? "RX" : "TX");
    label = area_line(labels, 1);
    pen_put(&label, ROLE_DIM, is_brief ? "" : "now");

    unsigned seen = stages_seen(view, dir);
    int width = lines.width / CELLS < WIDEST_STAGE ? lines.width / CELLS : WIDEST_STAGE;
    for (const enum loss_stage *stage = paths[dir];; stage++) {
        struct area cell = area_take_left(&lines, width);
        if (*stage != STAGE_UNKNOWN && stage[1] != STAGE_UNKNOWN) {
            struct pen arrow = area_line(cell, 0);
            pen_take(&arrow, text_columns(arrow.theme, loss_stage_name(*stage)) + (width > 9));
            arrow.end -= width > 9;
            pen_put_right(&arrow, role_of_dir(dir), arrow.theme->glyphs->arrow);
            pen_fill(&arrow, role_of_dir(dir), arrow.theme->glyphs->horizontal);
        }
        draw_stage(view, cell, *stage, total_at(findings, dir, *stage), seen >> *stage & 1,
                   is_brief);
        if (*stage == STAGE_UNKNOWN)
            break;
    }
}

static void put_finding(const struct view *view, struct pen *line, const struct finding *finding)
{
    static const char *const scopes[] = {"", " (whole namespace)", " (whole host)"};
    const struct cause *cause = cause_of(finding);
    enum role role = role_of_finding(finding);
    if (cause->intent == ONLY_A_WARNING) {
        pen_printf(line, role, "No loss counted, but: %s%s", cause->title, scopes[finding->scope]);
        return;
    }
    struct short_text count = figure_delta(&view->units, &finding->amount, STAT_UNIT_PACKETS);
    if (cause->stage == STAGE_UNKNOWN)
        pen_printf(line, role, "%s %s: %s", count.text, stat_dir_name(cause->dir), cause->title);
    else
        pen_printf(line, role, "%s lost at %s %s: %s", count.text, stat_dir_name(cause->dir),
                   loss_stage_name(cause->stage), cause->title);
    pen_put(line, role, scopes[finding->scope]);
    if (isfinite(finding->share))
        pen_put_whole(line, role, format_short(", %s", share_text(finding->share).text).text);
}

/* A warning leads only where there is neither a loss nor a gap. */
static const struct finding *leading_finding(const struct verdict *verdict, bool of_one_device)
{
    for (size_t i = 0; i < verdict->findings.count; i++) {
        const struct finding *finding = &verdict->findings.list[i];
        enum loss_intent intent = cause_of(finding)->intent;
        if (verdict->state == VERDICT_PATH)
            break;
        if (intent < INTENDED || (intent == ONLY_A_WARNING && verdict->state == VERDICT_CLEAN &&
                                  !(of_one_device && is_host_warning(finding))))
            return finding;
    }
    return NULL;
}

static void put_doubt(struct pen *line, const struct verdict *verdict)
{
    struct buffer text = {0};
    if (verdict->state == VERDICT_UNSURE && verdict->gaps.count) {
        buffer_puts(&text, "Cannot tell: ");
        gap_append_line(&text, verdict->gaps.list);
    } else {
        verdict_append_summary(&text, verdict);
    }
    pen_put(line, ROLE_WARN, text.data);
    buffer_free(&text);
}

bool loss_verdict_draw(const struct view *view, struct pen line, const struct device_state *device)
{
    struct verdict verdict = verdict_cached(view->losses, &view->from, device);
    const struct finding *worst = leading_finding(&verdict, device != NULL);
    size_t count = verdict.findings.count + verdict.gaps.count;
    pen_take(&line, 1);
    if (count)
        pen_put_right(&line, ROLE_DIM,
                      count > 1 ? format_short(" +%zu more in Loss ", count - 1).text : " why: 5 ");
    if (worst && !device && device_state_place(worst->device_state))
        pen_printf(&line, ROLE_STRONG, "%s: ", finding_owner(worst));
    if (worst)
        put_finding(view, &line, worst);
    else if (verdict.state != VERDICT_CLEAN)
        put_doubt(&line, &verdict);
    else if (view_awaits_reading(view))
        pen_put(&line, ROLE_DIM, AWAITING_READING);
    else if (verdict.misses_source)
        pen_put(&line, ROLE_WARN, "No loss counted, but not every source is being read.");
    else
        pen_put(&line, ROLE_GOOD,
                verdict.intended ? "No loss counted, only intended drops." : "No loss counted.");
    bool is_clear = verdict.state == VERDICT_CLEAN && !verdict.misses_source;
    verdict_free(&verdict);
    return is_clear;
}
