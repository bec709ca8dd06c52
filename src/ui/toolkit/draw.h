/* Drawing that stays inside its rectangle, and in which any text stays text. */
#ifndef UI_TOOLKIT_DRAW_H
#define UI_TOOLKIT_DRAW_H

#include "ui/toolkit/theme.h"
#include "util/error.h"

struct area {
    const struct theme *theme;
    int y, x, height, width;
};

/* What is left of one line. */
struct pen {
    const struct theme *theme;
    int y, x, end;
    bool highlighted; /* every role draws as the cursor */
};

/* These cut a part off an area, as far as it goes, and return the part. */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);
struct area area_take_left(struct area *area, int width);

/* A line outside the area has no room. */
struct pen area_line(struct area area, int line);
struct pen area_take_line(struct area *area);

int text_columns(const struct theme *theme, const char *text);
int pen_room(const struct pen *pen);
/* Cuts the next `width` columns off the pen. */
struct pen pen_take(struct pen *pen, int width);

/* What does not fit ends in an ellipsis. */
void pen_put(struct pen *pen, enum role role, const char *text);
void pen_printf(struct pen *pen, enum role role, const char *format, ...) PRINTF_LIKE(3);
/* For names, which differ at their ends: what does not fit is left out of the middle. */
void pen_put_name(struct pen *pen, enum role role, const char *text);
/* For figures, as part of one would mislead: all of it or nothing. */
bool pen_put_whole(struct pen *pen, enum role role, const char *text);
bool pen_put_right(struct pen *pen, enum role role, const char *text);
/* At the right end. If need be it loses its blanks, and failing that shows only an ellipsis. */
void pen_put_figure(struct pen pen, enum role role, const char *text);
void pen_fill(struct pen *pen, enum role role, const char *glyph);

struct box {
    struct area inside;
    struct pen top, bottom; /* the free parts of those edges, for captions */
};

struct box draw_box(struct area area, enum role role, const char *title);
/* Writes at the right end of an edge, if there is room. */
void box_caption(struct pen *edge, enum role role, const char *text);

/* Wraps the text at blanks, and takes the lines that it uses off the top of the area. */
void draw_paragraph(struct area *area, enum role role, const char *text);
int paragraph_height(struct area area, const char *text);
/* For an area with nothing else to show. */
void draw_message(struct area area, enum role role, const char *text);

#endif
