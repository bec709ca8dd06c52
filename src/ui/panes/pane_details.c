/* All about one stat. */
#include "analysis/loss/rules/match.h"
#include "ui/panes/chart.h"
#include "ui/panes/pane.h"

enum { FIGURE_WIDTH = 38 };

static void describe(struct buffer *text, const struct row *row)
{
    const struct stat_decl *decl = row->decl;
    const struct source_block *block = row->track->block;
    const char *device = device_state_place(row->device_state);
    buffer_printf(text, "A %s from %s, for %s%s", stat_kind_name(decl->kind), block->source,
                  device ? "" : "the whole ", device ? device : source_scope_name(block->scope));
    if (decl->unit != STAT_UNIT_COUNT)
        buffer_printf(text, ", in %s", stat_unit_name(decl->unit));
    if (decl->width < 64)
        buffer_printf(text, ", %u bits wide", decl->width);
    buffer_puts(text, ".");
    if (row->value.step_ms)
        buffer_printf(text, " It moves only every %s, so rates are means over that time.",
                      format_duration(row->value.step_ms * MILLISECOND).text);
    if (row->value.flags & STAT_AMBIGUOUS)
        buffer_puts(text, " Its steps are ambiguous: they may be slow refreshes or short bursts.");
    if (row_is_lower_bound(row))
        buffer_puts(text, " It was reset or out of view for a time, so more may have happened.");
}

static void draw_figures(const struct view *view, struct area *area, const struct row *row)
{
    struct units exact = view->units;
    exact.exact = true;
    struct area lines = area_take_top(area, 2);
    int width = lines.width / 2 < FIGURE_WIDTH ? lines.width / 2 : FIGURE_WIDTH;
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        struct pen pen = area_line(lines, (int)i % 2);
        pen_take(&pen, (int)i / 2 * width);
        pen = pen_take(&pen, width);
        pen_printf(&pen, ROLE_DIM, "%-6s", row_measure_names[i]);
        if (!pen_put_whole(&pen, ROLE_STRONG, figure_of_row(&exact, row, (enum row_measure)i).text))
            pen_put_whole(&pen, ROLE_STRONG,
                          figure_of_row(&view->units, row, (enum row_measure)i).text);
    }
}

static void draw_charts(const struct view *view, struct area area, const struct row *row)
{
    if (area.height < 5)
        return;
    if (stat_accumulates(row->decl->kind)) {
        struct area history = area_take_left(&area, area.width / 2);
        chart_rate_histogram(view, draw_box(area, ROLE_STRONG, "Rates since baseline").inside, row);
        area = history;
    }
    chart_history(view, draw_box(area, ROLE_STRONG, "History").inside, row);
}

static void draw(struct view *view, struct area area)
{
    struct row row = row_with_key(&view->from, view->details_key);
    if (!row.decl) {
        draw_message(draw_box(area, ROLE_ACCENT, "Details").inside, ROLE_DIM,
                     "There is no one stat for this row now. Esc goes back.");
        return;
    }
    struct buffer title = {0};
    struct buffer meaning = {0};
    struct buffer facts = {0};
    row_append_label(&title, &row);
    row_append_meaning(&meaning, &row);
    describe(&facts, &row);
    const struct cause *cause = &loss_causes[loss_cause_of(&view->from, &row)];
    if (cause->title)
        buffer_printf(&facts, " In Loss it goes towards \"%s\".", cause->title);
    struct area measure = area;
    measure.width -= 4;
    int height =
        4 + paragraph_height(measure, meaning.data) + paragraph_height(measure, facts.data);
    struct area inside = draw_box(area_take_top(&area, height), ROLE_ACCENT, title.data).inside;
    draw_figures(view, &inside, &row);
    draw_paragraph(&inside, ROLE_PLAIN, meaning.data);
    draw_paragraph(&inside, ROLE_DIM, facts.data);
    draw_charts(view, area, &row);
    buffer_free(&title);
    buffer_free(&meaning);
    buffer_free(&facts);
}

const struct pane details_pane = {
    .title = "Details",
    .footer = {ACTION_BACK, ACTION_RESET, ACTION_UNITS, ACTION_PAUSE},
    .draw = draw,
};
