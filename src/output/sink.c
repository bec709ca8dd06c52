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

#include "output/exposition.h"
#include "output/formats.h"
#include "recording/records.h"
#include "util/alloc.h"
#include "util/guarded_path.h"
#include "util/paths.h"
#include "util/replace_file.h"

enum { FIRST_LINE_SIZE = 1024, MAX_NAME_TRIES = 1000, LAST_WAIT_MS = 1000, PART_SIZE = 1 << 16 };

#define OPEN_FLAGS (O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)
#define NAME_IS_TAKEN "it is already being written, by another run or another --log"

static struct sink *sink_new(const struct report_format *format, const char *path, int descriptor)
{
    struct sink *sink = xcalloc(1, sizeof *sink);
    sink->format = format;
    sink->path = path ? xstrdup(path) : NULL;
    sink->descriptor = descriptor;
    sink->size_seen = -1;
    sink->metrics = path && format->gather ? xcalloc(1, sizeof *sink->metrics) : NULL;
    return sink;
}

struct sink *sink_for_stdout(const struct report_format *format)
{
    return sink_new(format, NULL, STDOUT_FILENO);
}

/* Editors and spreadsheets add a byte order mark and CRLF when they save. */
static const char *first_line_of(char *start)
{
    char *line = start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    line[strcspn(line, "\r\n")] = '\0';
    return line;
}

bool sink_could_have_written(const struct report_format *format, int descriptor)
{
    char start[FIRST_LINE_SIZE] = {0};
    ssize_t size = pread(descriptor, start, sizeof start - 1, 0);
    struct error unused;
    if (format->check_signature)
        return size >= (ssize_t)format->signature_size &&
               format->check_signature(start, format->signature_size, &unused) == 0;
    const char *line = first_line_of(start);
    if (format->resume)
        return line[0] && format->resume(&(struct stream_state){0}, line, &unused) == 0;
    return line[0] == '#' && strstr(line, " since baseline '");
}

static int resume(struct sink *sink, const struct guarded_path *file, off_t size,
                  struct error *error)
{
    char start[FIRST_LINE_SIZE] = {0};
    char last = '\n';
    int reader = open(file->path.data, O_RDONLY | O_CLOEXEC | O_NONBLOCK | file->open_flags);
    bool read_ok = reader >= 0 && pread(reader, start, sizeof start - 1, 0) >= 0 &&
                   pread(reader, &last, 1, size - 1) >= 0;
    int reason = errno;
    if (reader >= 0)
        close(reader);
    if (!read_ok)
        return FAIL(error, "cannot read what it holds: %s", strerror(reason));
    size_t whole = sink->format->signature_size;
    if (sink->format->check_signature)
        return sink->format->check_signature(start, size < (off_t)whole ? (size_t)size : whole,
                                             error);
    sink->ends_in_mid_line = last != '\n';
    return sink->format->resume ? sink->format->resume(&sink->state, first_line_of(start), error)
                                : 0;
}

/* It keeps no descriptor of the file. A link is followed, so that what it points to is replaced. */
static int open_to_replace(struct sink *sink, const struct guarded_path *file, struct error *error)
{
    struct stat status;
    struct error reason;
    bool exists = stat(file->path.data, &status) == 0;
    int fault = replace_file_check(file->path.data);
    if (fault)
        return FAIL(error, "cannot make files beside log %s: %s", sink->path, strerror(-fault));
    if (exists && !S_ISREG(status.st_mode))
        return FAIL(error, "will not replace %s: it is no regular file", sink->path);
    if (exists && status.st_size && resume(sink, file, status.st_size, &reason))
        return FAIL(error, "will not replace %s: %.256s", sink->path, reason.text);
    if (!name_lock_take(&sink->lock, file->path.data))
        return FAIL(error, "will not replace %s: " NAME_IS_TAKEN, sink->path);
    return 0;
}

