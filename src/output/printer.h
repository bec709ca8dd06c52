/*
 * Reports on standard output, whose reader may stop reading for any length of time. Unlike a log,
 * it is never rotated, reopened or tried again, and a reader that leaves is no failure.
 */
#ifndef OUTPUT_PRINTER_H
#define OUTPUT_PRINTER_H

#include "output/sink.h"

struct printer {
    struct sink *sink;
    struct io_thread *writer; /* while it is busy, it has the sink, `result` and `fault` */
    int result;
    struct error fault;
    uint64_t skipped;
};

/* `may_skip` is for when other outputs must not wait for it. */
struct printer *printer_new(const struct report_format *format, bool (*stop_requested)(void),
                            bool may_skip);
/* False if the report was skipped, as the one before is still not written. */
bool printer_print(struct printer *printer, const struct report *report, int64_t timeout_ns);
/* True once a write has failed, or its reader has gone. */
bool printer_has_ended(struct printer *printer);
/* Frees it, saying on stderr what was lost. Returns 0, or -1 if anything was. */
int printer_finish(struct printer *printer);

#endif
