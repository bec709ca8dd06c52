/* A sink is a file or stream that takes whole reports. */
#ifndef OUTPUT_SINK_H
#define OUTPUT_SINK_H

#include "output/report.h"
#include "util/file_access.h"
#include "util/name_lock.h"

struct sink {
    const struct report_format *format;
    char *path; /* NULL for standard output */
    int descriptor;
    struct stat file;          /* as last seen; all zeros unless it is a regular file */
    struct file_access access; /* that file's, or what a new one is to get */
    struct name_lock lock;     /* of a file that is replaced */
    bool ends_in_mid_line, has_timed_out;
    struct stream_state state;
    int64_t size_seen;          /* by sink_look(); -1 for what is no file */
    struct buffer text;         /* to deliver */
    struct exposition *metrics; /* in its place, for a file that is replaced; else NULL */
    struct stream_state state_after_text;
    bool (*stop_requested)(void); /* optional: true if a write may no longer wait for ever */
};

struct sink *sink_for_stdout(const struct report_format *format);
/* For the first file of a log: private to the caller, but for metrics, which another user reads. */
struct file_access sink_usual_access(const struct report_format *format);
/* Appends, and refuses a file in some other format. The extension decides the format. */
struct sink *sink_open(const char *path, struct file_access if_new, struct error *error);
/* Makes a new file in the current directory, named for the device and the time. */
struct sink *sink_create(const char *device, int64_t wall, const char *extension,
                         struct error *error);

/*
 * A write takes three steps, of which composing never blocks. They return 0 or -errno. A file is
 * left with the whole report or none of it.
 */
void sink_look(struct sink *sink);
int sink_compose(struct sink *sink, const struct report *report, struct error *error);
/* For a sink of recording_format. It puts the signature first where that is lacking. */
void sink_compose_records(struct sink *sink, const struct buffer *records);
int sink_deliver(struct sink *sink, struct error *error);
/* Frees it. Returns 0, or -1 if closing showed that data was lost. */
int sink_close(struct sink *sink, struct error *error);

/* Whether its name no longer leads to the file, as after `rm` or logrotate. */
bool sink_has_moved(const struct sink *sink);
/* Looks again. 0 for what is no file, such as a pipe. */
uint64_t sink_size(struct sink *sink);
/* As of the last look. */
bool sink_was_emptied(const struct sink *sink);
/* Whether an open file begins as a log in this format would. */
bool sink_could_have_written(const struct report_format *format, int descriptor);

#endif
