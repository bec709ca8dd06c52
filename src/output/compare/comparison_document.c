#include "output/compare/comparison_document.h"

#include <math.h>
#include <string.h>

#include "output/episodes/episode_wording.h"
#include "output/verdict/wording.h"
#include "util/alloc.h"

enum { MOST_STATS = 20 };

static const char *const side_names[SIDES] = {"before", "after"};

static struct short_text count_text(const struct compared_figures *figures)
{
    if (!figures->is_known)
        return format_short("-");
    return format_short("%s%s", figures->is_lower_bound ? ">=" : "",
                        format_grouped(figures->count).text);
}

static struct short_text rate_text(double rate)
{
    return isnan(rate) ? format_short("-") : format_si(rate, NULL);
}

static struct short_text share_or_dash(double share)
{
    return isfinite(share) ? share_text(share) : format_short("-");
}

static const char *owner_of(const struct compared_row *row)
{
    return row->keys[BY_DEVICE][0] ? row->keys[BY_DEVICE] : "(system)";
}

static void write_lead(struct document *document, const struct comparison *comparison)
{
    enum change change = comparison_change(comparison);
    struct buffer text = {0};
    buffer_printf(&text, "%s:", change_name(change));
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct compared_figures *harmful = &comparison->recordings[side].harmful;
        buffer_printf(&text, "%s %s lost %s", side ? "," : "", count_text(harmful).text,
                      side_names[side]);
        if (harmful->count && isfinite(harmful->share))
            buffer_printf(&text, " (%s)", share_text(harmful->share).text);
        else if (harmful->offered == 0)
            buffer_puts(&text, " (no traffic)");
    }
    document_lead(document,
                  change == CHANGE_WORSE    ? TONE_BAD
                  : change == CHANGE_BETTER ? TONE_GOOD
                                            : TONE_WARN,
                  text.data);
    buffer_free(&text);
}

static void write_recordings(struct document *document, const struct comparison *comparison)
{
    static const struct text_column columns[] = {
        {"Run", false},    {"Length", true},  {"Verdict", false}, {"Lost", true},  {"Lost/s", true},
        {"Unclear", true}, {"On path", true}, {"Gaps", true},     {"File", false},
    };
    document_table(document, columns, COUNT_OF(columns));
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct compared_recording *recording = &comparison->recordings[side];
        document_cell(document, "%s", side_names[side]);
        document_cell(document, "%s",
                      isnan(recording->elapsed)
                          ? "-"
                          : length_text((int64_t)fmin(recording->elapsed * 1e9, 4e18)).text);
        document_cell(document, "%s", verdict_state_name(recording->state));
        document_cell(document, "%s", count_text(&recording->harmful).text);
        document_cell(document, "%s", rate_text(recording->harmful.rate).text);
        document_cell(document, "%s", format_grouped(recording->unclear).text);
        document_cell(document, "%s", format_grouped(recording->elsewhere).text);
        document_cell(document, "%s", format_grouped(recording->gaps).text);
        document_cell(document, "%s", recording->path);
    }
    document_end_table(document);
}

static void write_caveats(struct document *document, const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->pair_count; i++)
        document_paragraph(document, "Paired", "%s before is %s after.",
                           comparison->pairs[i].names[BEFORE], comparison->pairs[i].names[AFTER]);
    const struct compared_rows *devices = &comparison->rows[COMPARED_DEVICES];
    struct buffer names = {0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (size_t i = 0; i < devices->count; i++)
            if (!devices->list[i].sides[!side].is_known)
                buffer_printf(&names, "%s%s", names.length ? ", " : "",
                              devices->list[i].keys[BY_DEVICE]);
        if (names.length)
            document_paragraph(document, side ? "Only after" : "Only before",
                               "%s. --pair OLD=NEW pairs devices.", names.data);
        buffer_clear(&names);
        unwatched_append_names(&names,
                               comparison->recordings[side].unwatched &
                                   ~comparison->recordings[!side].unwatched,
                               ", ");
        if (names.length)
            document_paragraph(document, side ? "Not watched after" : "Not watched before", "%s.",
                               names.data);
        buffer_clear(&names);
    }
    buffer_free(&names);
}

