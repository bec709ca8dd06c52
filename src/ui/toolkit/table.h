/* A scrolling, sortable table whose cursor keeps to its row, wherever that row goes. */
#ifndef UI_TOOLKIT_TABLE_H
#define UI_TOOLKIT_TABLE_H

#include "ui/toolkit/actions.h"
#include "ui/toolkit/draw.h"
#include "util/buffer.h"

enum { MAX_COLUMNS = 16 };

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME,   /* may be shortened to make room */
    COLUMN_FIGURE, /* never shortened; sorts from the highest */
    COLUMN_GRAPH,  /* takes the room that is left */
};

struct column {
    const char *heading;
    enum column_type type;
    int width;     /* at least */
    int rank;      /* columns of rank 0 always show, and the others in order while they fit */
    bool unsorted; /* it cannot be sorted by */
};

struct table_model {
    const struct column *columns;
    size_t column_count;
    uint32_t omitted;   /* a bit for each column that does not apply now */
    bool starts_on_top; /* until the user moves it, the cursor keeps to the top and to no row */
    size_t row_count;
    size_t pinned_count; /* further rows, such as totals, that stay in view below the others */
    void *context;
    uint64_t (*key)(void *context, size_t row); /* never 0 */
    enum role (*text)(void *context, size_t row, size_t column, struct buffer *out);
    void (*graph)(void *context, size_t row, struct pen pen);
};

/* All zeros is a table sorted by its first column. */
struct table {
    size_t sort_column;
    bool descending;
    size_t cursor, top;
    uint64_t cursor_key;         /* 0 takes the key of whichever row the cursor is on */
    bool follows_cursor;         /* until the user moves it, the top rows stay in view */
    uint8_t chosen[MAX_COLUMNS]; /* the columns to show, from the left */
    size_t chosen_count;         /* 0 for all, as the model lists them */

    /* As last drawn. */
    const struct column *columns;
    size_t column_count, row_count;
    uint32_t omitted;
    struct area body;
    int starts[MAX_COLUMNS], widths[MAX_COLUMNS];
    int widest[MAX_COLUMNS]; /* columns do not shrink back, which would make them jitter */
};

/* Draws in a box's inside, with a scroll bar on its edge. */
void table_draw(struct table *table, const struct table_model *model, struct area area);

/* The row that has the cursor's key, or the number of rows. */
size_t table_find_cursor(const struct table *table, const struct table_model *model);

/* Handles the actions that move and sort, and ignores the others. */
void table_act(struct table *table, enum action action);
void table_scroll(struct table *table, int rows);
/* True for a click on the row that the cursor was on already. */
bool table_click(struct table *table, int y, int x);
void table_forget_widths(struct table *table);

#endif
