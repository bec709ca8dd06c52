#include "import/lines/diff.h"

#include <ctype.h>
#include <string.h>

#include "import/lines/words.h"
#include "util/scan.h"
#include "util/text.h"

enum { MAX_DIFF_MIB = 64 };

static int keep(struct diff_reader *reader, const char *line, struct text_place place,
                struct error *error)
{
    if (reader->second.length > (size_t)MAX_DIFF_MIB << 20)
        return text_fail(error, place, "the diff is over %d MiB long", MAX_DIFF_MIB);
    buffer_append(&reader->second, (const char *)&place, sizeof place);
    buffer_append(&reader->second, line, strlen(line) + 1);
    return 0;
}

int diff_end(struct diff_reader *reader, struct error *error)
{
    struct buffer *second = &reader->second;
    int result = 0;
    for (size_t at = 0, next; result == 0 && at < second->length; at = next) {
        struct text_place place;
        char divider[] = DIFF_DIVIDER;
        memcpy(&place, second->data + at, sizeof place);
        char *line = second->data + at + sizeof place;
        next = at + sizeof place + strlen(line) + 1;
        if (at == 0)
            result = reader->handler(reader->context, divider, place, error);
        result = result ? result : reader->handler(reader->context, line, place, error);
    }
    buffer_free(second);
    reader->kind = NO_DIFF;
    return result;
}

/* "3c3", "3,5d2" and the like. */
static bool is_normal_hunk(const char *line)
{
    const char *letter = line + strspn(line, DIGITS ",");
    return letter > line && *letter && strchr("acd", *letter) && letter[1] &&
           !letter[1 + strspn(letter + 1, DIGITS ",")] && (strlen(line) != 8 || line[0] != '0');
}

/* As `diff -y` and `paste` print it. Returns where the line's own name comes again, or NULL. */
static char *find_second_column(char *line)
{
    const char *name = line + strspn(line, BLANKS);
    const char *colon = strchr(name, ':');
    if (!colon || colon == name || !isalpha((unsigned char)*name))
        return NULL;
    char *rest = line + (colon - line) + 1;
    rest += strspn(rest, BLANKS DIGITS);
    rest += strspn(rest, BLANKS "|");
    bool is_again =
        strchr(BLANKS "|", rest[-1]) && strncmp(rest, name, (size_t)(colon - name) + 1) == 0;
    return is_again ? rest : NULL;
}

static int take_columns(struct diff_reader *reader, char *line, char *second,
                        struct text_place place, struct error *error)
{
    reader->kind = SIDE_BY_SIDE;
    if (keep(reader, second, place, error))
        return -1;
    while (second > line && strchr(BLANKS "|", second[-1]))
        second--;
    *second = '\0';
    return reader->handler(reader->context, line + strspn(line, BLANKS), place, error);
}

int diff_take_line(void *context, char *line, struct text_place place, struct error *error)
{
    struct diff_reader *reader = context;
    for (size_t length = strlen(line); length && strchr(BLANKS, line[length - 1]);)
        line[--length] = '\0';
    if (is_normal_hunk(line) || (line[0] == '<' && line[1] == ' '))
        reader->kind = NORMAL_DIFF;
    else if (strncmp(line, "@@ -", 4) == 0 || strncmp(line, "-    ", 5) == 0)
        reader->kind = UNIFIED_DIFF;
    /* The times of the two files need not be those of the readings. */
    if (is_normal_hunk(line) || strncmp(line, "@@ -", 4) == 0 ||
        ((line[0] == '-' || line[0] == '+') && text_matches("--- *\t*|+++ *\t*", line)) ||
        (reader->kind && text_matches("---|\\ *|", line)))
        return 0;

    const char *signs = reader->kind == NORMAL_DIFF ? "<>" : "-+ ";
    const char *sign =
        reader->kind == NORMAL_DIFF || reader->kind == UNIFIED_DIFF ? strchr(signs, line[0]) : NULL;
    if (sign && sign != signs && keep(reader, line + 1, place, error))
        return -1;
    if (sign)
        return sign == signs + 1 ? 0 : reader->handler(reader->context, line + 1, place, error);
    char *second = find_second_column(line);
    if (second)
        return take_columns(reader, line, second, place, error);
    if (reader->kind && diff_end(reader, error))
        return -1;
    return reader->handler(reader->context, line, place, error);
}
