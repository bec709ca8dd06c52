#include "recording/decoder.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "frame/frame_copy.h"
#include "names/renamed.h"
#include "recording/block_state.h"
#include "recording/fields.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Segments repeat their layouts, and one that is known again spares everyone matching names. */
struct known_layout {
    struct stat_layout *layout;
    struct buffer bytes;
};

struct decoder {
    bool failed;
    struct frame head;
    struct device_list *devices;
    struct known_layout *layouts; /* those from `layout_count` on are of earlier segments */
    size_t layout_count, known_count, known_capacity, decl_count;
    struct block_states states, former_states;
    struct read_window windows[WINDOW_SLOTS];
    size_t values_allowed, bins_allowed, items_allowed;
    void *texts; /* a tsearch() tree */
    size_t text_size;
};

struct decoder *decoder_new(void)
{
    return xcalloc(1, sizeof(struct decoder));
}

static void forget_layouts_from(struct decoder *decoder, size_t first)
{
    for (; decoder->known_count > first; decoder->known_count--) {
        stat_layout_unref(decoder->layouts[decoder->known_count - 1].layout);
        buffer_free(&decoder->layouts[decoder->known_count - 1].bytes);
    }
}

void decoder_restart(struct decoder *decoder, bool follows)
{
    block_states_free(&decoder->former_states);
    if (follows && !decoder->failed)
        decoder->former_states = decoder->states;
    else
        block_states_free(&decoder->states);
    decoder->states = (struct block_states){0};
    device_list_unref(decoder->devices);
    decoder->devices = NULL;
    decoder->head = (struct frame){0};
    decoder->layout_count = decoder->decl_count = 0;
    decoder->failed = false;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    decoder_restart(decoder, false);
    forget_layouts_from(decoder, 0);
    free(decoder->layouts);
    tdestroy(decoder->texts, free);
    free(decoder);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static const char *get_kept_text(struct decoder *decoder, struct cursor *in)
{
    enum { OVERHEAD = 64 };
    char room[MAX_RECORDED_TEXT];
    if (!get_optional_text(in, room))
        return NULL;
    const char *const *kept = tfind(room, &decoder->texts, compare_texts);
    if (kept)
        return *kept;
    if (decoder->text_size > MAX_KEPT_TEXT) {
        decoder->failed = true;
        return NULL;
    }
    decoder->text_size += strlen(room) + OVERHEAD;
    kept = must_have(tsearch(xstrdup(room), &decoder->texts, compare_texts));
    return *kept;
}

static void get_devices(struct decoder *decoder, struct cursor in)
{
    size_t unwatched = get_at_most(&in, UINT32_MAX);
    struct device_list *list = device_list_new(get_at_most(&in, MAX_RECORDED_DEVICES));
    list->unwatched = unwatched;
    for (size_t i = 0; i < list->count && !decoder->failed; i++) {
        struct device *device = &list->devices[i];
        fields_get(&in, &device_fields, device);
        decoder->failed |= device->id == NO_DEVICE || (i && device->id <= device[-1].id);
        /* Parents come first, or else a walk upwards might never end. */
        if (device->parent_id >= device->id)
            device->parent_id = 0;
    }
    list->topology_count = get_at_most(&in, MAX_RECORDED_TOPOLOGIES);
    list->topologies = xcalloc(list->topology_count, sizeof *list->topologies);
    for (size_t i = 0; i < list->topology_count && !decoder->failed; i++)
        fields_get(&in, &topology_fields, &list->topologies[i]);
    device_list_unref(decoder->devices);
    decoder->devices = list;
}

static bool is_index(int32_t index, size_t count)
{
    return index == STAT_NONE || (index >= 0 && (size_t)index < count);
}

static struct stat_layout *get_decls(struct decoder *decoder, struct cursor in, size_t count)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    while (layout->count < count && !decoder->failed) {
        char name[MAX_RECORDED_TEXT];
        char instance[MAX_RECORDED_TEXT];
        struct stat_decl decl = {.name = renamed_current_name(get_optional_text(&in, name))};
        decl.instance = get_optional_text(&in, instance);
        decl.meaning = get_kept_text(decoder, &in);
        fields_get(&in, &decl_fields, &decl);
        decoder->failed |= !decl.name || !is_index(decl.packets, count) ||
                           !is_index(decl.part_of, count) || !is_index(decl.watches, count) ||
                           decl.queue < STAT_NONE || decl.cpu < STAT_NONE ||
                           decl.priority < STAT_NONE || stat_layout_add(layout, &decl) < 0;
    }
    return layout;
}

