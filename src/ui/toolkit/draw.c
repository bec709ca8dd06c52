#include "ui/toolkit/draw.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/utf8.h"
#include "ui/toolkit/canvas.h"
#include "util/buffer.h"
#include "util/format.h"
#include "util/text.h"

enum { MAX_CHARACTERS = 1024 };

/* Text made safe to print, in which every character takes one or two columns. */
struct printable {
    wchar_t characters[MAX_CHARACTERS];
    uint8_t widths[MAX_CHARACTERS];
    int length, columns;
};

static int clamp(int value, int most)
{
    if (value > most)
        value = most;
    return value < 0 ? 0 : value;
}

struct area area_take_top(struct area *area, int height)
{
    struct area part = *area;
    part.height = clamp(height, area->height);
    area->y += part.height;
    area->height -= part.height;
    return part;
}

struct area area_take_bottom(struct area *area, int height)
{
    struct area part = *area;
    *area = area_take_top(&part, part.height - height);
    return part;
}

struct area area_take_left(struct area *area, int width)
{
    struct area part = *area;
    part.width = clamp(width, area->width);
    area->x += part.width;
    area->width -= part.width;
    return part;
}

struct pen area_line(struct area area, int line)
{
    bool inside = line >= 0 && line < area.height;
    return (struct pen){area.theme, area.y + line, area.x, area.x + (inside ? area.width : 0),
                        false};
}

struct pen area_take_line(struct area *area)
{
    return area_line(area_take_top(area, 1), 0);
}

int pen_room(const struct pen *pen)
{
    return pen->end - pen->x;
}

struct pen pen_take(struct pen *pen, int width)
{
    struct pen part = *pen;
    pen->x = part.end = pen->x + clamp(width, pen_room(pen));
    return part;
}

static void add_character(struct printable *out, uint32_t character, int columns)
{
    if (out->length == MAX_CHARACTERS)
        return;
    out->characters[out->length] = (wchar_t)character;
    out->widths[out->length++] = (uint8_t)columns;
    out->columns += columns;
}

static void make_printable(struct printable *out, const struct theme *theme, const char *text)
{
    out->length = out->columns = 0;
    while (*text && out->length < MAX_CHARACTERS) {
        uint32_t character = (unsigned char)*text;
        size_t length = 1;
        if (character >= ' ' && character <= '~') {
            add_character(out, character, 1);
        } else if (theme->glyphs->unicode && (length = utf8_decode(text, &character)) &&
                   !text_is_control(character)) {
            int columns = wcwidth((wchar_t)character);
            add_character(out, columns > 0 ? character : '?', columns > 0 ? columns : 1);
        } else {
            const struct short_text escape = format_short("\\x%02x", (unsigned char)*text);
            for (const char *at = escape.text; *at; at++)
                add_character(out, (unsigned char)*at, 1);
            length = 1;
        }
        text += length;
    }
}

int text_columns(const struct theme *theme, const char *text)
{
    struct printable printable;
    make_printable(&printable, theme, text);
    return printable.columns;
}

/* How many characters from `first` on fit in `room`. */
static int count_fitting(const struct printable *text, int first, int room)
{
    int end = first;
    while (end < text->length && (room -= text->widths[end]) >= 0)
        end++;
    return end - first;
}

static void put_characters(struct pen *pen, enum role role, const struct printable *text, int first,
                           int count)
{
    uint32_t attributes = pen->theme->attributes[pen->highlighted ? ROLE_CURSOR : role];
    for (int i = first; i < first + count; i++) {
        canvas_put(pen->theme->canvas, pen->y, pen->x,
                   (struct cell){text->characters[i], attributes}, text->widths[i]);
        pen->x += text->widths[i];
    }
}

bool pen_put_whole(struct pen *pen, enum role role, const char *text)
{
    struct printable printable;
    make_printable(&printable, pen->theme, text);
    if (printable.columns > pen_room(pen))
        return false;
    put_characters(pen, role, &printable, 0, printable.length);
    return true;
}

bool pen_put_right(struct pen *pen, enum role role, const char *text)
{
    struct printable printable;
    make_printable(&printable, pen->theme, text);
    struct pen part = *pen;
    part.x = pen->end - printable.columns;
    if (part.x < pen->x)
        return false;
    pen->end = part.x;
    put_characters(&part, role, &printable, 0, printable.length);
    return true;
}

void pen_put_figure(struct pen pen, enum role role, const char *text)
{
    if (pen_put_right(&pen, role, text))
        return;
    struct buffer compact = {0};
    for (; *text; text++)
        if (*text != ' ')
            buffer_append(&compact, text, 1);
    if (!pen_put_right(&pen, role, buffer_text(&compact)))
        pen_put_right(&pen, role, pen.theme->glyphs->ellipsis);
    buffer_free(&compact);
}

