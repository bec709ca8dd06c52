/* The watched interfaces as a tree. The one under the cursor is the one that the other panes show.
 */
#include <math.h>
#include <string.h>

#include "analysis/tree/tree.h"
#include "stats/combine.h"
#include "ui/panes/chart.h"
#include "ui/panes/loss_path.h"
#include "ui/panes/pane.h"
#include "util/alloc.h"

enum {
    INDEX,
    NAME,
    STATE,
    DRIVER,
    SPEED,
    RX_BYTES,
    RX_PACKETS,
    TX_BYTES,
    TX_PACKETS,
    DROPS,
    ERRORS,
    TRENDS,
};

static const struct column columns[] = {
    [INDEX] = {"#", COLUMN_TEXT, 2, 6, false},
    [NAME] = {"NAME", COLUMN_NAME, 8, 0, false},
    [STATE] = {"STATE", COLUMN_TEXT, 5, 1, false},
    [DRIVER] = {"DRIVER", COLUMN_TEXT, 6, 4, false},
    [SPEED] = {"SPEED", COLUMN_FIGURE, 7, 5, false},
    [RX_BYTES] = {"RX", COLUMN_FIGURE, 9, 0, false},
    [RX_PACKETS] = {"RX PKTS", COLUMN_FIGURE, 9, 2, false},
    [TX_BYTES] = {"TX", COLUMN_FIGURE, 9, 0, false},
    [TX_PACKETS] = {"TX PKTS", COLUMN_FIGURE, 9, 2, false},
    [DROPS] = {"DROPS", COLUMN_FIGURE, 5, 1, false},
    [ERRORS] = {"ERRS", COLUMN_FIGURE, 4, 1, false},
    [TRENDS] = {"RX AND TX TREND", COLUMN_GRAPH, 16, 7, true},
};

/* Queues beyond these are added up in one row, so that the next device stays in view. */
enum { FEW_QUEUES = 4, MOST_NAMES_LEFT_OUT = 2 };

struct device_listing {
    const struct view *view;
    const struct tree *tree;
};

static const char *word_of(const struct tree_node *node, size_t column)
{
    if (column == NAME)
        return node->name;
    if (node->type != NODE_DEVICE)
        return "";
    return column == DRIVER ? device_state_driver(node->device_state)
                            : device_status_name(node->device_state->device);
}

static struct stat_value value_of(const struct tree_node *node, size_t column)
{
    if (column >= DROPS) {
        enum node_figure figure = column == DROPS ? NODE_DROPS : NODE_ERRORS;
        return stat_add_counts(node->figures[STAT_RX][figure], node->figures[STAT_TX][figure]);
    }
    return node->figures[column < TX_BYTES ? STAT_RX : STAT_TX]
                        [column == RX_BYTES || column == TX_BYTES ? NODE_BYTES : NODE_PACKETS];
}

/* Where there are no rates, traffic is shown by its amount. */
static bool shows_rate(const struct view *view, size_t column)
{
    return column < DROPS && view_has_rates(view);
}

static double number_of(const struct view *view, const struct tree_node *node, size_t column)
{
    if (column < RX_BYTES && node->type != NODE_DEVICE)
        return NAN;
    if (column == INDEX)
        return node->device_state->device->ifindex;
    if (column == SPEED)
        return node->device_state->details->speed_mbit;
    struct stat_value value = value_of(node, column);
    return shows_rate(view, column) ? value.rate : stat_known_count(&value);
}

static int compare_nodes(const struct tree_node *a, const struct tree_node *b, void *context)
{
    const struct view *view = context;
    const struct table *table = &view->tables[PANE_DEVICES];
    size_t column = table->sort_column;
    if (column >= NAME && column <= DRIVER)
        return (table->descending ? -1 : 1) * strverscmp(word_of(a, column), word_of(b, column));
    return sort_compare_numbers(number_of(view, a, column), number_of(view, b, column),
                                table->descending);
}

void devices_sort_by_name(struct view *view)
{
    view->tables[PANE_DEVICES].sort_column = NAME;
}

static uint64_t key_of(void *context, size_t row)
{
    return tree_row(((struct device_listing *)context)->tree, row)->key;
}

static enum role figure_of(const struct view *view, const struct tree_node *node, size_t column,
                           struct buffer *out)
{
    struct stat_value value = value_of(node, column);
    enum stat_unit unit =
        column == RX_BYTES || column == TX_BYTES ? STAT_UNIT_BYTES : STAT_UNIT_PACKETS;
    buffer_puts(out, (shows_rate(view, column) ? figure_rate(&view->units, value.rate, unit)
                                               : figure_delta(&view->units, &value, unit))
                         .text);
    if (!(number_of(view, node, column) > 0))
        return ROLE_DIM;
    if (column >= DROPS)
        return ROLE_BAD;
    return node->type == NODE_TOTAL ? ROLE_STRONG : ROLE_PLAIN;
}

