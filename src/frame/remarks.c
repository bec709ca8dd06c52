#include "frame/remarks.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

struct source_remarks *remarks_new(void)
{
    struct source_remarks *remarks = xcalloc(1, sizeof *remarks);
    atomic_init(&remarks->references, 1);
    return remarks;
}

struct source_remarks *remarks_ref(struct source_remarks *remarks)
{
    atomic_fetch_add(&remarks->references, 1);
    return remarks;
}

void remarks_unref(struct source_remarks *remarks)
{
    if (!remarks || atomic_fetch_sub(&remarks->references, 1) != 1)
        return;
    free(remarks->details);
    buffer_free(&remarks->properties);
    free(remarks);
}

static bool is_same_buffer(const struct buffer *a, const struct buffer *b)
{
    return a == b ||
           (a->length == b->length && (!a->length || memcmp(a->data, b->data, a->length) == 0));
}

static bool are_same_details(const struct device_details *a, const struct device_details *b)
{
    return a == b || (a && b && device_details_equal(a, b));
}

bool remarks_say(const struct source_remarks *remarks, struct remarks_parts parts)
{
    return (parts.message[0] ? strncmp(remarks->message, parts.message, SOURCE_MESSAGE_SIZE) == 0
                             : !remarks->message[0]) &&
           are_same_details(remarks->details, parts.details) &&
           is_same_buffer(&remarks->properties, parts.properties);
}

void remarks_set(struct source_remarks **held, struct remarks_parts parts)
{
    if (*held && remarks_say(*held, parts))
        return;
    struct source_remarks *remarks = remarks_new();
    text_copy(remarks->message, sizeof remarks->message, parts.message);
    if (parts.details)
        remarks->details = xmemdup(parts.details, sizeof *parts.details);
    buffer_copy(&remarks->properties, parts.properties);
    remarks_unref(*held);
    *held = remarks;
}

void remarks_share(struct source_remarks **held, struct source_remarks *remarks)
{
    if (*held == remarks)
        return;
    remarks_unref(*held);
    *held = remarks_ref(remarks);
}
