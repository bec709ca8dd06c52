#include "util/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "util/buffer.h"

enum { CHUNK_SIZE = 16384, LONGEST_LINE = 4096, LONGEST_JSON_LINE = 16 << 20 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct text_reader {
    FILE *file;
    line_handler *handler;
    void *context;
    struct text_place place;
    struct buffer line;
    bool after_return, has_line_feeds;
};

const char *text_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "(standard input)" : path;
}

int text_fail(struct error *error, struct text_place place, const char *format, ...)
{
    struct buffer reason = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&reason, format, arguments);
    va_end(arguments);
    error_set(error, "%s:%zu: %s", place.file, place.line, buffer_text(&reason));
    buffer_free(&reason);
    return -1;
}

/* Files that were joined keep their marks, and mail and web pages indent with no-break spaces. */
static void tidy(char *line)
{
    char *out = line;
    while (*line) {
        if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
            line += strlen(BYTE_ORDER_MARK);
        } else if (strncmp(line, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            line += strlen(NO_BREAK_SPACE);
            *out++ = ' ';
        } else {
            *out++ = *line++;
        }
    }
    *out = '\0';
}

static int end_line(struct text_reader *reader, struct error *error)
{
    buffer_append(&reader->line, "", 1);
    reader->line.length = 0;
    tidy(reader->line.data);
    return reader->handler(reader->context, reader->line.data, reader->place, error);
}

/* Programs print a whole JSON text as one line. */
static size_t longest_line(const struct buffer *line)
{
    bool is_json = strncmp(line->data, "[{\"", 3) == 0 || strncmp(line->data, "{\"", 2) == 0;
    return is_json ? LONGEST_JSON_LINE : LONGEST_LINE;
}

static int take_text(struct text_reader *reader, const char *text, size_t size, struct error *error)
{
    for (const char *at = text; at < text + size; at++) {
        /* Terminal logs end lines with several returns. */
        bool ended_already = reader->after_return && (*at == '\n' || *at == '\r');
        reader->after_return = *at == '\r';
        if (*at == '\0')
            return text_fail(error, reader->place, "this is binary data, not text");
        if (*at == '\n' || *at == '\r') {
            if (!ended_already && end_line(reader, error))
                return -1;
            /* Lines are numbered as an editor would, by their feeds if there are any. */
            bool was_counted = ended_already && !reader->has_line_feeds;
            reader->has_line_feeds |= *at == '\n';
            reader->place.line += !was_counted && (*at == '\n' || !reader->has_line_feeds);
        } else {
            const char *end = at;
            while (end < text + size && *end && *end != '\n' && *end != '\r')
                end++;
            buffer_append(&reader->line, at, (size_t)(end - at));
            if (reader->line.length > longest_line(&reader->line))
                return text_fail(error, reader->place, "the line is over %zu bytes long",
                                 longest_line(&reader->line));
            at = end - 1;
        }
    }
    return 0;
}

/* NULL for UTF-8. Without a mark, UTF-16 shows by the zero in its first character. */
static const char *wide_encoding(const char *start, size_t size)
{
    if (size < 2)
        return NULL;
    if (memcmp(start, "\xff\xfe", 2) == 0 || (start[0] && !start[1]))
        return "UTF-16LE";
    return memcmp(start, "\xfe\xff", 2) == 0 || (!start[0] && start[1]) ? "UTF-16BE" : NULL;
}

static int read_wide(struct text_reader *reader, iconv_t converter, char *chunk, size_t size,
                     struct error *error)
{
    for (size_t fresh = size; fresh > 0;) {
        char text[2 * CHUNK_SIZE];
        char *in = chunk;
        char *out = text;
        size_t room = sizeof text;
        bool broken = iconv(converter, &in, &size, &out, &room) == (size_t)-1 && errno == EILSEQ;
        if (take_text(reader, text, (size_t)(out - text), error))
            return -1;
        if (broken)
            break;
        memmove(chunk, in, size);
        fresh = fread(chunk + size, 1, CHUNK_SIZE - size, reader->file);
        size += fresh;
    }
    return size ? text_fail(error, reader->place, "the file begins as UTF-16, but is not here") : 0;
}

static int read_all(struct text_reader *reader, struct error *error)
{
    char chunk[CHUNK_SIZE];
    size_t size = fread(chunk, 1, sizeof chunk, reader->file);
    const char *encoding = wide_encoding(chunk, size);
    int result = 0;
    if (encoding) {
        iconv_t converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)converter == -1)
            return text_fail(error, reader->place, "this system cannot convert %s", encoding);
        result = read_wide(reader, converter, chunk, size, error);
        iconv_close(converter);
    }
    for (; !encoding && size > 0 && result == 0; size = fread(chunk, 1, sizeof chunk, reader->file))
        result = take_text(reader, chunk, size, error);
    if (ferror(reader->file))
        return FAIL(error, "cannot read %s: %s", reader->place.file, strerror(errno));
    reader->place.is_unended = true;
    return result == 0 && reader->line.length ? end_line(reader, error) : result;
}

int text_stream_read(FILE *file, const char *path, line_handler *handler, void *context,
                     struct error *error)
{
    struct text_reader reader = {
        .file = file,
        .handler = handler,
        .context = context,
        .place = {.file = text_file_name(path), .line = 1},
    };
    int result = read_all(&reader, error);
    buffer_free(&reader.line);
    if (file != stdin)
        fclose(file);
    return result;
}

int text_file_read(const char *path, line_handler *handler, void *context, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    return text_stream_read(file, path, handler, context, error);
}
