#include "ui/panes/loss_rows.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/tcp/connections.h"
#include "base/hash.h"
#include "output/verdict/wording.h"
#include "ui/panes/loss_path.h"
#include "util/alloc.h"

enum { LOST, SHARE, RATE, STAGE, OWNER, WHAT, REASON, INTENT };

/* The worst comes first, whatever its figures. */
static const struct column columns[] = {
    [LOST] = {"LOST", COLUMN_FIGURE, 7, 0, true},   [SHARE] = {"SHARE", COLUMN_FIGURE, 5, 1, true},
    [RATE] = {"NOW", COLUMN_FIGURE, 8, 2, true},    [STAGE] = {"STAGE", COLUMN_TEXT, 10, 0, true},
    [OWNER] = {"OF", COLUMN_NAME, 5, 0, true},      [WHAT] = {"CAUSE", COLUMN_NAME, 12, 0, true},
    [REASON] = {"REASON", COLUMN_TEXT, 6, 3, true}, [INTENT] = {"", COLUMN_TEXT, 8, 1, true},
};

enum { FEWEST_ROWS = 2, EXPLANATION_LINES = 7, LABEL_WIDTH = 5, LINES_AFTER_FLOWS = 4 };

/* With no finding, gap or connection, it stands for the places that are not watched. */
struct loss_row {
    const struct finding *finding;
    const struct gap *gap;
    bool is_note;
    const struct item *connection;
};

struct loss_listing {
    const struct view *view;
    const struct verdict *verdict;
    struct loss_row *rows;
    size_t count, capacity;
};

static void list_findings(struct loss_listing *listing, enum loss_intent intent, bool of_host)
{
    const struct findings *findings = &listing->verdict->findings;
    for (size_t i = 0; i < findings->count; i++)
        if (cause_of(&findings->list[i])->intent == intent &&
            is_host_warning(&findings->list[i]) == of_host && findings->list[i].cause != PATH_LOSS)
            *APPEND(listing->rows, listing->count, listing->capacity) =
                (struct loss_row){.finding = &findings->list[i]};
}

static void list_gaps(struct loss_listing *listing, const struct gaps *gaps, bool are_notes)
{
    for (size_t i = 0; i < gaps->count; i++)
        *APPEND(listing->rows, listing->count, listing->capacity) =
            (struct loss_row){.gap = &gaps->list[i], .is_note = are_notes};
}

static void list_path_loss(struct loss_listing *listing)
{
    const struct findings *findings = &listing->verdict->findings;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->list[i].cause == PATH_LOSS)
            *APPEND(listing->rows, listing->count, listing->capacity) =
                (struct loss_row){.finding = &findings->list[i]};
}

static void list_connections(struct loss_listing *listing)
{
    const struct baseline_view inside = view_inside(&listing->view->from, listing->view->device);
    const struct connections connections = connections_of(&inside, 0);
    for (size_t i = 0; i < connections.count; i++)
        *APPEND(listing->rows, listing->count, listing->capacity) =
            (struct loss_row){.connection = connections.list[i]};
}

static void list_rows(struct loss_listing *listing)
{
    list_findings(listing, HARMFUL, false);
    list_path_loss(listing);
    list_findings(listing, PERHAPS_INTENDED, false);
    list_gaps(listing, &listing->verdict->gaps, false);
    list_findings(listing, INTENDED, false);
    list_findings(listing, ONLY_A_WARNING, false);
    if (listing->view->device->device->origin == ORIGIN_KERNEL)
        list_connections(listing);
    list_gaps(listing, &listing->verdict->notes, true);
    if (listing->verdict->unwatched)
        *APPEND(listing->rows, listing->count, listing->capacity) = (struct loss_row){0};
    list_findings(listing, ONLY_A_WARNING, true);
}

static uint64_t key_of(void *context, size_t at)
{
    const struct loss_row *row = &((struct loss_listing *)context)->rows[at];
    if (row->finding)
        return hash_number(row->finding->cause, row->finding->device_state->device->id) | 1;
    if (row->connection)
        return row->connection->id | 1;
    if (!row->gap)
        return 1;
    uint64_t kind = CAUSE_COUNT + 2 * (uint64_t)row->gap->kind + row->is_note;
    if (row->gap->netns)
        kind = hash_bytes(kind, row->gap->netns, strlen(row->gap->netns));
    return hash_number(kind, row->gap->device ? row->gap->device->device->id : NO_DEVICE) | 1;
}

