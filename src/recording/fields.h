/* Structures as groups of fields, to which later versions may add. */
#ifndef RECORDING_FIELDS_H
#define RECORDING_FIELDS_H

#include "recording/bytes.h"
#include "recording/format.h"

struct field_table;

/* The fields of a block and of its remarks that are recorded together. */
struct block_status {
    enum source_scope scope;
    enum source_state state;
    char message[SOURCE_MESSAGE_SIZE];
};

extern const struct field_table segment_fields, label_fields, head_fields, device_fields,
    topology_fields, details_fields, block_status_fields, decl_fields, event_fields, burst_fields,
    item_list_fields, item_fields;

/* Numbers are written as differences from those of `reference`, or with NULL from zero. */
void fields_put(struct buffer *out, const struct field_table *table, const void *value,
                const void *reference);
/* `value` comes in as that reference. A field that the group lacks stays as it is. */
void fields_get(struct cursor *in, const struct field_table *table, void *value);

/* Texts that a structure only points to. NULL is written too, and is not the empty text. */
void put_optional_text(struct buffer *out, const char *text);
/* Returns `room`, which holds MAX_RECORDED_TEXT bytes, or NULL. */
const char *get_optional_text(struct cursor *in, char *room);

#endif
