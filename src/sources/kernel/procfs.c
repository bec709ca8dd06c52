#include "sources/kernel/procfs.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DIGITS_THAT_FIT = 19 }; /* in 64 bits, whatever they are */

static bool follows_thread;

void procfs_follow_threads(void)
{
    follows_thread = true;
}

void procfs_path(char *full, size_t size, const char *root, const char *path)
{
    bool is_own = follows_thread && strcmp(root, "/proc") == 0 && strncmp(path, "net/", 4) == 0;
    snprintf(full, size, "%s/%s%s", root, is_own ? "thread-self/" : "", path);
}

int procfs_read(struct buffer *contents, const char *root, const char *path)
{
    char full[PATH_MAX];
    procfs_path(full, sizeof full, root, path);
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
    const char *at = rest->start;
    const char *end = at + rest->length;
    while (at < end && is_blank(*at))
        at++;
    const char *start = at;
    while (at < end && !is_blank(*at))
        at++;
    *word = (struct span){start, (size_t)(at - start)};
    *rest = (struct span){at, (size_t)(end - at)};
    return at > start;
}

bool span_is(struct span span, const char *text)
{
    return span.length == strlen(text) && memcmp(span.start, text, span.length) == 0;
}

/* Nearly all are short and plain, and there are hundreds in each round. */
static bool is_short_decimal(struct span word, uint64_t *value)
{
    *value = 0;
    size_t at = 0;
    for (; at < word.length && word.start[at] >= '0' && word.start[at] <= '9'; at++)
        *value = *value * 10 + (uint64_t)(word.start[at] - '0');
    return at == word.length && at <= DIGITS_THAT_FIT;
}

bool span_number(struct span word, int base, uint64_t *value)
{
    char digits[24];
    if (word.length == 0 || word.length >= sizeof digits)
        return false;
    if (base == 10 && is_short_decimal(word, value))
        return true;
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
