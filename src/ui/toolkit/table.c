#include "ui/toolkit/table.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

enum { LAST_RANK = 9, WANTED_RANK = 2, COMFORTABLE_NAME = 32, WIDEST_GRAPH = 160 };

/* The text of the rows in view is made once, to be measured and then drawn. */
struct cell_text {
    size_t start;
    enum role role;
};

struct cell_texts {
    struct buffer all;        /* each is terminated */
    struct cell_text *places; /* by position, then by column */
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t page_of(const struct table *table)
{
    return table->body.height > 0 ? (size_t)table->body.height : 1;
}

static size_t rows_in_view(const struct table *table)
{
    return smaller(table->row_count - table->top, (size_t)table->body.height);
}

size_t table_find_cursor(const struct table *table, const struct table_model *model)
{
    size_t count = model->row_count;
    if (table->cursor < count && model->key(model->context, table->cursor) == table->cursor_key)
        return table->cursor;
    size_t found = table->cursor_key ? 0 : count;
    while (found < count && model->key(model->context, found) != table->cursor_key)
        found++;
    return found;
}

static void place_cursor(struct table *table, const struct table_model *model)
{
    size_t count = model->row_count;
    /* The key is kept while there are no rows, as there are none just after a mark. */
    if (count == 0) {
        table->cursor = table->top = 0;
        return;
    }
    size_t found = table_find_cursor(table, model);
    if (found < count)
        table->cursor = found;
    else
        table->cursor = table->follows_cursor ? smaller(table->cursor, count - 1) : 0;
    table->cursor_key = model->key(model->context, table->cursor);

    size_t page = page_of(table);
    if (table->follows_cursor && table->cursor >= table->top + page)
        table->top = table->cursor - page + 1;
    table->top = smaller(smaller(table->top, table->cursor), count > page ? count - page : 0);
}

/* The rows in view, then the pinned ones. */
static size_t row_at_position(const struct table *table, size_t position)
{
    size_t in_view = rows_in_view(table);
    return position < in_view ? table->top + position : table->row_count + position - in_view;
}

static void measure_columns(struct table *table, const struct table_model *model,
                            struct cell_texts *texts, struct buffer *text)
{
    for (size_t at = 0; at < model->column_count; at++) {
        const struct column *column = &model->columns[at];
        int *widest = &table->widest[at];
        int heading = (int)strlen(column->heading) + (at == table->sort_column);
        *widest = *widest > column->width ? *widest : column->width;
        *widest = *widest > heading ? *widest : heading;
        bool is_omitted = model->omitted >> at & 1;
        if (column->type == COLUMN_GRAPH || (is_omitted && at != table->sort_column))
            continue;
        for (size_t i = 0; i < rows_in_view(table) + model->pinned_count; i++) {
            buffer_clear(text);
            texts->places[i * model->column_count + at] = (struct cell_text){
                texts->all.length,
                model->text(model->context, row_at_position(table, i), at, text)};
            buffer_append(&texts->all, buffer_text(text), text->length + 1);
            int width = is_omitted ? 0 : text_columns(table->body.theme, buffer_text(text));
            *widest = *widest > width ? *widest : width;
        }
    }
}

static size_t place_count(const struct table *table)
{
    return table->chosen_count ? table->chosen_count : table->column_count;
}

static size_t column_at(const struct table *table, size_t place)
{
    return table->chosen_count ? table->chosen[place] : place;
}

/* place_count() for a column that was not chosen. */
static size_t place_of(const struct table *table, size_t column)
{
    size_t place = 0;
    while (place < place_count(table) && column_at(table, place) != column)
        place++;
    return place;
}

static int rank_of(const struct table *table, size_t column)
{
    if (place_of(table, column) == place_count(table))
        return LAST_RANK + 1;
    if (column == table->sort_column)
        return 0;
    return table->omitted >> column & 1 ? LAST_RANK + 1 : table->columns[column].rank;
}

/* Gives columns of this type more of the spare room, or takes from them what is lacking. */
static void stretch(struct table *table, enum column_type type, int *spare)
{
    for (size_t at = 0; at < table->column_count; at++) {
        int *width = &table->widths[at];
        if (table->columns[at].type != type || *width == 0)
            continue;
        int most = type == COLUMN_GRAPH ? WIDEST_GRAPH : table->widest[at];
        int wanted = *width + *spare < most ? *width + *spare : most;
        if (wanted < table->columns[at].width)
            wanted = table->columns[at].width;
        *spare -= wanted - *width;
        *width = wanted;
    }
}

/* Returns how many graphs and columns of a wanted rank have room. */
static int lay_out_columns(struct table *table, int gap)
{
    int spare = table->body.width + gap;
    int wanted = 0;
    memset(table->widths, 0, sizeof table->widths);
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        for (size_t at = 0; at < table->column_count; at++) {
            int width = table->widest[at];
            if (table->columns[at].type == COLUMN_NAME && width > COMFORTABLE_NAME)
                width = COMFORTABLE_NAME;
            if (rank_of(table, at) != rank || (rank > 0 && width + gap > spare))
                continue;
            table->widths[at] = width;
            spare -= width + gap;
            wanted += rank <= WANTED_RANK || table->columns[at].type == COLUMN_GRAPH;
        }
    }
    stretch(table, COLUMN_NAME, &spare);
    stretch(table, COLUMN_GRAPH, &spare);
    int x = table->body.x;
    for (size_t place = 0; place < place_count(table); place++) {
        size_t at = column_at(table, place);
        table->starts[at] = x;
        x += table->widths[at] ? table->widths[at] + gap : 0;
    }
    return wanted;
}

