/* A file of /proc that is read every round. */
#ifndef SOURCES_KERNEL_POLLED_FILE_H
#define SOURCES_KERNEL_POLLED_FILE_H

#include "stats/meter.h"
#include "util/buffer.h"

/*
 * It is kept open, which spares the kernel the path and, for a file of over a page, formatting it
 * again for each doubling of its buffer. All zeros is closed.
 */
struct polled_file {
    bool is_open;
    int descriptor;
    struct read_window window; /* of the latest reading */

    bool has_looked;               /* for `shared` */
    struct shared_reading *shared; /* or NULL */
    uint64_t last_reading;         /* the number of the one that it had from there */
};

/* Returns 0 or -errno. The path must be the same each time. */
int polled_file_read(struct polled_file *file, struct buffer *text, const char *proc,
                     const char *path);
void polled_file_close(struct polled_file *file);

/*
 * From here until the next call, two sources that want the same file share one reading of it.
 * Neither is ever given the same reading twice.
 */
void polled_files_begin_round(void);
/* An open file of /proc/net keeps its namespace alive. No source may be reading. */
void polled_files_close_shared(void);
/*
 * The same for a thread that reads one namespace after another, and calls this at each. It shares
 * no reading with other threads. The second frees what it has kept.
 */
void polled_files_begin_visit(void);
void polled_files_end_visits(void);
/* The number of the calling thread's present visit; 0 if it makes none. */
uint64_t polled_files_visit(void);

#endif
