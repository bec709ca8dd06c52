/* Where the device's packets were lost, why, and what to try. */
#include "analysis/loss/verdict.h"
#include "base/hash.h"
#include "ui/panes/loss_path.h"
#include "ui/panes/pane.h"
#include "util/alloc.h"

enum { LOST, RATE, STAGE, OWNER, WHAT, INTENT };

/* The worst comes first, whatever its figures. */
static const struct column columns[] = {
    [LOST] = {"LOST", COLUMN_FIGURE, 7, 0, true},  [RATE] = {"NOW", COLUMN_FIGURE, 8, 2, true},
    [STAGE] = {"STAGE", COLUMN_TEXT, 10, 0, true}, [OWNER] = {"OF", COLUMN_NAME, 5, 0, true},
    [WHAT] = {"CAUSE", COLUMN_NAME, 12, 0, true},  [INTENT] = {"", COLUMN_TEXT, 8, 1, true},
};

enum { ROOM_FOR_RATES = 16, FEWEST_ROWS = 2, EXPLANATION_LINES = 6, LABEL_WIDTH = 5 };

struct loss_listing {
    const struct view *view;
    struct findings findings;
    bool misses_source;
};

static uint64_t key_of(void *context, size_t row)
{
    const struct finding *finding = &((struct loss_listing *)context)->findings.list[row];
    return hash_number(finding->cause, finding->device_state->device.id) | 1;
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    static const char *const intents[] = {"harmful", "may be intended", "intended", "warning"};
    const struct loss_listing *listing = context;
    const struct units *units = &listing->view->units;
    const struct finding *finding = &listing->findings.list[row];
    const struct cause *cause = cause_of(finding);
    bool is_loss = cause->intent != ONLY_A_WARNING;
    if (column == LOST && is_loss)
        buffer_puts(out, figure_delta(units, &finding->amount, STAT_UNIT_PACKETS).text);
    else if (column == RATE && is_loss)
        buffer_puts(out, figure_rate(units, finding->amount.rate, STAT_UNIT_PACKETS).text);
    else if (column == STAGE)
        buffer_printf(out, "%-2s %s", cause->dir ? stat_dir_name(cause->dir) : "",
                      loss_stage_name(cause->stage));
    else if (column == OWNER)
        buffer_puts(out, finding->scope == SCOPE_NAMESPACE ? "netns" : finding_owner(finding));
    else if (column >= WHAT)
        buffer_puts(out, column == WHAT ? cause->title : intents[cause->intent]);
    return column == OWNER ? ROLE_PLAIN : role_of_finding(finding);
}

/* It leaves `later` lines for the parts after it, and frees the text. */
static void draw_part(struct area *area, const char *label, enum role role, struct buffer *text,
                      int later)
{
    struct area lines = *area;
    lines.height -= lines.height > later ? later : 0;
    struct pen pen = area_line(area_take_left(&lines, LABEL_WIDTH), 0);
    pen_put(&pen, ROLE_DIM, label);
    area_take_top(area, paragraph_height(lines, buffer_text(text)));
    draw_paragraph(&lines, role, buffer_text(text));
    buffer_free(text);
}

static void draw_explanation(const struct view *view, struct area area,
                             const struct finding *finding)
{
    struct buffer text = {0};
    finding_append_why(&text, finding);
    draw_part(&area, "why", ROLE_PLAIN, &text, 3);
    finding_append_advice(&text, &view->from, finding);
    draw_part(&area, "try", ROLE_STRONG, &text, 1);
    finding_append_evidence(&text, &view->from, finding);
    draw_part(&area, "seen", ROLE_DIM, &text, 0);
}

static void draw_rule(struct area *area)
{
    struct pen rule = area_take_line(area);
    pen_fill(&rule, ROLE_FRAME, area->theme->glyphs->horizontal);
}

static const char *why_empty(const struct view *view, bool misses_source)
{
    if (view_awaits_reading(view))
        return AWAITING_READING;
    return !misses_source ? "No loss counted since the baseline."
                          : "No loss counted, but not every source is being read.";
}

static void draw_findings(struct view *view, struct loss_listing *listing, struct area area)
{
    struct table *table = &view->tables[PANE_LOSS];
    size_t count = listing->findings.count;
    int room = area.height - EXPLANATION_LINES > FEWEST_ROWS ? area.height - EXPLANATION_LINES
                                                             : FEWEST_ROWS;
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .row_count = count,
        .context = listing,
        .key = key_of,
        .text = text_of,
    };
    if (count == 0) {
        table->row_count = 0;
        draw_message(area, ROLE_DIM, why_empty(view, listing->misses_source));
        return;
    }
    table_draw(table, &model, area_take_top(&area, 1 + (count < (size_t)room ? (int)count : room)));
    area_take_top(&area, area.height > 6);
    draw_explanation(view, area, &listing->findings.list[table->cursor]);
}

static void draw(struct view *view, struct area area)
{
    struct verdict verdict = verdict_cached(view->losses, &view->from, NULL);
    size_t of_all = verdict.findings.count;
    verdict_free(&verdict);
    verdict = verdict_cached(view->losses, &view->from, view->device);
    struct loss_listing listing = {view, verdict.findings, verdict.misses_source};
    struct box box = draw_box(area, ROLE_ACCENT,
                              view->loss_in_full ? "Findings" : "Packets lost since the baseline");
    if (listing.findings.count)
        box_caption(&box.top, ROLE_DIM,
                    format_short("%zu finding%s", listing.findings.count,
                                 listing.findings.count == 1 ? "" : "s")
                        .text);
    if (of_all > listing.findings.count)
        box_caption(&box.top, ROLE_WARN,
                    format_short("%zu on other devices: 7", of_all - listing.findings.count).text);
    pane_source_notes(view, &box.inside, monitor_device_state(view->from.monitor, NO_DEVICE));
    pane_source_notes(view, &box.inside, view->device);
    if (!view->loss_in_full) {
        bool is_brief = box.inside.height < ROOM_FOR_RATES;
        box_caption(&box.bottom, ROLE_DIM, "- has no counter   * and intended drops");
        loss_path_draw(view, &box.inside, &listing.findings, STAT_RX, is_brief);
        area_take_top(&box.inside, box.inside.height > 24);
        loss_path_draw(view, &box.inside, &listing.findings, STAT_TX, is_brief);
        draw_rule(&box.inside);
    }
    draw_findings(view, &listing, box.inside);
    verdict_free(&verdict);
}

const struct pane loss_pane = {
    .title = "Loss",
    .number = 5,
    .needs_device = true,
    .has_table = true,
    .footer = {ACTION_RESET, ACTION_OPEN, ACTION_MARK, ACTION_SNAPSHOT, ACTION_EXACT, ACTION_PAUSE,
               ACTION_NEXT_PANE},
    .draw = draw,
};
