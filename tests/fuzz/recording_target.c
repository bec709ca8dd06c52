#include <stdlib.h>

#include "opened_recording.h"
#include "outputs.h"
#include "recording/records.h"

/* A zstd frame with a window of 128 KiB, and one of its blocks that is not compressed. */
static void append_stored(struct buffer *out, struct input_part plain, bool begins_frame)
{
    static const char frame_header[] = "\x28\xb5\x2f\xfd\x00\x38";
    if (begins_frame)
        buffer_append(out, frame_header, sizeof frame_header - 1);
    size_t header = plain.size << 3;
    buffer_append(out, (char[]){(char)header, (char)(header >> 8), (char)(header >> 16)}, 3);
    buffer_append(out, plain.data, plain.size);
}

static void seal(struct buffer *out, const struct parts *parts)
{
    buffer_append(out, RECORDING_SIGNATURE, SIGNATURE_SIZE);
    unsigned previous = AS_IT_IS;
    for (const struct input_part *part = parts->list; part < parts->list + parts->count; part++) {
        if (part->size < LABEL_AT)
            continue;
        unsigned type = (unsigned char)part->data[TYPE_AT];
        size_t body_at = LABEL_AT + (size_t)(unsigned char)part->data[LABEL_SIZE_AT];
        if (type == AS_IT_IS || body_at > part->size) {
            buffer_append(out, part->data + LABEL_AT, part->size - LABEL_AT);
            continue;
        }
        size_t start = record_open(out);
        buffer_append(out, part->data + LABEL_AT, body_at - LABEL_AT);
        if (body_at < part->size)
            append_stored(out, (struct input_part){part->data + body_at, part->size - body_at},
                          type != RECORD_FRAME || previous != RECORD_FRAME);
        record_close(out, start, type);
        previous = type;
    }
}

void fuzz_recording(struct input_part input)
{
    const struct parts parts = parts_of(input);
    struct buffer sealed = {0};
    seal(&sealed, &parts);
    const char *path = put_file("r.nicstat", (struct input_part){sealed.data, sealed.length});
    buffer_free(&sealed);
    /* Jumping to the end is what reads seek summaries. */
    const char *from = input.size % 3 ? NULL : "--from=-1s";
    outputs_replay(input.size, ARGUMENTS("--no-config", "--replay", path, from));
}
