#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/buffer.h"
#include "util/text.h"

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void complain(const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);

    struct buffer line = {0};
    text_append_escaped(&line, buffer_text(&message), TEXT_UTF8);
    fprintf(stderr, "nicstat-tui: %s\n", buffer_text(&line));
    buffer_free(&line);
    buffer_free(&message);
}
