#include "util/error.h"

#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "util/buffer.h"
#include "util/text.h"

enum { LONGEST_WAIT_MS = 500 };

static atomic_bool may_drop_lines, was_stuck;

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void log_errors_without_waiting(void)
{
    may_drop_lines = true;
}

static bool stderr_is_stuck(void)
{
    struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
    was_stuck = poll(&room, 1, was_stuck ? 0 : LONGEST_WAIT_MS) <= 0;
    return was_stuck;
}

void log_error(const char *format, ...)
{
    if (may_drop_lines && stderr_is_stuck())
        return;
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
