#include "output/sink.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/replace_file.h"

enum { FIRST_LINE_SIZE = 1024, MAX_NAME_TRIES = 1000, LAST_WAIT_MS = 1000 };

#define OPEN_FLAGS (O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY)

static struct sink *sink_new(const struct report_format *format, const char *path, int descriptor)
{
    struct sink *sink = xcalloc(1, sizeof *sink);
    sink->format = format;
    sink->path = path ? xstrdup(path) : NULL;
    sink->descriptor = descriptor;
    return sink;
}

struct sink *sink_for_stdout(const struct report_format *format)
{
    return sink_new(format, NULL, STDOUT_FILENO);
}

static int resume(struct sink *sink, off_t size, struct error *error)
{
    char start[FIRST_LINE_SIZE] = {0};
    char last = '\n';
    int reader = open(sink->path, O_RDONLY | O_CLOEXEC);
    bool read_ok = reader >= 0 && pread(reader, start, sizeof start - 1, 0) >= 0 &&
                   pread(reader, &last, 1, size - 1) >= 0;
    int reason = errno;
    if (reader >= 0)
        close(reader);
    if (!read_ok)
        return FAIL(error, "cannot read what it holds: %s", strerror(reason));

    sink->ends_in_mid_line = last != '\n';
    /* Editors and spreadsheets add a byte order mark and CRLF when they save. */
    char *line = start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    line[strcspn(line, "\r\n")] = '\0';
    return sink->format->resume ? sink->format->resume(&sink->state, line, error) : 0;
}

/* It keeps no descriptor. A link is followed, so that what it points to is replaced. */
static struct sink *open_to_replace(const struct report_format *format, const char *path,
                                    struct error *error)
{
    char *real_path = realpath(path, NULL);
    struct sink *sink = sink_new(format, real_path ? real_path : path, -1);
    free(real_path);
    struct stat status;
    struct error reason;
    bool exists = stat(path, &status) == 0;
    int fault = replace_file_check(sink->path);
    if (fault)
        error_set(error, "cannot make files beside log %s: %s", path, strerror(-fault));
    else if (exists && !S_ISREG(status.st_mode))
        error_set(error, "will not replace %s: it is no regular file", path);
    else if (exists && status.st_size && resume(sink, status.st_size, &reason))
        error_set(error, "will not replace %s: %.256s", path, reason.text);
    else
        return sink;
    (void)sink_close(sink, &reason);
    return NULL;
}

static int replace(struct sink *sink, const struct report *report, struct error *error)
{
    buffer_clear(&sink->text);
    sink->format->write(&sink->text, report, &sink->state);
    int result = replace_file(sink->path, &sink->text, MAY_BE_LOST_IN_A_CRASH);
    if (result)
        error_set(error, "%s: cannot write to %s", strerror(-result), sink->path);
    return result;
}

struct sink *sink_open(const char *path, struct error *error)
{
    const struct report_format *format = report_format_of_file(path, error);
    if (!format)
        return NULL;
    if (format->replaces_file)
        return open_to_replace(format, path, error);
    int descriptor = open(path, OPEN_FLAGS, 0666);
    if (descriptor < 0) {
        error_set(error, "cannot open log %s: %s", path, strerror(errno));
        return NULL;
    }
    struct sink *sink = sink_new(format, path, descriptor);
    struct stat status;
    struct error reason;
    if (fstat(descriptor, &status) || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        resume(sink, status.st_size, &reason) == 0)
        return sink;
    error_set(error, "will not append to %s: %.256s", path, reason.text);
    (void)sink_close(sink, &reason);
    return NULL;
}