static void get_layout(struct decoder *decoder, struct cursor in)
{
    const struct cursor whole = in;
    size_t size = cursor_left(&whole);
    size_t count = get_at_most(&in, MAX_SEGMENT_DECLS - decoder->decl_count);
    size_t at = decoder->layout_count;
    decoder->failed |= at == MAX_SEGMENT_LAYOUTS;
    if (decoder->failed)
        return;
    if (at == decoder->known_count || decoder->layouts[at].bytes.length != size ||
        memcmp(decoder->layouts[at].bytes.data, whole.at, size) != 0) {
        forget_layouts_from(decoder, at);
        struct known_layout *known =
            APPEND(decoder->layouts, decoder->known_count, decoder->known_capacity);
        known->layout = get_decls(decoder, in, count);
        if (!decoder->failed)
            buffer_append(&known->bytes, (const char *)whole.at, size);
    }
    decoder->layout_count++;
    decoder->decl_count += count;
}

static void get_keys(struct decoder *decoder, struct cursor in)
{
    size_t count = get_at_most(&in, MAX_RECORDED_ENTRIES);
    uint64_t *keys = xcalloc(count, sizeof *keys);
    for (size_t i = 0; i < count && !decoder->failed; i++) {
        keys[i] = get_number(&in) + (i ? keys[i - 1] : 0);
        decoder->failed |= i && keys[i] <= keys[i - 1];
    }
    if (!decoder->failed)
        block_states_follow(&decoder->states, keys, count);
    free(keys);
}

static struct item_list *get_items(struct decoder *decoder, struct cursor *in)
{
    struct item_list *list = xcalloc(1, sizeof *list);
    size_t count = get_at_most(in, decoder->items_allowed);
    decoder->items_allowed -= count;
    for (; count && !decoder->failed; count--) {
        struct item item = {0};
        fields_get(in, &item_fields, &item);
        item_list_add(list, &item);
    }
    /* A later writer may list more than there is room for here. */
    struct item_list rest = {0};
    fields_get(in, &item_list_fields, &rest);
    list->is_short = rest.is_short;
    list->most_missed += rest.most_missed;
    for (size_t at = 0; at < ITEM_COUNTS; at++)
        list->rest[at] += rest.rest[at];
    return list;
}

/* Returns the block's layout, or NULL. */
static struct stat_layout *get_description(struct decoder *decoder, struct cursor in,
                                           struct source_block *block)
{
    block->source = get_kept_text(decoder, &in);
    struct block_status status = {0};
    fields_get(&in, &block_status_fields, &status);
    block->scope = status.scope;
    block->state = status.state;
    memcpy(block->remarks->message, status.message, sizeof status.message);
    size_t number = get_at_most(&in, decoder->layout_count);
    struct cursor properties = get_group(&in);
    decoder->failed |= !block->source || cursor_left(&properties) > MAX_RECORDED_PROPERTIES;
    if (cursor_left(&properties))
        buffer_append(&block->remarks->properties, (const char *)properties.at,
                      cursor_left(&properties));
    if (get_number(&in)) {
        block->remarks->details = xcalloc(1, sizeof *block->remarks->details);
        fields_get(&in, &details_fields, block->remarks->details);
    }
    if (cursor_left(&in))
        block->items = get_items(decoder, &in);
    return number ? decoder->layouts[number - 1].layout : NULL;
}

static void count_values(struct decoder *decoder, const struct stat_layout *layout)
{
    size_t count = layout ? layout->count : 0;
    decoder->failed |= count > decoder->values_allowed;
    decoder->values_allowed -= decoder->failed ? 0 : count;
}

static struct source_block *get_block(struct decoder *decoder, struct cursor *in,
                                      struct bit_reader *numbers, struct block_state *state,
                                      size_t tag, struct read_window window)
{
    bool is_described = (tag & ENTRY_DESCRIBED) || !state->last.block;
    struct source_block *block =
        is_described ? block_new() : block_copy_without_set(state->last.block);
    block->source_order = (uint32_t)state->key;
    struct stat_layout *layout = is_described ? get_description(decoder, get_group(in), block)
                                              : layout_of_block(state->last.block);
    count_values(decoder, layout);
    if (layout && !decoder->failed) {
        const struct value_context context = block_state_context(state, layout, window);
        block->set = must_have(stat_set_new(layout));
        values_get(in, numbers, &context, block->set, &decoder->bins_allowed);
    }
    return block;
}

static int compare_key(const void *key, const void *element)
{
    uint64_t wanted = *(const uint64_t *)key;
    const struct block_state *state = element;
    return (wanted > state->key) - (wanted < state->key);
}

static struct source_block *handed_out_by(const struct block_state *state)
{
    return state->restated ? state->restated : state->last.block;
}

/* The last block that was given out for this key, in this segment or the one before; or NULL. */
static struct source_block *hold_last_block(const struct decoder *decoder,
                                            const struct block_state *state)
{
    const struct block_states *former = &decoder->former_states;
    if (!state->last.block && former->count)
        state = bsearch(&state->key, former->list, former->count, sizeof *state, compare_key);
    return state && state->last.block ? block_ref(handed_out_by(state)) : NULL;
}