/* Columns close up only if that makes room for something wanted. */
static void fit_columns(struct table *table)
{
    int shown_if_tight = lay_out_columns(table, 1);
    if (lay_out_columns(table, 2) < shown_if_tight)
        lay_out_columns(table, 1);
}

static struct pen cell_pen(const struct table *table, struct pen line, size_t column)
{
    pen_take(&line, table->starts[column] - line.x);
    return pen_take(&line, table->widths[column]);
}

static void put_cell(struct pen pen, enum column_type type, enum role role, const char *text)
{
    if (type == COLUMN_FIGURE)
        pen_put_right(&pen, role, text);
    else if (type == COLUMN_NAME)
        pen_put_name(&pen, role, text);
    else
        pen_put(&pen, role, text);
}

static void draw_headings(const struct table *table, struct pen line, struct buffer *text)
{
    const struct glyphs *glyphs = line.theme->glyphs;
    const char *arrow = table->descending ? glyphs->descending : glyphs->ascending;
    for (size_t place = 0; place < place_count(table); place++) {
        size_t at = column_at(table, place);
        bool sorted = at == table->sort_column && !table->columns[at].unsorted;
        buffer_clear(text);
        buffer_printf(text, "%s%s", table->columns[at].heading, sorted ? arrow : "");
        put_cell(cell_pen(table, line, at), table->columns[at].type,
                 sorted ? ROLE_ACCENT : ROLE_STRONG, buffer_text(text));
    }
}

static void draw_row(const struct table *table, const struct table_model *model, size_t position,
                     struct pen line, const struct cell_texts *texts)
{
    size_t row = row_at_position(table, position);
    line.highlighted = row == table->cursor && row < table->row_count;
    struct pen background = line;
    if (line.highlighted)
        pen_fill(&background, ROLE_CURSOR, " ");
    for (size_t at = 0; at < model->column_count; at++) {
        if (table->widths[at] == 0)
            continue;
        if (model->columns[at].type == COLUMN_GRAPH) {
            model->graph(model->context, row, cell_pen(table, line, at));
            continue;
        }
        const struct cell_text *cell = &texts->places[position * model->column_count + at];
        put_cell(cell_pen(table, line, at), model->columns[at].type, cell->role,
                 texts->all.data + cell->start);
    }
}

static void draw_scroll_bar(const struct table *table)
{
    size_t page = page_of(table);
    if (table->row_count <= page)
        return;
    struct area edge = table->body;
    edge.x += edge.width + 1;
    edge.width = 1;
    size_t length = page * page / table->row_count + 1;
    size_t first = (page - length) * table->top / (table->row_count - page);
    for (size_t line = first; line < first + length; line++) {
        struct pen pen = area_line(edge, (int)line);
        pen_put(&pen, ROLE_ACCENT, edge.theme->glyphs->thumb);
    }
}

