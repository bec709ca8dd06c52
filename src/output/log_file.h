/*
 * The file end of one log. A write takes three steps, so that those which may block can run on
 * another thread and need nothing but this. Each step leaves its outcome in `result`.
 */
#ifndef OUTPUT_LOG_FILE_H
#define OUTPUT_LOG_FILE_H

#include "output/rotation.h"
#include "output/sink.h"
#include "recording/recorder.h"

struct log_file {
    struct rotation files;
    bool (*stop_requested)(void);
    bool of_tree;
    int64_t wall;    /* the time to turn to */
    uint64_t missed; /* reports since the last that it took */
    bool is_cut;     /* the input lacks frames after the last that it took */

    struct sink *sink;         /* NULL while logging is off, or its file cannot be opened */
    struct recorder *recorder; /* NULL unless a recording has begun in that sink */
    int result;                /* 0, or negative */
    unsigned failed_closes;
    bool was_moved;    /* the file was deleted or renamed; for the caller to clear */
    struct stat found; /* by log_file_find(); all zeros unless it is a regular file */
    struct error fault;
};

const char *log_file_name(const struct log_file *file);
bool log_file_is_stdout(const struct log_file *file);

/* Sets the name for its time, and looks at what has that name now. */
void log_file_find(struct log_file *file);
/* Has the file open that its time belongs in. */
void log_file_turn(struct log_file *file);
/* These two never block. */
void log_file_compose_report(struct log_file *file, const struct report *report);
void log_file_compose_frame(struct log_file *file, const struct frame_to_write *to_write);
void log_file_deliver(struct log_file *file);

void log_file_close(struct log_file *file);

#endif