static void write_losses(struct document *document, const struct compared_rows *rows)
{
    static const struct text_column columns[] = {
        {"Change", false}, {"Reason", false}, {"Before", true}, {"Share", true},  {"Per s", true},
        {"After", true},   {"Share", true},   {"Per s", true},  {"Where", false},
    };
    document_heading(document, 2, "Losses");
    if (!rows->count)
        document_paragraph(document, NULL, "Neither run counted any.");
    document_table(document, columns, COUNT_OF(columns));
    for (size_t i = 0; i < rows->count; i++) {
        const struct compared_row *row = &rows->list[i];
        const char *intent = row->keys[BY_KIND];
        bool is_intended = strcmp(intent, "intended") == 0;
        document_cell(document, "%s",
                      is_intended ? intent
                                  : change_name(change_between(row->sides, row->sides + 1)));
        document_cell(document, "%s", row->keys[BY_NAME]);
        for (enum side side = BEFORE; side < SIDES; side++) {
            document_cell(document, "%s", count_text(&row->sides[side]).text);
            document_cell(document, "%s", share_or_dash(row->sides[side].share).text);
            document_cell(document, "%s", rate_text(row->sides[side].rate).text);
        }
        document_cell(document, "%s %s %s%s", owner_of(row), row->keys[BY_DIR], row->keys[BY_PLACE],
                      strcmp(intent, "unclear") == 0 ? " (may be intended)" : "");
    }
    document_end_table(document);
}

static struct short_text ratio_text(double before, double after)
{
    if (isnan(before) || isnan(after))
        return format_short("-");
    if (before == 0)
        return format_short("new");
    return after > 10 * before ? format_short("x%s", format_si(after / before, NULL).text)
                               : format_short("%+.0f%%", 100 * (after - before) / before);
}

static void write_stats(struct document *document, const struct compared_rows *rows, bool with_all)
{
    static const struct text_column columns[] = {
        {"Change", true}, {"Before/s", true}, {"After/s", true}, {"Of", false},
        {"Name", false},  {"Source", false},  {"Before", true},  {"After", true},
    };
    size_t shown = with_all || rows->count < MOST_STATS ? rows->count : MOST_STATS;
    document_heading(document, 2, "Stats that differ most");
    document_table(document, columns, COUNT_OF(columns));
    for (size_t i = 0; i < shown; i++) {
        const struct compared_row *row = &rows->list[i];
        document_cell(document, "%s", ratio_text(row->sides[0].rate, row->sides[1].rate).text);
        for (enum side side = BEFORE; side < SIDES; side++)
            document_cell(document, "%s", rate_text(row->sides[side].rate).text);
        document_cell(document, "%s", owner_of(row));
        document_cell(document, "%s", row->keys[BY_NAME]);
        document_cell(document, "%s", row->keys[BY_PLACE]);
        for (enum side side = BEFORE; side < SIDES; side++)
            document_cell(document, "%s", count_text(&row->sides[side]).text);
    }
    document_end_table(document);
    if (!rows->count)
        document_paragraph(document, NULL, "No counter moved in either run.");
    if (shown < rows->count)
        document_paragraph(document, "Not listed", "%zu that differ less; --all shows them.",
                           rows->count - shown);
}

static void write_settings(struct document *document, const struct compared_rows *rows)
{
    static const struct text_column columns[] = {
        {"Of", false}, {"Name", false}, {"Before", false}, {"After", false}};
    document_heading(document, 2, "Settings that differ");
    if (!rows->count)
        document_paragraph(document, NULL, "None of those that both recordings hold.");
    document_table(document, columns, COUNT_OF(columns));
    for (size_t i = 0; i < rows->count; i++) {
        document_cell(document, "%s", owner_of(&rows->list[i]));
        document_cell(document, "%s", rows->list[i].keys[BY_NAME]);
        document_cell(document, "%s", rows->list[i].sides[BEFORE].value);
        document_cell(document, "%s", rows->list[i].sides[AFTER].value);
    }
    document_end_table(document);
}

void comparison_write_document(struct document *document, const struct comparison *comparison,
                               bool with_all)
{
    static const char title[] = "Packet loss before and after";
    document_open(document, title);
    document_heading(document, 1, "%s", title);
    write_lead(document, comparison);
    write_recordings(document, comparison);
    write_caveats(document, comparison);
    write_losses(document, &comparison->rows[COMPARED_LOSSES]);
    write_settings(document, &comparison->rows[COMPARED_SETTINGS]);
    write_stats(document, &comparison->rows[COMPARED_STATS], with_all);
}