static bool is_below_link(const struct tree *tree, const struct tree_node *node)
{
    const struct device_state *parent =
        node->parent == NO_PARENT ? NULL : tree->nodes[node->parent].device_state;
    return parent && parent->device->origin == ORIGIN_KERNEL;
}

static enum role name_of(const struct device_listing *listing, const struct tree_node *node,
                         struct buffer *out)
{
    tree_append_branches(out, listing->tree, node, listing->view->theme.glyphs->branches);
    /* An object is named by its path, which the tree already shows. An RDMA port is not. */
    const char *slash = node->relation == RELATION_MEMBER &&
                                node->device_state->device->parent_id &&
                                !is_below_link(listing->tree, node)
                            ? strrchr(node->name, '/')
                            : NULL;
    if (node->is_namespace)
        buffer_puts(out, node->is_folded ? "+ " : "- ");
    if (node->type == NODE_DEVICE && node->device_state->device->netns_id &&
        !listing->view->grouping)
        buffer_puts(out, device_state_bare_name(node->device_state));
    else
        buffer_puts(out, slash ? slash + 1 : node->name);
    if (node->type == NODE_DEVICE && !node->device_state->device->netns_id &&
        node->device_state->device->peer_netns[0])
        buffer_printf(out, " (%s)", node->device_state->device->peer_netns);
    if (node->type == NODE_GROUP && !node->device_state)
        return ROLE_ACCENT;
    return node->type == NODE_DEVICE || node->type == NODE_TOTAL ? ROLE_STRONG : ROLE_DIM;
}

/* Its drops are the verdict's, as most are in sockets and rules, which no link counts. */
static enum role namespace_text(const struct view *view, const struct tree_node *node,
                                size_t column, struct buffer *out)
{
    const struct device_state *own = monitor_device_state(view->from.monitor, node->netns_id);
    if (column == DROPS) {
        const struct stat_value lost = {.count = node->lost,
                                        .flags = STAT_PRESENT | STAT_COUNTED |
                                                 (own && !own->device->up ? STAT_LOWER_BOUND : 0)};
        buffer_puts(out, figure_delta(&view->units, &lost, STAT_UNIT_PACKETS).text);
        return node->lost ? ROLE_BAD : ROLE_DIM;
    }
    if (own && column == DRIVER)
        buffer_puts(out, own->device->runtime);
    if (own && column == STATE)
        buffer_puts(out, own->removed ? "gone" : own->device->up ? "" : "denied");
    return column == STATE ? ROLE_WARN : ROLE_DIM;
}

static enum role text_of(void *context, size_t row, size_t column, struct buffer *out)
{
    const struct device_listing *listing = context;
    const struct tree_node *node = tree_row(listing->tree, row);
    if (column == NAME)
        return name_of(listing, node, out);
    if (column == DROPS && node->type == NODE_TOTAL && node->lost)
        return namespace_text(listing->view, node, column, out);
    if (column >= RX_BYTES && !(node->is_namespace && column == DROPS))
        return figure_of(listing->view, node, column, out);
    if (node->is_namespace)
        return namespace_text(listing->view, node, column, out);
    if (node->type != NODE_DEVICE)
        return ROLE_DIM;
    if (column == INDEX && node->device_state->device->ifindex &&
        node->device_state->device->origin != ORIGIN_SAVED)
        buffer_puts(out, format_integer((uint64_t)node->device_state->device->ifindex).text);
    else if (column != INDEX)
        buffer_puts(out, column == SPEED ? figure_speed(node->device_state->details).text
                                         : word_of(node, column));
    return column == STATE ? role_of_state(node->device_state) : ROLE_DIM;
}

static void draw_trend(const struct view *view, struct pen pen, struct node_counter bytes)
{
    if (bytes.track)
        chart_sparkline(view, pen,
                        &(struct row){.track = bytes.track,
                                      .decl = track_decl(bytes.track, bytes.index),
                                      .index = bytes.index});
}

static void graph_of(void *context, size_t row, struct pen pen)
{
    const struct device_listing *listing = context;
    const struct tree_node *node = tree_row(listing->tree, row);
    draw_trend(listing->view, pen_take(&pen, pen_room(&pen) / 2 - 1), node->bytes[STAT_RX]);
    pen_take(&pen, 2);
    draw_trend(listing->view, pen, node->bytes[STAT_TX]);
}

