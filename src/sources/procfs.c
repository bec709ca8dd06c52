#include "sources/procfs.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int procfs_read(struct buffer *contents, const char *root, const char *path)
{
    char full[PATH_MAX];
    snprintf(full, sizeof full, "%s/%s", root, path);
    return buffer_read_file(contents, full);
}

struct span span_of(const struct buffer *buffer)
{
    return (struct span){buffer_text(buffer), buffer->length};
}

static struct span take(struct span *rest, size_t length)
{
    struct span front = {rest->start, length};
    rest->start += length;
    rest->length -= length;
    return front;
}

bool span_next_line(struct span *rest, struct span *line)
{
    if (rest->length == 0)
        return false;
    const char *end = memchr(rest->start, '\n', rest->length);
    *line = take(rest, end ? (size_t)(end - rest->start) : rest->length);
    take(rest, end != NULL);
    return true;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\n';
}

bool span_next_word(struct span *rest, struct span *word)
{
    while (rest->length && is_blank(rest->start[0]))
        take(rest, 1);
    size_t length = 0;
    while (length < rest->length && !is_blank(rest->start[length]))
        length++;
    *word = take(rest, length);
    return length > 0;
}

bool span_number(struct span word, int base, uint64_t *value)
{
    char digits[24];
    if (word.length == 0 || word.length >= sizeof digits)
        return false;
    memcpy(digits, word.start, word.length);
    digits[word.length] = '\0';
    char *end;
    errno = 0;
    *value = strtoull(digits, &end, base);
    return errno == 0 && end == digits + word.length;
}

static bool parse_netdev_row(struct span line, struct netdev_row *row)
{
    /* A name may hold colons, and a long number may touch the last one. */
    const char *colon = memrchr(line.start, ':', line.length);
    if (!colon)
        return false;
    struct span front = take(&line, (size_t)(colon - line.start));
    struct span word;
    if (!span_next_word(&front, &word) || word.length >= sizeof row->name)
        return false;
    memcpy(row->name, word.start, word.length);
    row->name[word.length] = '\0';
    take(&line, 1);
    for (size_t i = 0; i < NETDEV_COLUMNS; i++)
        if (!span_next_word(&line, &word) || !span_number(word, 10, &row->columns[i]))
            return false;
    return true;
}

bool netdev_next_row(struct span *rest, struct netdev_row *row)
{
    struct span line;
    while (span_next_line(rest, &line))
        if (parse_netdev_row(line, row))
            return true;
    return false;
}