static enum role finding_text(const struct units *units, const struct finding *finding,
                              size_t column, struct buffer *out)
{
    static const char *const intents[] = {"harmful", "may be intended", "intended", "warning"};
    const struct cause *cause = cause_of(finding);
    bool is_loss = cause->intent != ONLY_A_WARNING || finding->cause == PATH_LOSS;
    if (column == INTENT && finding->cause == PATH_LOSS)
        buffer_puts(out, "not here");
    else if (column == LOST && is_loss)
        buffer_puts(out, figure_delta(units, &finding->amount, STAT_UNIT_PACKETS).text);
    else if (column == SHARE && is_loss)
        buffer_puts(out, share_text(finding->share).text);
    else if (column == RATE && is_loss)
        buffer_puts(out, figure_rate(units, finding->amount.rate, STAT_UNIT_PACKETS).text);
    else if (column == STAGE)
        buffer_printf(out, "%-2s %s", cause->dir ? stat_dir_name(cause->dir) : "",
                      loss_stage_name(cause->stage));
    else if (column == OWNER)
        buffer_puts(out,
                    finding->scope == SCOPE_NAMESPACE && !device_state_netns(finding->device_state)
                        ? "netns"
                        : finding_owner(finding));
    else if (column == REASON)
        buffer_puts(out, cause_reason(cause));
    else if (column >= WHAT)
        buffer_puts(out, column == WHAT ? cause->title : intents[cause->intent]);
    return column == OWNER ? ROLE_PLAIN : role_of_finding(finding);
}

static enum role gap_text(const struct units *units, const struct loss_row *row, size_t column,
                          struct buffer *out)
{
    const struct gap *gap = row->gap;
    const struct stat_value size = {.count = gap->packets, .flags = STAT_PRESENT | STAT_COUNTED};
    /* A note's packets were likely not lost, so only its explanation counts them. */
    if (column == LOST && !row->is_note)
        buffer_puts(out, gap->packets ? figure_delta(units, &size, STAT_UNIT_PACKETS).text : "?");
    else if (column == OWNER)
        buffer_puts(out, gap_owner(gap) ? gap_owner(gap) : "netns");
    else if (column == WHAT)
        buffer_puts(out, gap_kind_name(gap->kind));
    else if (column == INTENT)
        buffer_puts(out, row->is_note ? "note" : "gap");
    return row->is_note ? ROLE_DIM : ROLE_WARN;
}

static enum role connection_text(const struct units *units, const struct item *connection,
                                 size_t column, struct buffer *out)
{
    const struct stat_value again = {.count = connection->counts[CONNECTION_RETRANSMITTED],
                                     .flags = STAT_PRESENT | STAT_COUNTED};
    if (column == LOST && again.count)
        buffer_puts(out, figure_delta(units, &again, STAT_UNIT_PACKETS).text);
    else if (column == STAGE)
        buffer_puts(out, "   TCP");
    else if (column == OWNER)
        buffer_puts(out, connection->process);
    else if (column == WHAT)
        connection_append_end(out, connection, CONNECTION_DST);
    else if (column == REASON && connection_limit_name(connection))
        buffer_puts(out, connection_limit_name(connection));
    else if (column == INTENT)
        buffer_puts(out, again.count ? "resent" : "stalled");
    return ROLE_PLAIN;
}

