#include "output/printer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/errand.h"

struct printer *printer_new(const struct report_format *format, bool (*is_hurried)(void),
                            bool may_skip)
{
    struct printer *printer = xcalloc(1, sizeof *printer);
    printer->sink = sink_for_stdout(format);
    printer->sink->is_hurried = is_hurried;
    printer->writer = may_skip ? errand_new(is_hurried) : NULL;
    return printer;
}

static void deliver(void *argument)
{
    struct printer *printer = argument;
    printer->result = sink_deliver(printer->sink, &printer->fault);
}

bool printer_print(struct printer *printer, const struct report *report, int64_t patience)
{
    if (!errand_wait(printer->writer, patience == ENDLESS_PATIENCE ? patience : 0)) {
        printer->skipped++;
        return false;
    }
    if (printer->result == 0)
        printer->result = sink_compose(printer->sink, report, &printer->fault);
    if (printer->result == 0)
        (void)errand_run(printer->writer, deliver, printer, patience);
    return true;
}

bool printer_has_ended(struct printer *printer)
{
    return !errand_is_busy(printer->writer) && printer->result;
}

int printer_finish(struct printer *printer)
{
    if (!printer)
        return 0;
    if (!errand_wait(printer->writer, ENDLESS_PATIENCE)) {
        complain("cannot write to standard output: it is not being read");
        return -1;
    }
    /* A reader that has had enough, as `head` does, is no failure. */
    bool failed = printer->result != -EPIPE && (printer->result || printer->skipped);
    if (failed && printer->result)
        complain("%s", printer->fault.text);
    else if (failed)
        complain("standard output was not being read; it lacks %" PRIu64 " report%s",
                 printer->skipped, printer->skipped == 1 ? "" : "s");
    errand_free(printer->writer);
    (void)sink_close(printer->sink, &printer->fault);
    free(printer);
    return failed ? -1 : 0;
}
