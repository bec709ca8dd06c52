#include "recording/encoder.h"

#include <stdlib.h>
#include <string.h>

#include "recording/block_state.h"
#include "recording/fields.h"
#include "util/alloc.h"

enum { SPARE_DECLS = 8192, SPARE_DECLS_PER_FIRST = 4 };

struct encoder {
    struct frame head; /* of the previous frame; its pointers are not used */
    struct device_list *devices;
    struct stat_layout **layouts;
    size_t layout_count, layout_capacity, decl_count, first_decl_count;
    struct block_states states;
    struct read_window windows[WINDOW_SLOTS];
    struct buffer entries;
    struct bit_writer numbers;
};

struct encoder *encoder_new(void)
{
    return xcalloc(1, sizeof(struct encoder));
}

void encoder_free(struct encoder *encoder)
{
    if (!encoder)
        return;
    device_list_unref(encoder->devices);
    for (size_t i = 0; i < encoder->layout_count; i++)
        stat_layout_unref(encoder->layouts[i]);
    free(encoder->layouts);
    block_states_free(&encoder->states);
    buffer_free(&encoder->entries);
    buffer_free(&encoder->numbers.bytes);
    free(encoder);
}

/* Returns what close_group() needs. */
static size_t open_section(struct buffer *out, enum body_section section)
{
    put_number(out, section);
    return out->length;
}