static enum role text_of(void *context, size_t at, size_t column, struct buffer *out)
{
    const struct loss_listing *listing = context;
    const struct loss_row *row = &listing->rows[at];
    if (row->finding)
        return finding_text(&listing->view->units, row->finding, column, out);
    if (row->connection)
        return connection_text(&listing->view->units, row->connection, column, out);
    if (row->gap)
        return gap_text(&listing->view->units, row, column, out);
    int places = __builtin_popcount(listing->verdict->unwatched);
    if (column == WHAT)
        buffer_printf(out, "%d place%s not watched", places, places == 1 ? "" : "s");
    return ROLE_DIM;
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

/* In full, each flow and each reason has a line, and the flows leave room for the first reason. */
static void explain_reasons(const struct view *view, struct area *area,
                            const struct finding *finding)
{
    struct kernel_reasons told = finding_kernel_reasons(&view->from, finding);
    if (!told.reason_count)
        return;
    struct buffer text = {0};
    if (!view->loss_in_full) {
        kernel_reasons_append_flows(&text, &told, 1, ", ");
        draw_part(area, "flow", ROLE_PLAIN, &text, 1);
        return;
    }
    struct buffer flows = {0};
    int room = area->height - LINES_AFTER_FLOWS;
    kernel_reasons_append_flows(&flows, &told, room > 1 ? (size_t)room : 1, "\n");
    const char *label = "flow";
    for (char *rest = flows.data; rest; label = "") {
        buffer_puts(&text, strsep(&rest, "\n"));
        draw_part(area, label, ROLE_PLAIN, &text, 0);
    }
    buffer_free(&flows);
    for (size_t i = 0; i < told.reason_count; i++) {
        const struct kernel_reason *reason = &told.reasons[i];
        buffer_printf(&text, "%s %s in %s. %s", format_integer(reason->packets).text, reason->name,
                      reason->function, reason->meaning ? reason->meaning : "");
        draw_part(area, i ? "" : "says", ROLE_PLAIN, &text, 0);
    }
}

static void explain_finding(const struct view *view, struct area area,
                            const struct finding *finding)
{
    struct buffer text = {0};
    bool is_loss = cause_of(finding)->intent != ONLY_A_WARNING;
    /* The advice ends in a command, which is of no use if it is cut. */
    struct buffer advice = {0};
    struct area lines = area;
    area_take_left(&lines, LABEL_WIDTH);
    finding_append_advice(&advice, &view->from, finding);
    int later = paragraph_height(lines, buffer_text(&advice)) + 1 + is_loss;
    finding_append_why(&text, finding);
    draw_part(&area, "why", ROLE_PLAIN, &text, later < area.height ? later : area.height - 1);
    draw_part(&area, "try", ROLE_STRONG, &advice, 1);
    explain_reasons(view, &area, finding);
    finding_append_evidence(&text, &view->from, finding);
    draw_part(&area, "seen", ROLE_DIM, &text, is_loss);
    if (is_loss) {
        finding_append_facts(&text, finding);
        draw_part(&area, "what", ROLE_DIM, &text, 0);
    }
}

static void explain_gap(struct area area, const struct loss_row *row)
{
    struct buffer text = {0};
    buffer_puts(&text, row->gap->message);
    draw_part(&area, "why", ROLE_PLAIN, &text, 1);
    buffer_puts(&text, row->is_note ? "Harmless traffic is the likely cause, so the verdict stands."
                                    : "More packets may have been lost than are counted here.");
    draw_part(&area, "so", ROLE_DIM, &text, 0);
}

static void explain_connection(struct area area, const struct item *connection)
{
    struct buffer text = {0};
    connection_append_name(&text, connection);
    draw_part(&area, "from", ROLE_STRONG, &text, 1);
    connection_append_facts(&text, connection);
    draw_part(&area, "seen", ROLE_PLAIN, &text, 0);
}

static void explain_unwatched(struct area area, unsigned unwatched)
{
    static const char *const drops[PLACE_COUNT] = {
        [PLACE_NIC] = "those that only the driver counts",
        [PLACE_LINK] = "those in the link's own counters",
        [PLACE_QDISC] = "those of queueing disciplines and tc filters",
        [PLACE_BRIDGE] = "those of a bridge whose ports are not all read",
        [PLACE_BACKLOG] = "those of the CPUs' queues",
        [PLACE_STACK] = "those of IP, UDP and TCP",
        [PLACE_INPUT_BALANCE] = "uncounted incoming ones, which only adding up shows",
        [PLACE_OUTPUT_BALANCE] = "uncounted outgoing ones, which only adding up shows",
        [PLACE_FIREWALL] = "those of rules with no counter, or that only root can read",
        [PLACE_CONNTRACK] = "those of connection tracking",
        [PLACE_NFQUEUE] = "those of netfilter queues",
        [PLACE_IPSEC] = "those of IPsec's policies and states",
        [PLACE_NEIGHBOUR] = "those that wait for a next hop",
        [PLACE_CAPTURE] = "those of packet sockets with a ring, such as tcpdump's",
        [PLACE_OTHER_LINKS] = "those of the interfaces that are not targets",
    };
    draw_paragraph(&area, ROLE_DIM, "No source covers these places, so drops there may be missed:");
    struct buffer text = {0};
    if (__builtin_popcount(unwatched) > area.height) {
        unwatched_append_names(&text, unwatched, ", ");
        draw_paragraph(&area, ROLE_PLAIN, buffer_text(&text));
        buffer_free(&text);
        return;
    }
    for (enum loss_place place = 0; place < PLACE_COUNT; place++) {
        if (!(unwatched & PLACE(place)))
            continue;
        struct pen line = area_take_line(&area);
        pen_printf(&line, ROLE_PLAIN, "%-16s", loss_place_name(place));
        pen_put(&line, ROLE_DIM, drops[place] ? drops[place] : "");
    }
}

void loss_rows_draw(struct view *view, const struct verdict *verdict, struct area area)
{
    struct table *table = &view->tables[PANE_LOSS];
    struct loss_listing listing = {view, verdict, .rows = NULL};
    list_rows(&listing);
    int room = area.height - 1 - EXPLANATION_LINES;
    room = room > FEWEST_ROWS ? room : FEWEST_ROWS;
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .starts_on_top = true, /* on the worst, and not on what came first */
        .row_count = listing.count,
        .context = &listing,
        .key = key_of,
        .text = text_of,
    };
    table->row_count = listing.count;
    if (listing.count == 0)
        return;
    table_draw(
        table, &model,
        area_take_top(&area, 1 + (listing.count < (size_t)room ? (int)listing.count : room)));
    area_take_top(&area, area.height > EXPLANATION_LINES);
    const struct loss_row *row = &listing.rows[table->cursor];
    if (row->finding)
        explain_finding(view, area, row->finding);
    else if (row->connection)
        explain_connection(area, row->connection);
    else if (row->gap)
        explain_gap(area, row);
    else
        explain_unwatched(area, verdict->unwatched);
    free(listing.rows);
}