/* A thousand links have megabytes of metrics, so their text is never held whole. */
static const struct buffer *next_part(void *context)
{
    struct sink *sink = context;
    buffer_clear(&sink->text);
    return exposition_write_part(sink->metrics, &sink->text, PART_SIZE) ? &sink->text : NULL;
}

static int replace(struct sink *sink, struct error *error)
{
    struct guarded_path file;
    struct error reason;
    int result = -EACCES;
    bool is_found = guarded_path_find(&file, sink->path, &reason) == 0;
    if (is_found && !name_lock_take(&sink->lock, file.path.data)) {
        error_set(&reason, NAME_IS_TAKEN);
    } else if (is_found) {
        result = replace_file_in_parts(file.path.data, next_part, sink, MAY_BE_LOST_IN_A_CRASH,
                                       &sink->access);
        error_set(&reason, "%s", strerror(-result));
    }
    guarded_path_free(&file);
    exposition_free(sink->metrics);
    if (result)
        error_set(error, "%.512s: cannot write to %s", reason.text, sink->path);
    return result;
}

static int create_file(const char *path, struct file_access access)
{
    int descriptor = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, PRIVATE_MODE);
    if (descriptor >= 0)
        file_access_apply(descriptor, access);
    return descriptor;
}

/*
 * With O_CREAT, fs.protected_regular refuses another user's file in /tmp, even to root. That is as
 * it should be, but for a file that we gave to the caller.
 */
static int open_file(const struct guarded_path *file, struct file_access if_new)
{
    int descriptor = create_file(file->path.data, if_new);
    if (descriptor >= 0 || errno != EEXIST)
        return descriptor;
    bool is_callers = file->walk.file.st_mode && file->walk.file.st_uid == if_new.owner;
    return open(file->path.data, OPEN_FLAGS | file->open_flags | (is_callers ? 0 : O_CREAT),
                PRIVATE_MODE);
}

static int open_to_append(struct sink *sink, const struct guarded_path *file, struct error *error)
{
    sink->descriptor = open_file(file, sink->access);
    if (sink->descriptor < 0)
        return FAIL(error, "cannot open log %s: %s", sink->path, strerror(errno));
    struct stat status;
    struct error reason;
    if (fstat(sink->descriptor, &status) || !S_ISREG(status.st_mode))
        return 0;
    if (sink->format->lock && !sink->format->lock(sink->descriptor))
        return FAIL(error, "will not append to %s: another process is recording to it", sink->path);
    if (status.st_size && resume(sink, file, status.st_size, &reason))
        return FAIL(error, "will not append to %s: %.256s", sink->path, reason.text);
    return 0;
}

struct file_access sink_usual_access(const struct report_format *format)
{
    return file_access_of_caller(format == &prometheus_format ? PUBLIC_MODE : PRIVATE_MODE);
}