static void draw_captions(const struct device_listing *listing, struct box *box)
{
    const struct view *view = listing->view;
    box_caption(
        &box->top, ROLE_DIM,
        format_short("%zu of %zu", listing->tree->device_count, view_device_count(view)).text);
    if (view->grouping)
        box_caption(&box->top, ROLE_DIM,
                    format_short("by %s", tree_grouping_name(view->grouping)).text);
    struct buffer left_out = {0};
    tree_append_left_out(&left_out, listing->tree, MOST_NAMES_LEFT_OUT);
    if (text_columns(&view->theme, buffer_text(&left_out)) + 2 >= pen_room(&box->bottom)) {
        buffer_clear(&left_out);
        buffer_puts(&left_out, "total counts a packet on one link of a stack");
    }
    box_caption(&box->bottom, ROLE_DIM, buffer_text(&left_out));
    box_caption(&box->bottom, ROLE_DIM, "drops and errors are since the baseline");
    buffer_free(&left_out);
}

static void follow_cursor(struct view *view, const struct tree_node *node)
{
    const struct device_state *device = node->is_namespace
                                            ? monitor_main_link(view->from.monitor, node->netns_id)
                                            : node->device_state;
    if (device)
        view_select_device(view, device->device->id);
    view->fold_of_tree_row = (struct fold){node->is_namespace ? node->key : 0, node->is_folded};
    view->device_of_tree_row = view->device_id;
    view->pane_of_tree_row = node->device_state ? PANE_OVERVIEW : PANE_DEVICES;
    if (node->relation >= RELATION_QUEUE)
        view->pane_of_tree_row = PANE_QUEUES;
}

/* Until the user chooses, only home and the namespaces that have lost packets are open. */
static bool is_folded(const struct tree_node *netns, void *context)
{
    const struct view *view = context;
    for (size_t i = 0; i < MAX_FOLDS; i++)
        if (view->folds[i].key == netns->key)
            return view->folds[i].is_folded;
    return netns->netns_id && !netns->lost && !view->filters[FILTER_DEVICES];
}

void devices_toggle_fold(struct view *view)
{
    size_t at = 0;
    while (at < MAX_FOLDS - 1 && view->folds[at].key != view->fold_of_tree_row.key)
        at++;
    memmove(view->folds + 1, view->folds, at * sizeof *view->folds);
    view->fold_of_tree_row.is_folded ^= true;
    view->folds[0] = view->fold_of_tree_row;
}

static void draw(struct view *view, struct area area)
{
    struct table *table = &view->tables[PANE_DEVICES];
    const struct tree_query query = {
        .filter = view->filters[FILTER_DEVICES],
        .grouping = view->grouping,
        .hide_idle_queues = !view->show_idle,
        .most_queues = view->every_queue ? 0 : FEW_QUEUES,
        .compare = compare_nodes,
        .context = view,
        .home_name = view->run->pipeline.origin.namespace_name,
        .losses = view->losses,
        .is_folded = is_folded,
        .order = (unsigned)table->sort_column << 2 | (unsigned)table->descending << 1 |
                 view_has_rates(view),
    };
    struct device_listing listing = {view, tree_cached(view->tree, &view->from, &query)};
    loss_verdict_draw(view, area_take_line(&area), NULL);
    struct box box = draw_box(area, ROLE_ACCENT, "Devices");
    draw_captions(&listing, &box);
    const struct table_model model = {
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .omitted =
            !view_input_has(view, KNOWS_SYSTEM) ? 1U << INDEX | 1U << STATE | 1U << SPEED : 0,
        .row_count = listing.tree->row_count - 1,
        .pinned_count = listing.tree->device_count > 1,
        .context = &listing,
        .key = key_of,
        .text = text_of,
        .graph = graph_of,
    };
    /* The view may have moved on to a recreated device, and the row of a queue may have gone. */
    if (table->cursor_key && (table_find_cursor(table, &model) == model.row_count ||
                              view->device_of_tree_row != view->device_id))
        table->cursor_key = view->device_id;
    table_draw(table, &model, box.inside);
    if (model.row_count)
        follow_cursor(view, tree_row(listing.tree, table->cursor));
    else
        draw_message(table->body, ROLE_DIM,
                     view_device_count(view) ? "No interface passes the filter. Esc clears it."
                                             : "No watched interface exists now.");
}

const struct pane devices_pane = {
    .title = "Devices",
    .number = 7,
    .has_table = true,
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .filter = FILTER_DEVICES,
    .footer = {ACTION_OPEN, ACTION_FILTER, ACTION_SORT_RIGHT, ACTION_GROUP, ACTION_EXPAND,
               ACTION_RESET, ACTION_UNITS, ACTION_NEXT_PANE, ACTION_PAUSE},
    .draw = draw,
};
