/* A sink is a file or stream that takes whole reports. */
#ifndef OUTPUT_SINK_H
#define OUTPUT_SINK_H

#include "output/report.h"

struct sink {
    const struct report_format *format;
    char *path; /* NULL for standard output */
    int descriptor;
    bool ends_in_mid_line;
    struct stream_state state;
    struct buffer text;
    bool (*is_hurried)(void); /* optional: true if a write may no longer wait for ever */
};

struct sink *sink_for_stdout(const struct report_format *format);
/* Appends, and refuses a file in some other format. The extension decides the format. */
struct sink *sink_open(const char *path, struct error *error);
/* Makes a new file in the current directory, named for the device and the time. */
struct sink *sink_create(const char *device, int64_t wall, const char *extension,
                         struct error *error);

/* Returns 0 or -errno. A file is left with the whole report or none of it. */
int sink_write(struct sink *sink, const struct report *report, struct error *error);
/* The same for a sink of recording_format, which puts the signature first where it is lacking. */
int sink_write_records(struct sink *sink, const struct buffer *records, struct error *error);
/* Frees it. Returns 0, or -1 if closing showed that data was lost. */
int sink_close(struct sink *sink, struct error *error);

bool sink_is_at(const struct sink *sink, const char *path);
/* 0 for what is no file, such as a pipe. */
uint64_t sink_size(const struct sink *sink);
bool sink_was_emptied(const struct sink *sink);
/* Whether an open file begins as a log in this format would. */
bool sink_could_have_written(const struct report_format *format, int descriptor);

#endif