struct sink *sink_create(const char *device, int64_t wall, const char *extension,
                         struct error *error)
{
    struct short_text safe = format_short("%s", device);
    for (char *at = safe.text; *at; at++)
        if ((unsigned char)*at > 0x7f || (!isalnum((unsigned char)*at) && !strchr("-._", *at)))
            *at = '_';
    struct buffer path = {0};
    int descriptor = -1;
    for (int try = 1; try <= MAX_NAME_TRIES; try++) {
        buffer_clear(&path);
        buffer_printf(&path, "nicstat-%s-%s%s%s", safe.text,
                      format_local(wall, "%Y%m%d-%H%M%S").text,
                      try > 1 ? format_short("-%d", try).text : "", extension);
        descriptor = open(path.data, OPEN_FLAGS | O_EXCL, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            break;
    }
    struct sink *sink = NULL;
    if (descriptor < 0)
        error_set(error, "%s: cannot create %s", strerror(errno), path.data);
    else
        sink = sink_new(report_format_of_file(extension, error), path.data, descriptor);
    buffer_free(&path);
    return sink;
}

/* Returns 0 or -errno. */
static int write_all(const struct sink *sink, size_t *written)
{
    const struct buffer *text = &sink->text;
    struct pollfd room = {.fd = sink->descriptor, .events = POLLOUT};
    while (*written < text->length) {
        size_t size = text->length - *written;
        /* Once we are told to stop, a reader that has stopped reading must not keep us. */
        bool hurried = sink->is_hurried && sink->is_hurried();
        int ready = poll(&room, 1, LAST_WAIT_MS);
        if (ready == 0 && hurried)
            return -ETIMEDOUT;
        if (ready <= 0)
            continue;
        if (hurried && size > PIPE_BUF)
            size = PIPE_BUF;
        ssize_t result = write(sink->descriptor, text->data + *written, size);
        if (result < 0 && errno != EINTR && errno != EAGAIN)
            return -errno;
        *written += result > 0 ? (size_t)result : 0;
    }
    return 0;
}

/* Cuts off a part-written report, but only if nothing but that lies beyond `size_before`. */
static bool take_back(const struct sink *sink, off_t size_before, size_t written)
{
    struct stat status;
    return size_before >= 0 && fstat(sink->descriptor, &status) == 0 &&
           status.st_size == size_before + (off_t)written &&
           ftruncate(sink->descriptor, size_before) == 0;
}

int sink_write(struct sink *sink, const struct report *report, struct error *error)
{
    if (sink->format->check && sink->format->check(report, error))
        return -EOVERFLOW;
    if (sink->path && sink->format->replaces_file)
        return replace(sink, report, error);
    struct stat status;
    bool is_file = sink->path && fstat(sink->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    off_t size_before = is_file ? status.st_size : -1;
    /* A log that was emptied, as by logrotate's copytruncate, needs its header again. */
    if (size_before == 0) {
        sink->state = (struct stream_state){0};
        sink->ends_in_mid_line = false;
    }
    struct stream_state state = sink->state;
    buffer_clear(&sink->text);
    buffer_puts(&sink->text, sink->ends_in_mid_line ? "\n" : "");
    sink->format->write(&sink->text, report, &state);

    size_t written = 0;
    int result = write_all(sink, &written);
    if (result == 0) {
        sink->state = state;
        sink->state.has_reports = true;
        sink->ends_in_mid_line = false;
        return 0;
    }
    if (written && !take_back(sink, size_before, written))
        sink->ends_in_mid_line = true;
    error_set(error, "%s: cannot write to %s", strerror(-result),
              sink->path ? sink->path : "standard output");
    return result;
}

int sink_close(struct sink *sink, struct error *error)
{
    if (!sink)
        return 0;
    int result = 0;
    /* Network file systems may report a failed write only now. */
    if (sink->path && sink->descriptor >= 0 && close(sink->descriptor) && errno != EINTR)
        result = FAIL(error, "%s: cannot write to %s", strerror(errno), sink->path);
    buffer_free(&sink->text);
    free(sink->path);
    free(sink);
    return result;
}

bool sink_is_same_file(const struct sink *a, const struct sink *b)
{
    struct stat left;
    struct stat right;
    return fstat(a->descriptor, &left) == 0 && fstat(b->descriptor, &right) == 0 &&
           S_ISREG(left.st_mode) && left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}