struct sink *sink_open(const char *path, struct file_access if_new, struct error *error)
{
    const struct report_format *format = report_format_of_file(path, error);
    if (!format)
        return NULL;
    struct sink *sink = sink_new(format, path, -1);
    sink->access = if_new;
    struct guarded_path file;
    struct error reason;
    int result = guarded_path_find(&file, path, &reason);
    if (result)
        error_set(error, "cannot open log %s: %.512s", path, reason.text);
    else
        result = (sink->metrics ? open_to_replace : open_to_append)(sink, &file, error);
    guarded_path_free(&file);
    if (result == 0)
        return sink;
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
        descriptor = create_file(path.data, file_access_of_caller(PRIVATE_MODE));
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
static int write_all(struct sink *sink, size_t *written)
{
    const struct buffer *text = &sink->text;
    struct pollfd room = {.fd = sink->descriptor, .events = POLLOUT};
    while (*written < text->length) {
        size_t size = text->length - *written;
        /* Once we are told to stop, a reader that has stopped reading must not keep us. */
        bool stopping = sink->stop_requested && sink->stop_requested();
        int ready = poll(&room, 1, sink->has_timed_out ? 0 : LAST_WAIT_MS);
        sink->has_timed_out = ready == 0 && stopping;
        if (sink->has_timed_out)
            return -ETIMEDOUT;
        if (ready <= 0)
            continue;
        if (stopping && size > PIPE_BUF)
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

/* -1 for what is no file of ours, such as a pipe. */
static off_t size_of_file(struct sink *sink)
{
    struct stat status;
    if (!sink->path ||
        (sink->descriptor < 0 ? stat(sink->path, &status) : fstat(sink->descriptor, &status)) ||
        !S_ISREG(status.st_mode))
        return -1;
    sink->file = status;
    sink->access = file_access_of(&status);
    return status.st_size;
}

uint64_t sink_size(struct sink *sink)
{
    off_t size = size_of_file(sink);
    return size < 0 ? 0 : (uint64_t)size;
}

bool sink_was_emptied(const struct sink *sink)
{
    return sink->size_seen == 0;
}

static int append(struct sink *sink, struct error *error)
{
    size_t written = 0;
    int result = write_all(sink, &written);
    if (result == 0) {
        sink->ends_in_mid_line = false;
        return 0;
    }
    if (written && !take_back(sink, sink->size_seen, written))
        sink->ends_in_mid_line = true;
    error_set(error, "%s: cannot write to %s", strerror(-result),
              sink->path ? sink->path : "standard output");
    return result;
}

void sink_look(struct sink *sink)
{
    sink->size_seen = sink->metrics ? -1 : size_of_file(sink);
}

int sink_compose(struct sink *sink, const struct report *report, struct error *error)
{
    if (sink->format->check && sink->format->check(report, error))
        return -EOVERFLOW;
    /* A log that was emptied, as by logrotate's copytruncate, needs its header again. */
    if (sink_was_emptied(sink)) {
        sink->state = (struct stream_state){0};
        sink->ends_in_mid_line = false;
    }
    sink->state_after_text = sink->state;
    if (sink->metrics) {
        exposition_free(sink->metrics);
        sink->format->gather(sink->metrics, report);
        return 0;
    }
    buffer_clear(&sink->text);
    buffer_puts(&sink->text, sink->ends_in_mid_line ? "\n" : "");
    sink->format->write(&sink->text, report, &sink->state_after_text);
    sink->state_after_text.has_reports = true;
    return 0;
}

void sink_compose_records(struct sink *sink, const struct buffer *records)
{
    /* A file may have been cut within its signature. */
    size_t signed_bytes = sink->state.has_reports ? SIGNATURE_SIZE : 0;
    if (sink->size_seen >= 0)
        signed_bytes = sink->size_seen < SIGNATURE_SIZE ? (size_t)sink->size_seen : SIGNATURE_SIZE;
    buffer_clear(&sink->text);
    buffer_append(&sink->text, &RECORDING_SIGNATURE[signed_bytes], SIGNATURE_SIZE - signed_bytes);
    buffer_append(&sink->text, records->data, records->length);
    sink->state_after_text = (struct stream_state){.has_reports = true};
}

int sink_deliver(struct sink *sink, struct error *error)
{
    int result = sink->metrics ? replace(sink, error) : append(sink, error);
    if (result == 0)
        sink->state = sink->state_after_text;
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
    name_lock_release(&sink->lock);
    buffer_free(&sink->text);
    if (sink->metrics)
        exposition_free(sink->metrics);
    free(sink->metrics);
    free(sink->path);
    free(sink);
    return result;
}

bool sink_has_moved(const struct sink *sink)
{
    struct stat named;
    if (sink->descriptor < 0 || !sink->file.st_mode)
        return false;
    if (stat(sink->path, &named))
        return errno == ENOENT || errno == ENOTDIR || errno == ESTALE;
    return !is_same_file(&sink->file, &named);
}
