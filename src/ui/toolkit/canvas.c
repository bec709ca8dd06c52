#include "ui/toolkit/canvas.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static const struct cell blank = {L' ', A_NORMAL};

static size_t line_size(const struct canvas *canvas)
{
    return (size_t)canvas->width * sizeof(struct cell);
}

static struct cell *line_of(const struct canvas *canvas, struct cell *cells, int y)
{
    return cells + (size_t)y * (size_t)canvas->width;
}

static void fill_with_blanks(const struct canvas *canvas, struct cell *cells)
{
    for (int x = 0; x < canvas->width; x++)
        cells[x] = blank;
    for (int y = 1; y < canvas->height; y++)
        memcpy(line_of(canvas, cells, y), cells, line_size(canvas));
}

void canvas_clear(struct canvas *canvas)
{
    if (canvas->height != LINES || canvas->width != COLS) {
        canvas_free(canvas);
        *canvas = (struct canvas){.height = LINES, .width = COLS};
        canvas->cells = xcalloc((size_t)LINES, line_size(canvas));
        canvas->shown = xcalloc((size_t)LINES, line_size(canvas));
        fill_with_blanks(canvas, canvas->shown);
        erase();
    }
    fill_with_blanks(canvas, canvas->cells);
}

void canvas_put(struct canvas *canvas, int y, int x, struct cell cell, int columns)
{
    if (y < 0 || y >= canvas->height || x < 0 || x + columns > canvas->width)
        return;
    struct cell *line = line_of(canvas, canvas->cells, y);
    /* Half of a wide character cannot stay. */
    if (line[x].character == 0)
        line[x - 1] = blank;
    if (x + columns < canvas->width && line[x + columns].character == 0)
        line[x + columns] = blank;
    line[x] = cell;
    if (columns > 1)
        line[x + 1] = (struct cell){0, cell.attributes};
}

void canvas_show(struct canvas *canvas)
{
    for (int y = 0; y < canvas->height; y++) {
        const struct cell *line = line_of(canvas, canvas->cells, y);
        struct cell *shown = line_of(canvas, canvas->shown, y);
        if (memcmp(line, shown, line_size(canvas)) == 0)
            continue;
        for (int x = 0; x < canvas->width; x++) {
            if (line[x].character && memcmp(&line[x], &shown[x], sizeof *line) != 0) {
                attrset((int)line[x].attributes);
                mvaddnwstr(y, x, &line[x].character, 1);
            }
        }
        memcpy(shown, line, line_size(canvas));
    }
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    free(canvas->shown);
    *canvas = (struct canvas){0};
}
