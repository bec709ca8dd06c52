#include "ui/column_names.h"

#include <ctype.h>
#include <string.h>

#include "util/text.h"

#define SEPARATORS ", \t"

/* Its heading in lower case, with hyphens for blanks. */
static struct short_text column_name(const struct column *column)
{
    const char *heading = strcmp(column->heading, "#") == 0 ? "index" : column->heading;
    struct short_text name = format_short("%s", heading[0] ? heading : "bar");
    for (char *letter = name.text; *letter; letter++)
        *letter = (char)(*letter == ' ' ? '-' : tolower((unsigned char)*letter));
    return name;
}

/* Returns its index, or -1. */
static int find_column(const struct pane *pane, const char *text, size_t length, bool to_sort_by,
                       struct error *error)
{
    struct buffer known = {0};
    int found = -1;
    for (size_t at = 0; at < pane->column_count; at++) {
        struct short_text name = column_name(&pane->columns[at]);
        if (to_sort_by && pane->columns[at].unsorted)
            continue;
        buffer_printf(&known, "%s%s", known.length ? ", " : "", name.text);
        if (text_is_word(text, length, name.text))
            found = (int)at;
    }
    if (found < 0)
        error_set(error, "no column '%.*s'%s (there are %s)", (int)length, text,
                  to_sort_by ? " to sort by" : "", buffer_text(&known));
    buffer_free(&known);
    return found;
}

/* Figures mean nothing without it. */
static bool names_rows(const struct pane *pane, size_t at)
{
    return pane->columns[at].type == COLUMN_NAME || (at == 0 && pane->columns[at].rank == 0);
}

int columns_parse_choice(const struct pane *pane, const char *text, struct table *table,
                         struct error *error)
{
    bool removes = text[0] == '-';
    uint8_t listed[MAX_COLUMNS];
    size_t count = 0;
    uint32_t is_listed = 0;
    while (*(text += strspn(text, SEPARATORS))) {
        if ((*text == '-') != removes)
            return FAIL(error, "list the columns to show, or each to hide after a -, but not both");
        text += removes;
        size_t length = strcspn(text, SEPARATORS);
        int at = find_column(pane, text, length, false, error);
        if (at < 0)
            return -1;
        if (is_listed >> at & 1)
            return FAIL(error, "'%.*s' is listed twice", (int)length, text);
        if (removes && names_rows(pane, (size_t)at))
            return FAIL(error, "'%.*s' names the rows, and cannot be hidden", (int)length, text);
        is_listed |= 1U << at;
        listed[count++] = (uint8_t)at;
        text += length;
    }
    table->chosen_count = 0;
    for (size_t at = 0; count && at < pane->column_count; at++)
        if (!(is_listed >> at & 1) && (removes || names_rows(pane, at)))
            table->chosen[table->chosen_count++] = (uint8_t)at;
    for (size_t i = 0; !removes && i < count; i++)
        table->chosen[table->chosen_count++] = listed[i];
    return 0;
}

int columns_parse_sort(const struct pane *pane, const char *text, struct table *table,
                       struct error *error)
{
    size_t length = strcspn(text, ":");
    const char *way = text + length;
    if (*way && strcasecmp(way, ":asc") != 0 && strcasecmp(way, ":desc") != 0)
        return FAIL(error, "a column can end in :asc or :desc, not '%s'", way);
    int at = find_column(pane, text, length, true, error);
    if (at < 0)
        return -1;
    table->sort_column = (size_t)at;
    table->descending =
        *way ? strcasecmp(way, ":desc") == 0 : pane->columns[at].type == COLUMN_FIGURE;
    return 0;
}

struct short_text columns_format_sort(const struct pane *pane, const struct table *table)
{
    return format_short("%s:%s", column_name(&pane->columns[table->sort_column]).text,
                        table->descending ? "desc" : "asc");
}
