#include "ui/panes/pane.h"

#include "analysis/traffic.h"

enum { NOTE_LINES = 2, FEW_CELLS = 16 };

enum role role_of_row(const struct row *row)
{
    if (row_is_idle(row))
        return ROLE_DIM;
    return row->decl->trouble ? ROLE_BAD : ROLE_PLAIN;
}

enum role role_of_state(const struct device_state *device)
{
    if (device->removed)
        return ROLE_ALARM;
    if (device->device->origin != ORIGIN_KERNEL && !device->device->up)
        return ROLE_DIM;
    return device->device->up && device->device->carrier ? ROLE_GOOD : ROLE_WARN;
}

void pane_source_notes(const struct view *view, struct area *area, const struct device_state *state)
{
    struct buffer note = {0};
    for (size_t i = state && !state->removed ? state->track_count : 0; i-- > 0;) {
        const struct source_block *block = state->tracks[i].block;
        /* A device's main counters are in every pane, and so is a caveat about them. */
        bool matters = block_is_failing(block) || view->pane == PANE_COUNTERS ||
                       state->tracks[i].traits->role == SOURCE_ROLE_LINK ||
                       view->pane == PANE_BURSTS || state->device->origin == ORIGIN_USERSPACE;
        if (!block->remarks->message[0] || block->state == STATE_UNSUPPORTED || !matters)
            continue;
        buffer_clear(&note);
        buffer_printf(&note, "%s %s: %s", block->source, source_state_name(block->state),
                      block->remarks->message);
        int height = paragraph_height(*area, note.data);
        struct area lines = area_take_bottom(area, height < NOTE_LINES ? height : NOTE_LINES);
        draw_paragraph(&lines, block_is_failing(block) ? ROLE_WARN : ROLE_DIM, note.data);
    }
    buffer_free(&note);
}

void pane_refresh_note(const struct view *view, struct area *area)
{
    if (!view->device || view->device->removed)
        return;
    struct stat_value packets = traffic_of(&view->from, view->device, STAT_RX).packets.value;
    if (!packets.step_ms && !(packets.flags & STAT_AMBIGUOUS))
        packets = traffic_of(&view->from, view->device, STAT_TX).packets.value;
    bool is_ambiguous = packets.flags & STAT_AMBIGUOUS;
    if (!packets.step_ms && !is_ambiguous)
        return;
    struct pen line = area_line(area_take_bottom(area, 1), 0);
    const struct short_text period = format_short(" every %.2g s", packets.step_ms / 1e3);
    if (is_ambiguous)
        pen_printf(&line, ROLE_WARN, " ambiguous: steps%s may be refreshes or bursts on %s",
                   packets.step_ms ? period.text : "", view->device->label);
    else
        pen_printf(&line, ROLE_WARN, " refreshed%s: shorter bursts cannot be seen on %s",
                   period.text, view->device->label);
}

void pane_unsupported_note(struct area *area, const struct device_state *state)
{
    struct buffer names = {0};
    if (state && !state->removed && device_state_append_unsupported(&names, state)) {
        struct pen line = area_line(area_take_bottom(area, 1), 0);
        pen_printf(&line, ROLE_DIM, "unsupported: %s (--list says why)", names.data);
    }
    buffer_free(&names);
}

bool pane_wants_heat_map(const struct view *view, const struct heat_band *bands, size_t count)
{
    size_t cells = 0;
    for (size_t i = 0; i < count; i++)
        cells += bands[i].count;
    return cells > 0 && (cells > FEW_CELLS) != view->flips_heat_map[view->pane];
}
