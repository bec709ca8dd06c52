#include "sources/api/source.h"

#include <errno.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "util/alloc.h"

enum { DUMP_FROM_DEVICES = 4 };

enum source_status source_call_say(struct source_call *call, enum source_status status,
                                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->message, sizeof call->message, format, arguments);
    va_end(arguments);
    return status;
}

void source_call_note(struct source_call *call, struct reading_note note)
{
    if (note.carried || note.is_short || note.is_new || note.is_final)
        *APPEND(call->notes, call->note_count, call->note_capacity) = note;
}

void properties_add(struct buffer *properties, const char *key, const char *value)
{
    if (value[0])
        buffer_printf(properties, "%s%c%s%c", key, '\0', value, '\0');
}

enum source_status source_call_errno(struct source_call *call, int error, const char *what)
{
    bool lacking = error == EOPNOTSUPP || error == ENOENT || error == EAFNOSUPPORT;
    return source_call_say(call, lacking ? SOURCE_UNSUPPORTED : SOURCE_FAILED, "cannot read %s: %s",
                           what, strerror(error));
}

enum source_status source_call_no_device(struct source_call *call, const char *what)
{
    char name[IF_NAMESIZE];
    if (!if_indextoname((unsigned)call->device->ifindex, name))
        return SOURCE_GONE;
    return source_call_errno(call, ENODEV, what);
}

bool recheck_is_due(const struct recheck *recheck, const struct device *device, int64_t now)
{
    return recheck->revision != device->revision || now >= recheck->at;
}

void recheck_later(struct recheck *recheck, const struct device *device)
{
    *recheck = (struct recheck){clock_monotonic() + RECHECK_PERIOD, device->revision};
}

HOT bool worth_a_dump(const struct device_list *devices)
{
    return devices->count >= DUMP_FROM_DEVICES && devices->count >= devices->unwatched;
}