static void get_entry(struct decoder *decoder, struct cursor *in, struct bit_reader *numbers,
                      struct block_state *state, struct frame *frame)
{
    struct read_window *shared = &decoder->windows[state->key % WINDOW_SLOTS];
    size_t tag = get_at_most(in, ENTRY_TAGS);
    if (tag & ENTRY_OWN_WINDOW) {
        shared->begun = get_difference(in, shared->ended);
        shared->ended = get_difference(in, shared->begun);
        decoder->failed |= !is_time(shared->begun) || !is_time(shared->ended);
    }
    struct frame_entry entry = state->last;
    entry.device_id = (uint32_t)(state->key >> 32);
    if (!(tag & ENTRY_OLD_WINDOW))
        entry.window = *shared;
    if (tag & ENTRY_NEW_IDLE)
        entry.idle_samples = (uint32_t)get_at_most(in, UINT32_MAX);
    if ((tag & ENTRY_REPEATS) && entry.block) {
        count_values(decoder, layout_of_block(entry.block));
        block_state_advance(state, &entry);
    } else {
        struct source_block *restated =
            tag & ENTRY_RESTATES ? hold_last_block(decoder, state) : NULL;
        block_unref(state->restated);
        state->restated = restated;
        entry.block = get_block(decoder, in, numbers, state, tag, entry.window);
        block_state_advance(state, &entry);
        block_unref(entry.block);
    }
    entry.block = block_ref(handed_out_by(state));
    frame_add(frame, entry);
}

static void get_event(struct decoder *decoder, struct cursor *in, struct event_list *events)
{
    struct event event = {0};
    fields_get(in, &event_fields, &event);
    decoder->failed |= !is_wall(event.wall) || events->count == EVENT_LIST_LIMIT;
    *APPEND(events->events, events->count, events->capacity) = event;
}

static void get_burst(struct decoder *decoder, struct cursor *in, struct frame *frame)
{
    struct burst *burst = APPEND(frame->bursts, frame->burst_count, frame->burst_capacity);
    fields_get(in, &burst_fields, burst);
    decoder->failed |= frame->burst_count > MAX_RECORDED_BURSTS || !is_time(burst->time) ||
                       !is_wall(burst->wall) || !is_time(burst->duration) || burst->duration < 0 ||
                       !value_is_rate(burst->peak) || burst->dir == STAT_NO_DIR;
}

static void get_head(struct decoder *decoder, struct cursor *in, struct frame *frame)
{
    const struct frame *head = &decoder->head;
    fields_get(in, &head_fields, &decoder->head);
    decoder->failed |= !is_time(head->time) || !is_wall(head->wall) || !is_time(head->interval) ||
                       head->interval <= 0 || !is_time(head->sampling.period) ||
                       head->sampling.period < 0 || !value_is_rate(head->sampling.burst_threshold);
    *frame = *head;
}

static void get_sections(struct decoder *decoder, struct cursor *in, struct frame *frame,
                         struct cursor *entries, struct cursor *numbers)
{
    for (uint64_t seen = 0; cursor_left(in) && !decoder->failed;) {
        uint64_t section = get_number(in);
        /* Each of these costs more than its size, and is needed only once. */
        if (section == BODY_DEVICES || section == BODY_KEYS) {
            decoder->failed |= seen >> section & 1;
            seen |= 1U << section;
        }
        switch (section) {
        case BODY_DEVICES:
            get_devices(decoder, get_group(in));
            break;
        case BODY_LAYOUT:
            get_layout(decoder, get_group(in));
            break;
        case BODY_KEYS:
            get_keys(decoder, get_group(in));
            break;
        case BODY_ENTRIES:
            *entries = get_group(in);
            break;
        case BODY_NUMBERS:
            *numbers = get_group(in);
            break;
        case BODY_EVENT:
            get_event(decoder, in, &frame->events);
            break;
        case BODY_BURST:
            get_burst(decoder, in, frame);
            break;
        default:
            get_group(in);
        }
    }
}

struct frame *decoder_get(struct decoder *decoder, const void *body, size_t size)
{
    struct cursor in = cursor_over(body, size, &decoder->failed);
    struct cursor entries = cursor_over(NULL, 0, &decoder->failed);
    struct bit_reader numbers = {.bytes = entries};
    struct frame *frame = xcalloc(1, sizeof *frame);
    if (get_number(&in) != BODY_HEAD)
        decoder->failed = true;
    get_head(decoder, &in, frame);
    get_sections(decoder, &in, frame, &entries, &numbers.bytes);

    decoder->values_allowed = MAX_FRAME_VALUES;
    decoder->items_allowed = MAX_FRAME_ITEMS;
    decoder->bins_allowed = MAX_FRAME_BINS;
    for (size_t i = 0; i < WINDOW_SLOTS; i++)
        decoder->windows[i] = (struct read_window){frame->time, frame->time};
    for (size_t i = 0; i < decoder->states.count && !decoder->failed; i++)
        get_entry(decoder, &entries, &numbers, &decoder->states.list[i], frame);
    block_states_free(&decoder->former_states);
    decoder->failed |= !decoder->devices;
    if (decoder->failed) {
        frame_free(frame);
        return NULL;
    }
    frame->devices = device_list_ref(decoder->devices);
    return frame;
}
