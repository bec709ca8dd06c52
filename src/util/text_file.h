/* The lines of a text file as people save them: UTF-8 or UTF-16, with any line ending. */
#ifndef UTIL_TEXT_FILE_H
#define UTIL_TEXT_FILE_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

struct text_place {
    const char *file; /* borrowed */
    size_t line;      /* from 1 */
    bool is_unended;  /* the file ends in this line, which may have been cut */
};

/* It may change the line, which is terminated. Returns 0 to go on, or -1. */
typedef int line_handler(void *context, char *line, struct text_place place, struct error *error);

/* "-" is standard input. Returns 0 or -1. */
int text_file_read(const char *path, line_handler *handler, void *context, struct error *error);
/* The same for a file that is open, and that it closes. */
int text_stream_read(FILE *file, const char *path, line_handler *handler, void *context,
                     struct error *error);
const char *text_file_name(const char *path);

/* Sets the error as "FILE:LINE: ...", and yields -1. */
int text_fail(struct error *error, struct text_place place, const char *format, ...) PRINTF_LIKE(3);

#endif
