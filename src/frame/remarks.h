/* What a source says of a device besides its values. Once shared it never changes. */
#ifndef FRAME_REMARKS_H
#define FRAME_REMARKS_H

#include "frame/device.h"
#include "util/buffer.h"

enum { SOURCE_MESSAGE_SIZE = 160 };

struct source_remarks {
    atomic_uint references;
    struct device_details *details; /* owned; NULL unless this source supplies them */
    struct buffer properties;       /* keys and values in turn, each terminated */
    char message[SOURCE_MESSAGE_SIZE];
};

/* The same parts, borrowed. */
struct remarks_parts {
    const char *message;
    const struct device_details *details;
    const struct buffer *properties;
};

/* It says nothing yet. */
struct source_remarks *remarks_new(void);
struct source_remarks *remarks_ref(struct source_remarks *remarks);
void remarks_unref(struct source_remarks *remarks);

static inline struct remarks_parts remarks_parts(const struct source_remarks *remarks)
{
    return (struct remarks_parts){remarks->message, remarks->details, &remarks->properties};
}

bool remarks_say(const struct source_remarks *remarks, struct remarks_parts parts);
/* Makes `*held`, which may be NULL, a reference to remarks that say this. */
void remarks_set(struct source_remarks **held, struct remarks_parts parts);
/* Makes it a reference to these. */
void remarks_share(struct source_remarks **held, struct source_remarks *remarks);

#endif