static void put_devices(struct buffer *out, const struct device_list *list)
{
    size_t start = open_section(out, BODY_DEVICES);
    put_number(out, list->unwatched);
    put_number(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        fields_put(out, &device_fields, &list->devices[i], NULL);
    put_number(out, list->topology_count);
    for (size_t i = 0; i < list->topology_count; i++)
        fields_put(out, &topology_fields, &list->topologies[i], NULL);
    close_group(out, start);
}

/* Its number, from 1. A layout that is new to the segment is written first. */
static size_t number_layout(struct encoder *encoder, struct buffer *out, struct stat_layout *layout)
{
    for (size_t number = encoder->layout_count; number > 0; number--)
        if (encoder->layouts[number - 1] == layout)
            return number;
    size_t start = open_section(out, BODY_LAYOUT);
    put_number(out, layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        const struct stat_decl *decl = &layout->stats[i];
        put_optional_text(out, decl->name);
        put_optional_text(out, decl->instance);
        put_optional_text(out, decl->meaning);
        fields_put(out, &decl_fields, decl, NULL);
    }
    close_group(out, start);
    encoder->decl_count += layout->count;
    *APPEND(encoder->layouts, encoder->layout_count, encoder->layout_capacity) =
        stat_layout_ref(layout);
    return encoder->layout_count;
}

static void put_keys(struct encoder *encoder, struct buffer *out, const struct frame *frame)
{
    bool is_same = frame->entry_count == encoder->states.count;
    for (size_t i = 0; is_same && i < frame->entry_count; i++)
        is_same = entry_key(&frame->entries[i]) == encoder->states.list[i].key;
    if (is_same)
        return;
    uint64_t *keys = xcalloc(frame->entry_count, sizeof *keys);
    size_t start = open_section(out, BODY_KEYS);
    put_number(out, frame->entry_count);
    for (size_t i = 0; i < frame->entry_count; i++) {
        keys[i] = entry_key(&frame->entries[i]);
        put_number(out, keys[i] - (i ? keys[i - 1] : 0));
    }
    close_group(out, start);
    block_states_follow(&encoder->states, keys, frame->entry_count);
    free(keys);
}

static bool is_same_memory(const void *a, const void *b, size_t size)
{
    return a == b || size == 0 || (a && b && memcmp(a, b, size) == 0);
}

static bool is_described_alike(const struct source_block *a, const struct source_block *b)
{
    return a == b ||
           (a && item_list_is_empty(b->items) && layout_of_block(a) == layout_of_block(b) &&
            a->source == b->source && a->scope == b->scope && a->state == b->state &&
            remarks_say(a->remarks, remarks_parts(b->remarks)));
}

static void put_items(struct buffer *out, const struct item_list *list)
{
    put_number(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        fields_put(out, &item_fields, &list->items[i], NULL);
    fields_put(out, &item_list_fields, list, NULL);
}

static void put_description(struct buffer *out, const struct source_block *block,
                            size_t layout_number)
{
    size_t start = out->length;
    put_optional_text(out, block->source);
    struct block_status status = {block->scope, block->state, ""};
    memcpy(status.message, block->remarks->message, sizeof status.message);
    fields_put(out, &block_status_fields, &status, NULL);
    put_number(out, layout_number);
    put_group(out, block->remarks->properties.data, block->remarks->properties.length);
    put_number(out, block->remarks->details != NULL);
    if (block->remarks->details)
        fields_put(out, &details_fields, block->remarks->details, NULL);
    if (!item_list_is_empty(block->items))
        put_items(out, block->items);
    close_group(out, start);
}

static bool is_same_window(struct read_window a, struct read_window b)
{
    return a.begun == b.begun && a.ended == b.ended;
}

static void put_entry(struct encoder *encoder, struct buffer *out, struct block_state *state,
                      const struct frame_entry *entry, bool restates)
{
    struct buffer *entries = &encoder->entries;
    const struct source_block *block = entry->block;
    struct read_window *shared = &encoder->windows[block->source_order % WINDOW_SLOTS];
    unsigned tag = (is_described_alike(state->last.block, block) ? 0 : ENTRY_DESCRIBED) |
                   (block == state->last.block ? ENTRY_REPEATS : 0) |
                   (restates ? ENTRY_RESTATES : 0) |
                   (entry->idle_samples == state->last.idle_samples ? 0 : ENTRY_NEW_IDLE);
    if (!is_same_window(entry->window, *shared))
        tag |=
            is_same_window(entry->window, state->last.window) ? ENTRY_OLD_WINDOW : ENTRY_OWN_WINDOW;
    put_number(entries, tag);
    if (tag & ENTRY_OWN_WINDOW) {
        put_difference(entries, entry->window.begun, shared->ended);
        put_difference(entries, entry->window.ended, entry->window.begun);
        *shared = entry->window;
    }
    if (tag & ENTRY_NEW_IDLE)
        put_number(entries, entry->idle_samples);
    if (tag & ENTRY_DESCRIBED)
        put_description(entries, block,
                        block->set ? number_layout(encoder, out, block->set->layout) : 0);
    if (block->set && block != state->last.block) {
        const struct value_context context =
            block_state_context(state, block->set->layout, entry->window);
        values_put(entries, &encoder->numbers, &context, block->set);
    }
    block_state_advance(state, entry);
}

static void put_entries(struct encoder *encoder, struct buffer *out, const struct frame *frame,
                        const struct frame *before)
{
    buffer_clear(&encoder->entries);
    buffer_clear(&encoder->numbers.bytes);
    for (size_t i = 0; i < WINDOW_SLOTS; i++)
        encoder->windows[i] = (struct read_window){frame->time, frame->time};
    for (size_t i = 0, old = 0; i < frame->entry_count; i++) {
        struct block_state *state = &encoder->states.list[i];
        /* A block may repeat one that was not written for this key, as across segments. */
        bool looks_back = before && state->last.block != frame->entries[i].block;
        while (looks_back && old < before->entry_count &&
               entry_key(&before->entries[old]) < state->key)
            old++;
        put_entry(encoder, out, state, &frame->entries[i],
                  looks_back && old < before->entry_count &&
                      entry_repeats(&frame->entries[i], &before->entries[old]));
    }
    bit_writer_flush(&encoder->numbers);
    put_number(out, BODY_ENTRIES);
    put_group(out, encoder->entries.data, encoder->entries.length);
    put_number(out, BODY_NUMBERS);
    put_group(out, encoder->numbers.bytes.data, encoder->numbers.bytes.length);
}

static bool is_within_limits(const struct frame *frame)
{
    size_t values = 0;
    size_t bins = 0;
    size_t items = 0;
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct source_block *block = frame->entries[i].block;
        values += block->set ? block->set->layout->count : 0;
        bins += block->set ? block->set->bin_count : 0;
        items += block->items ? block->items->count : 0;
        if (block->remarks->properties.length > MAX_RECORDED_PROPERTIES)
            return false;
    }
    return values <= MAX_FRAME_VALUES && bins <= MAX_FRAME_BINS && items <= MAX_FRAME_ITEMS &&
           frame->entry_count <= MAX_RECORDED_ENTRIES &&
           frame->burst_count <= MAX_RECORDED_BURSTS &&
           frame->devices->count <= MAX_RECORDED_DEVICES &&
           frame->devices->topology_count <= MAX_RECORDED_TOPOLOGIES;
}

bool encoder_put(struct encoder *encoder, struct buffer *out, const struct frame *frame,
                 const struct frame *before)
{
    if (!is_within_limits(frame))
        return false;
    put_number(out, BODY_HEAD);
    fields_put(out, &head_fields, frame, &encoder->head);
    encoder->head = *frame;
    if (!device_lists_are_alike(encoder->devices, frame->devices))
        put_devices(out, frame->devices);
    device_list_ref(frame->devices);
    device_list_unref(encoder->devices);
    encoder->devices = frame->devices;
    put_keys(encoder, out, frame);
    put_entries(encoder, out, frame, before);
    if (!encoder->first_decl_count)
        encoder->first_decl_count = encoder->decl_count;
    for (size_t i = 0; i < frame->events.count; i++) {
        put_number(out, BODY_EVENT);
        fields_put(out, &event_fields, &frame->events.events[i], NULL);
    }
    for (size_t i = 0; i < frame->burst_count; i++) {
        put_number(out, BODY_BURST);
        fields_put(out, &burst_fields, &frame->bursts[i], NULL);
    }
    return out->length <= MAX_RECORD_SIZE && encoder->layout_count <= MAX_SEGMENT_LAYOUTS &&
           encoder->decl_count <= MAX_SEGMENT_DECLS;
}

bool encoder_is_crowded(const struct encoder *encoder)
{
    return encoder->decl_count > SPARE_DECLS + SPARE_DECLS_PER_FIRST * encoder->first_decl_count;
}

bool device_lists_are_alike(const struct device_list *a, const struct device_list *b)
{
    return a == b || (a && a->count == b->count && a->topology_count == b->topology_count &&
                      a->unwatched == b->unwatched &&
                      is_same_memory(a->devices, b->devices, a->count * sizeof a->devices[0]) &&
                      is_same_memory(a->topologies, b->topologies,
                                     a->topology_count * sizeof *a->topologies));
}
