#include "sources/source.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum source_status probe_say(struct probe *probe, enum source_status status, const char *format,
                             ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(probe->message, sizeof probe->message, format, arguments);
    va_end(arguments);
    return status;
}

enum source_status probe_errno(struct probe *probe, int error, const char *what)
{
    bool lacking = error == EOPNOTSUPP || error == ENOENT || error == EAFNOSUPPORT;
    return probe_say(probe, lacking ? SOURCE_UNSUPPORTED : SOURCE_FAILED, "cannot read %s: %s",
                     what, strerror(error));
}
