#include "ui/panes/loss_episodes.h"

#include <stdlib.h>

#include "base/hash.h"
#include "output/episodes/episode_wording.h"
#include "output/verdict/wording.h"
#include "run/timeline.h"
#include "util/alloc.h"

enum { START, LENGTH, LOST, SHARE, OWNER, WHAT, STAGE, MEANWHILE };
enum { DETAIL_LINES = 4, BRIEF_ROWS = 5, ROOM_FOR_BRIEF = 34 };

static const struct column columns[] = {
    [START] = {"START", COLUMN_TEXT, 8, 0, true},
    [LENGTH] = {"FOR", COLUMN_FIGURE, 6, 0, true},
    [LOST] = {"LOST", COLUMN_FIGURE, 7, 0, true},
    [SHARE] = {"SHARE", COLUMN_FIGURE, 5, 0, true},
    [OWNER] = {"OF", COLUMN_NAME, 5, 0, true},
    [WHAT] = {"CAUSE", COLUMN_NAME, 12, 0, true},
    [STAGE] = {"STAGE", COLUMN_TEXT, 10, 1, true},
    [MEANWHILE] = {"MEANWHILE", COLUMN_NAME, 9, 2, true},
};

struct shown_episodes {
    const struct view *view;
    struct episode_listing all;
    struct episode *own; /* to free; NULL if the list is the scan's */
    size_t first;        /* of the table's rows */
};

static struct shown_episodes episodes_of(const struct view *view)
{
    struct shown_episodes shown = {view, .all = view->scan.episodes};
    if (view_input_has(view, CAN_SEEK))
        return shown;
    episodes_list(&shown.all,
                  view->paused ? &view->paused_episodes
                               : &view->run->pipeline.journal->growth.episodes,
                  &view->from);
    shown.own = shown.all.list;
    return shown;
}

static uint64_t key_of(void *context, size_t row)
{
    const struct shown_episodes *shown = context;
    const struct episode *episode = &shown->all.list[shown->first + row];
    return hash_number(hash_number((uint64_t)episode->start.time, episode->device_id),
                       episode->cause) |
           1;
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct shown_episodes *shown = context;
    const struct episode *episode = &shown->all.list[shown->first + row];
    const struct cause *cause = &loss_causes[episode->cause];
    const struct stat_value lost = {.count = episode->packets,
                                    .flags = STAT_PRESENT | STAT_COUNTED};
    if (column == START)
        buffer_puts(out, format_local(episode->start.wall, "%H:%M:%S").text);
    else if (column == LENGTH)
        buffer_puts(out, episode_length_text(episode).text);
    else if (column == LOST)
        buffer_puts(out, figure_delta(&shown->view->units, &lost, STAT_UNIT_PACKETS).text);
    else if (column == SHARE)
        buffer_puts(out, share_text(episode_share(episode)).text);
    else if (column == OWNER)
        buffer_puts(out, episode->scope == SCOPE_NAMESPACE && !episode->netns[0] ? "netns"
                                                                                 : episode->owner);
    else if (column == WHAT)
        buffer_puts(out, cause->title);
    else if (column == STAGE)
        buffer_printf(out, "%s %s", stat_dir_name(cause->dir), loss_stage_name(cause->stage));
    else
        episode_append_context(out, episode);
    if (column != LOST && column != WHAT)
        return ROLE_PLAIN;
    return cause->intent == HARMFUL ? ROLE_BAD : ROLE_WARN;
}

static struct table_model model_of(struct shown_episodes *shown, size_t row_count)
{
    return (struct table_model){.columns = columns,
                                .column_count = COUNT_OF(columns),
                                .row_count = row_count,
                                .context = shown,
                                .key = key_of,
                                .text = text_of};
}

/* The latest to have begun by the frame on display, or else the first. */
static size_t present_row(const struct shown_episodes *shown)
{
    const struct timeline *timeline = shown->view->run->input->timeline;
    size_t row = shown->all.count - 1;
    while (timeline && row && shown->all.list[row].first_position > timeline->index)
        row--;
    return row;
}

static void explain(struct area area, const struct episode *episode)
{
    const struct cause *cause = &loss_causes[episode->cause];
    struct buffer text = {0};
    buffer_printf(&text, "From %s; reason %s%s.%s",
                  format_local(episode->start.wall, "%Y-%m-%d %H:%M:%S").text, cause_reason(cause),
                  intent_remark(cause),
                  episode->bursts || episode->note_count ? " Meanwhile: " : "");
    episode_append_context(&text, episode);
    area_take_top(&area, 1);
    draw_paragraph(&area, ROLE_PLAIN, text.data);
    buffer_free(&text);
}

static const char *why_none(const struct view *view)
{
    if (!view_input_has(view, CAN_SEEK))
        return view->from.monitor->is_untimed ? "This text has no times, and so no episodes."
                                              : "No episode of loss since the baseline.";
    if (view->scan.has_failed)
        return "The recording could not be read again for its episodes.";
    return view->scan.has_ended ? "No episode of loss in this recording."
                                : "Reading the recording for its episodes.";
}

void loss_episodes_draw(struct view *view, struct area area)
{
    struct shown_episodes shown = episodes_of(view);
    struct table *table = &view->tables[PANE_LOSS];
    struct box box = draw_box(area, ROLE_ACCENT,
                              view_input_has(view, CAN_SEEK) ? "Episodes of the recording"
                                                             : "Episodes since the baseline");
    box_caption(&box.top, ROLE_DIM, "E goes back to the findings");
    struct buffer left_out = {0};
    if (episodes_append_left_out(&left_out, &shown.all))
        draw_paragraph(&box.inside, ROLE_WARN, left_out.data);
    buffer_free(&left_out);
    table->row_count = shown.all.count;
    if (!shown.all.count) {
        draw_message(box.inside, ROLE_DIM, why_none(view));
        return;
    }
    /* Until the user moves it, the cursor keeps up with the time on display. */
    if (!table->follows_cursor || !table->cursor_key) {
        table->cursor = present_row(&shown);
        table->cursor_key = key_of(&shown, table->cursor);
    }
    bool was_moved = table->follows_cursor;
    struct area details = area_take_bottom(&box.inside, DETAIL_LINES);
    const struct table_model model = model_of(&shown, shown.all.count);
    table->follows_cursor = true;
    table_draw(table, &model, box.inside);
    table->follows_cursor = was_moved;
    view->episode_position = shown.all.list[table->cursor].first_position;
    explain(details, &shown.all.list[table->cursor]);
    free(shown.own);
}

void loss_episodes_draw_brief(const struct view *view, struct box *box)
{
    struct shown_episodes shown = episodes_of(view);
    size_t count = shown.all.count;
    if (count)
        box_caption(&box->top, ROLE_WARN,
                    format_short("%zu%s episode%s: E", count, shown.all.left_out.count ? "+" : "",
                                 count == 1 ? "" : "s")
                        .text);
    if (count && box->inside.height >= ROOM_FOR_BRIEF) {
        size_t rows = count < BRIEF_ROWS ? count : BRIEF_ROWS;
        size_t present = present_row(&shown);
        shown.first = present >= rows ? present + 1 - rows : 0;
        /* As pinned rows, they have no cursor. */
        struct table_model model = model_of(&shown, 0);
        model.pinned_count = rows;
        struct area lines = area_take_bottom(&box->inside, (int)rows + 3);
        struct pen title = area_take_line(&lines);
        pen_put(&title, ROLE_ACCENT, "Episodes of loss");
        table_draw(&(struct table){0}, &model, lines);
    }
    free(shown.own);
}
