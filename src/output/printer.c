#include "output/printer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/io_thread.h"

struct printer *printer_new(const struct report_format *format, bool (*stop_requested)(void),
                            bool may_skip)
{
    struct printer *printer = xcalloc(1, sizeof *printer);
    printer->sink = sink_for_stdout(format);
    printer->sink->stop_requested = stop_requested;
    printer->writer = may_skip ? io_thread_new("print", stop_requested) : NULL;
    return printer;
}

static void deliver(void *argument)
{
    struct printer *printer = argument;
    printer->result = sink_deliver(printer->sink, &printer->fault);
}

bool printer_print(struct printer *printer, const struct report *report, int64_t timeout_ns)
{
    if (!io_thread_wait(printer->writer, timeout_ns == NO_TIMEOUT ? timeout_ns : 0)) {
        printer->skipped++;
        return false;
    }
    if (printer->result == 0)
        printer->result = sink_compose(printer->sink, report, &printer->fault);
    if (printer->result == 0)
        (void)io_thread_run(printer->writer, deliver, printer, timeout_ns);
    return true;
}

bool printer_has_ended(struct printer *printer)
{
    return !io_thread_is_busy(printer->writer) && printer->result;
}

int printer_finish(struct printer *printer)
{
    if (!printer)
        return 0;
    if (!io_thread_wait(printer->writer, NO_TIMEOUT)) {
        log_error("cannot write to standard output: it is not being read");
        return -1;
    }
    /* A reader that has had enough, as `head` does, is no failure. */
    bool failed = printer->result != -EPIPE && (printer->result || printer->skipped);
    if (failed && printer->result)
        log_error("%s", printer->fault.text);
    else if (failed)
        log_error("standard output was not being read; it lacks %" PRIu64 " report%s",
                  printer->skipped, printer->skipped == 1 ? "" : "s");
    io_thread_free(printer->writer);
    (void)sink_close(printer->sink, &printer->fault);
    free(printer);
    return failed ? -1 : 0;
}