/* Keeps up to `tail` columns of the end. */
static void put_shortened(struct pen *pen, enum role role, const struct printable *text, int first,
                          int tail)
{
    int count = count_fitting(text, first, pen_room(pen));
    if (first + count == text->length) {
        put_characters(pen, role, text, first, count);
        return;
    }
    put_characters(pen, role, text, first, count_fitting(text, first, pen_room(pen) - 1 - tail));
    pen_put_whole(pen, role, pen->theme->glyphs->ellipsis);
    int from = text->length;
    for (int room = tail; (room -= text->widths[from - 1]) >= 0;)
        from--;
    put_characters(pen, role, text, from, text->length - from);
}

void pen_put(struct pen *pen, enum role role, const char *text)
{
    struct printable printable;
    make_printable(&printable, pen->theme, text);
    put_shortened(pen, role, &printable, 0, 0);
}

void pen_put_name(struct pen *pen, enum role role, const char *text)
{
    struct printable printable;
    make_printable(&printable, pen->theme, text);
    put_shortened(pen, role, &printable, 0, (pen_room(pen) - 1) / 2);
}

void pen_printf(struct pen *pen, enum role role, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    pen_put(pen, role, buffer_text(&text));
    buffer_free(&text);
}

void pen_fill(struct pen *pen, enum role role, const char *glyph)
{
    struct printable one;
    make_printable(&one, pen->theme, glyph);
    while (pen_room(pen) >= one.columns)
        put_characters(pen, role, &one, 0, one.length);
}

static struct pen draw_edge(struct pen pen, const char *left, const char *right)
{
    pen_put_whole(&pen, ROLE_FRAME, left);
    pen_put_right(&pen, ROLE_FRAME, right);
    struct pen between = pen;
    pen_fill(&pen, ROLE_FRAME, pen.theme->glyphs->horizontal);
    pen_take(&between, 1);
    return pen_take(&between, pen_room(&between) - 1);
}

struct box draw_box(struct area area, enum role role, const char *title)
{
    const struct glyphs *glyphs = area.theme->glyphs;
    struct box box;
    box.top = draw_edge(area_take_line(&area), glyphs->top_left, glyphs->top_right);
    box.bottom = draw_edge(area_line(area_take_bottom(&area, 1), 0), glyphs->bottom_left,
                           glyphs->bottom_right);
    for (int line = 0; line < area.height; line++) {
        struct pen pen = area_line(area, line);
        pen_put_whole(&pen, ROLE_FRAME, glyphs->vertical);
        pen_put_right(&pen, ROLE_FRAME, glyphs->vertical);
    }
    pen_printf(&box.top, role, " %s ", title);
    area_take_left(&area, 2);
    box.inside = area_take_left(&area, area.width - 2);
    return box;
}

void box_caption(struct pen *edge, enum role role, const char *text)
{
    if (text[0] && pen_room(edge) > text_columns(edge->theme, text) + 2) {
        pen_put_right(edge, role, " ");
        pen_put_right(edge, role, text);
        pen_put_right(edge, role, " ");
    }
}

/* The characters of the line that starts at `first`, without the blank that ends it. */
static int line_length(const struct printable *text, int first, int width)
{
    int fitting = count_fitting(text, first, width);
    int length = fitting;
    while (first + fitting < text->length && length > 0 && text->characters[first + length] != L' ')
        length--;
    return length ? length : fitting;
}

static int wrap(struct area area, enum role role, const char *text, bool draw)
{
    struct printable printable;
    make_printable(&printable, area.theme, text);
    int line = 0;
    for (int first = 0; first < printable.length && line < area.height && area.width > 1; line++) {
        int length = line_length(&printable, first, area.width);
        struct pen pen = area_line(area, line);
        if (draw && line == area.height - 1)
            put_shortened(&pen, role, &printable, first, 0);
        else if (draw)
            put_characters(&pen, role, &printable, first, length);
        first += length;
        first += first < printable.length && printable.characters[first] == L' ';
    }
    return line;
}

void draw_paragraph(struct area *area, enum role role, const char *text)
{
    area_take_top(area, wrap(*area, role, text, true));
}

int paragraph_height(struct area area, const char *text)
{
    return wrap(area, ROLE_PLAIN, text, false);
}

void draw_message(struct area area, enum role role, const char *text)
{
    area_take_top(&area, (area.height - paragraph_height(area, text)) / 2);
    area_take_left(&area, (area.width - text_columns(area.theme, text)) / 2);
    draw_paragraph(&area, role, text);
}