void table_draw(struct table *table, const struct table_model *model, struct area area)
{
    if (model->starts_on_top && !table->follows_cursor)
        table->cursor_key = 0;
    struct pen headings = area_take_line(&area);
    struct area pinned =
        area_take_bottom(&area, model->pinned_count ? (int)model->pinned_count + 1 : 0);
    table->columns = model->columns;
    table->column_count = model->column_count;
    table->row_count = model->row_count;
    table->omitted = model->omitted;
    table->body = area;

    struct buffer text = {0};
    place_cursor(table, model);
    struct cell_texts texts = {.places = xcalloc(rows_in_view(table) + model->pinned_count,
                                                 model->column_count * sizeof *texts.places)};
    measure_columns(table, model, &texts, &text);
    fit_columns(table);
    draw_headings(table, headings, &text);
    for (size_t i = 0; i < rows_in_view(table); i++)
        draw_row(table, model, i, area_line(area, (int)i), &texts);
    struct pen rule = area_take_line(&pinned);
    pen_fill(&rule, ROLE_FRAME, area.theme->glyphs->horizontal);
    for (size_t i = 0; i < model->pinned_count; i++)
        draw_row(table, model, rows_in_view(table) + i, area_line(pinned, (int)i), &texts);
    draw_scroll_bar(table);
    buffer_free(&texts.all);
    free(texts.places);
    buffer_free(&text);
}

static size_t moved(size_t position, long rows, size_t count)
{
    if (rows < 0)
        return position - smaller(position, (size_t)-rows);
    return smaller(position + (size_t)rows, count - 1);
}

static void move_cursor(struct table *table, long rows)
{
    if (table->row_count == 0)
        return;
    bool out_of_view = table->cursor >= table->top + page_of(table);
    table->cursor = moved(out_of_view ? table->top : table->cursor, rows, table->row_count);
    table->cursor_key = 0;
    table->follows_cursor = true;
}

void table_scroll(struct table *table, int rows)
{
    move_cursor(table, rows);
    if (table->row_count)
        table->top = moved(table->top, rows, table->row_count);
}

static void sort_by(struct table *table, size_t column)
{
    bool from_highest = table->columns[column].type == COLUMN_FIGURE;
    table->descending = column == table->sort_column ? !table->descending : from_highest;
    table->sort_column = column;
}

static void sort_by_neighbour(struct table *table, bool to_the_right)
{
    size_t count = place_count(table);
    size_t from = place_of(table, table->sort_column);
    bool is_hidden = from == count;
    if (is_hidden && to_the_right)
        from--;
    for (size_t step = 1; step < count + is_hidden; step++) {
        size_t column = column_at(table, (from + (to_the_right ? step : count - step)) % count);
        if (table->widths[column] && !table->columns[column].unsorted) {
            sort_by(table, column);
            return;
        }
    }
}

void table_act(struct table *table, enum action action)
{
    long all = (long)table->row_count;
    int page = (int)page_of(table);
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        move_cursor(table, action == ACTION_UP ? -1 : 1);
        break;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        table_scroll(table, action == ACTION_PAGE_UP ? -page : page);
        break;
    case ACTION_FIRST:
    case ACTION_LAST:
        move_cursor(table, action == ACTION_FIRST ? -all : all);
        break;
    case ACTION_SORT_LEFT:
    case ACTION_SORT_RIGHT:
        sort_by_neighbour(table, action == ACTION_SORT_RIGHT);
        break;
    case ACTION_INVERT:
        table->descending = !table->descending;
        break;
    default:
        break;
    }
}

bool table_click(struct table *table, int y, int x)
{
    int line = y - table->body.y;
    for (size_t at = 0; line == -1 && at < table->column_count; at++) {
        int offset = x - table->starts[at];
        if (table->widths[at] && offset >= -1 && offset <= table->widths[at] &&
            !table->columns[at].unsorted)
            sort_by(table, at);
    }
    if (line < 0 || (size_t)line >= rows_in_view(table))
        return false;
    size_t row = table->top + (size_t)line;
    if (row == table->cursor)
        return true;
    table->cursor = row;
    move_cursor(table, 0);
    return false;
}

void table_forget_widths(struct table *table)
{
    memset(table->widest, 0, sizeof table->widest);
}
