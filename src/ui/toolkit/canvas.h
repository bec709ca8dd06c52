/*
 * The cells that panes draw on. Every draw starts from a blank one, and curses, which is slow with
 * each cell that it is given, gets only those that differ from the last.
 */
#ifndef UI_TOOLKIT_CANVAS_H
#define UI_TOOLKIT_CANVAS_H

#include <stdint.h>
#include <wchar.h>

struct cell {
    wchar_t character; /* 0 for the right half of a wide one */
    uint32_t attributes;
};

/* All zeros is one of no size. */
struct canvas {
    int height, width;
    struct cell *cells, *shown;
};

/* Blanks it, at the terminal's present size. */
void canvas_clear(struct canvas *canvas);
/* Takes one or two columns. What does not fit is left out. */
void canvas_put(struct canvas *canvas, int y, int x, struct cell cell, int columns);
/* Hands it to curses; terminal_paint() sends it on. */
void canvas_show(struct canvas *canvas);
void canvas_free(struct canvas *canvas);

#endif
