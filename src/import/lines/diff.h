/* Turns a diff of two readings back into the first and then the second. */
#ifndef IMPORT_LINES_DIFF_H
#define IMPORT_LINES_DIFF_H

#include "util/buffer.h"
#include "util/text_file.h"

/* What the handler is given between the two. */
#define DIFF_DIVIDER "=== diff ==="

struct diff_reader {
    line_handler *handler;
    void *context;

    enum { NO_DIFF, NORMAL_DIFF, UNIFIED_DIFF, SIDE_BY_SIDE } kind;
    struct buffer second; /* each line after its place, and terminated */
};

/* A line_handler, with the reader as its context. Other lines pass through. */
int diff_take_line(void *context, char *line, struct text_place place, struct error *error);
/* Hands on what is left. Returns 0 or -1. */
int diff_end(struct diff_reader *reader, struct error *error);

#endif
