#include "recording/fields.h"

#include <string.h>

#include "util/alloc.h"

struct codes {
    const int *values; /* by their numbers in a recording; an unknown number reads as 0 */
    size_t count;
};

#define AS_VALUE(value) value,
#define AS_CASE(value) case value:
/* Lists only ever grow at their ends. The switch draws a warning while one lacks a value. */
#define CODES(name, LIST)                                                                          \
    static const int name##_values[] = {LIST(AS_VALUE)};                                           \
    static const struct codes name##_codes = {name##_values, COUNT_OF(name##_values)};             \
    __attribute__((unused)) static void name##_is_complete(enum name value)                        \
    {                                                                                              \
        switch (value) {                                                                           \
            LIST(AS_CASE)                                                                          \
            break;                                                                                 \
        }                                                                                          \
    }

/* clang-format off */
#define CAUSES(X) X(FRAME_TICK) X(FRAME_MARK) X(FRAME_FINAL)
#define ORIGINS(X) X(ORIGIN_KERNEL) X(ORIGIN_SAVED) X(ORIGIN_USERSPACE)
#define LINK_FCS(X) X(LINK_FCS_UNKNOWN) X(LINK_FCS_EXCLUDED) X(LINK_FCS_INCLUDED)
#define SCOPES(X) X(SCOPE_DEVICE) X(SCOPE_NAMESPACE) X(SCOPE_HOST)
#define STATES(X) X(STATE_FAILED) X(STATE_OK) X(STATE_UNSUPPORTED) X(STATE_STALE)
#define KINDS(X) X(STAT_GAUGE) X(STAT_COUNTER) X(STAT_HIWMARK) X(STAT_MIN) X(STAT_MAX) \
    X(STAT_HISTOGRAM)
#define UNITS(X) X(STAT_UNIT_COUNT) X(STAT_UNIT_PACKETS) X(STAT_UNIT_BYTES) X(STAT_UNIT_EVENTS)
#define DIRS(X) X(STAT_NO_DIR) X(STAT_RX) X(STAT_TX)
#define TROUBLES(X) X(STAT_NO_TROUBLE) X(STAT_DROP) X(STAT_ERROR)
#define COVERAGES(X) X(STAT_COVERS_SOME) X(STAT_COVERS_XDP_PATH) X(STAT_COVERS_ONE_CAST) \
    X(STAT_COVERS_ALL)
#define STAT_FCS(X) X(STAT_FCS_UNKNOWN) X(STAT_FCS_EXCLUDED) X(STAT_FCS_INCLUDED)
#define REMAINDERS(X) X(STAT_NO_REMAINDER) X(STAT_SUM_OF_INSTANCES) X(STAT_SUM_OF_QUEUES) \
    X(STAT_LARGEST_OF_NAMES)
#define EVENTS(X) X(EVENT_REPLAY) X(EVENT_ADDED) X(EVENT_REMOVED) X(EVENT_RENAMED) \
    X(EVENT_CARRIER) X(EVENT_LINK) X(EVENT_LAYOUT) X(EVENT_RESET) X(EVENT_SOURCE) X(EVENT_MARK) \
    X(EVENT_LOG) X(EVENT_OVERFLOW) X(EVENT_PACE) X(EVENT_SETTING)

CODES(frame_cause, CAUSES)
CODES(device_origin, ORIGINS)
CODES(link_fcs, LINK_FCS)
CODES(source_scope, SCOPES)
CODES(source_state, STATES)
CODES(stat_kind, KINDS)
CODES(stat_unit, UNITS)
CODES(stat_dir, DIRS)
CODES(stat_trouble, TROUBLES)
CODES(stat_coverage, COVERAGES)
CODES(stat_fcs, STAT_FCS)
CODES(stat_remainder, REMAINDERS)
CODES(event_type, EVENTS)
/* clang-format on */

/* Flags are recorded as they are. */
#define FIXED_BIT(flag, bit) _Static_assert((flag) >> (bit) == 1, #flag " is fixed by recordings")
FIXED_BIT(STAT_PRESENT, 0);
FIXED_BIT(STAT_COUNTED, 1);
FIXED_BIT(STAT_HAS_PEAK, 2);
FIXED_BIT(STAT_LOWER_BOUND, 3);
FIXED_BIT(STAT_CHANGED, 4);
FIXED_BIT(STAT_RUN_BEGINS, 5);
FIXED_BIT(STAT_RUN_IS_VOID, 6);
FIXED_BIT(STAT_WITHHELD, 7);
FIXED_BIT(STAT_AMBIGUOUS, 8);
FIXED_BIT(STAT_FINAL, 9);
FIXED_BIT(BURST_HAS_BYTES, 0);
FIXED_BIT(BURST_HAS_DROPS, 1);
FIXED_BIT(BURST_DROPS_MAY_LAG, 2);

struct recorded_field {
    enum { FIELD_UNSIGNED, FIELD_SIGNED, FIELD_TRUTH, FIELD_CODE, FIELD_TEXT } type;
    size_t offset, size;
    const struct codes *codes;
};

struct field_table {
    const struct recorded_field *fields;
    size_t count;
};

/* These describe a member of struct OWNER. A double is the unsigned number with its bits. */
#define PLACE(member) offsetof(struct OWNER, member), sizeof(((struct OWNER *)0)->member)
/* clang-format off */
#define UNSIGNED(member) {FIELD_UNSIGNED, PLACE(member), NULL}
#define SIGNED(member) {FIELD_SIGNED, PLACE(member), NULL}
#define TRUTH(member) {FIELD_TRUTH, PLACE(member), NULL}
#define CODE(member, name) {FIELD_CODE, PLACE(member), &name##_codes}
#define TEXT(member) {FIELD_TEXT, PLACE(member), NULL}
/* clang-format on */
#define TABLE(name, ...)                                                                           \
    static const struct recorded_field name##_list[] = {__VA_ARGS__};                              \
    const struct field_table name##_fields = {name##_list, COUNT_OF(name##_list)}

#define OWNER segment_head
TABLE(segment, UNSIGNED(origin.run), UNSIGNED(first_number), SIGNED(wall), TEXT(origin.host),
      TEXT(origin.namespace_name), UNSIGNED(origin.speed_mbit), TRUTH(repeats_baseline),
      TEXT(origin.kernel), TEXT(origin.entered_path), TRUTH(promises_end));
#undef OWNER

#define OWNER frame_label
TABLE(label, UNSIGNED(position), SIGNED(wall), UNSIGNED(notes), SIGNED(clock_step));
#undef OWNER

#define OWNER frame
TABLE(head, SIGNED(time), SIGNED(wall), UNSIGNED(ticks_taken), UNSIGNED(sampling.taken),
      UNSIGNED(sampling.missed), CODE(cause, frame_cause), TEXT(mark), SIGNED(interval),
      TRUTH(is_untimed), SIGNED(sampling.period), UNSIGNED(sampling.burst_threshold));
#undef OWNER

#define OWNER device
TABLE(device, UNSIGNED(id), CODE(origin, device_origin), UNSIGNED(parent_id), UNSIGNED(key),
      SIGNED(ifindex), TEXT(name), TEXT(kind), TEXT(address), UNSIGNED(mtu),
      UNSIGNED(real_speed_mbit), TRUTH(up), TRUTH(carrier), TRUTH(ethernet), TRUTH(is_over_ports),
      TRUTH(starts_at_zero), UNSIGNED(revision), UNSIGNED(carrier_losses), UNSIGNED(restarts),
      TRUTH(is_removed), TRUTH(filters_frames), TRUTH(is_plain_tap), TEXT(altnames),
      UNSIGNED(netns_id), TEXT(peer_netns), TEXT(peer_name));
#undef OWNER

#define OWNER link_topology
TABLE(topology, SIGNED(ifindex), SIGNED(master), SIGNED(lower), SIGNED(peer),
      TRUTH(counts_members));
#undef OWNER

#define OWNER device_details
TABLE(details, TEXT(driver), TEXT(version), TEXT(firmware), TEXT(bus), UNSIGNED(speed_mbit),
      TRUTH(speed_nominal), TRUTH(half_duplex), TRUTH(single_frames), CODE(link_fcs, link_fcs),
      UNSIGNED(rx_ring), UNSIGNED(rx_ring_max), UNSIGNED(tx_ring), UNSIGNED(tx_ring_max),
      UNSIGNED(rx_queues), UNSIGNED(rx_queues_max), UNSIGNED(tx_queues), UNSIGNED(tx_queues_max),
      UNSIGNED(known_offloads), UNSIGNED(offloads), UNSIGNED(rx_usecs), UNSIGNED(rx_frames),
      UNSIGNED(tx_usecs), UNSIGNED(tx_frames), TRUTH(knows_coalescing), TRUTH(adaptive_rx),
      TRUTH(adaptive_tx), TRUTH(knows_pause), TRUTH(pause_autoneg), TRUTH(pause_rx),
      TRUTH(pause_tx));
#undef OWNER

#define OWNER block_status
TABLE(block_status, CODE(scope, source_scope), CODE(state, source_state), TEXT(message));
#undef OWNER

#define OWNER stat_decl
TABLE(decl, CODE(kind, stat_kind), CODE(unit, stat_unit), CODE(dir, stat_dir), SIGNED(queue),
      SIGNED(cpu), SIGNED(priority), CODE(trouble, stat_trouble), CODE(coverage, stat_coverage),
      CODE(fcs, stat_fcs), UNSIGNED(width), SIGNED(shard_of), SIGNED(watches), SIGNED(packets),
      SIGNED(part_of), TRUTH(bucket.present), UNSIGNED(bucket.low), UNSIGNED(bucket.high),
      TRUTH(sign_extends), TRUTH(zero_is_no_value), TRUTH(clear_on_read), TRUTH(created_on_use),
      TRUTH(repeats_total), UNSIGNED(no_value), SIGNED(refresh_ms), CODE(remainder, stat_remainder),
      UNSIGNED(generation));
#undef OWNER

#define OWNER event
TABLE(event, SIGNED(wall), CODE(type, event_type), TEXT(device), TEXT(message), TRUTH(is_gap),
      TEXT(netns));
#undef OWNER

#define OWNER burst
TABLE(burst, UNSIGNED(device_id), TEXT(device), CODE(dir, stat_dir), SIGNED(queue), SIGNED(time),
      SIGNED(wall), SIGNED(duration), UNSIGNED(packets), UNSIGNED(bytes), UNSIGNED(drops),
      UNSIGNED(peak), UNSIGNED(flags));
#undef OWNER

#define OWNER item_list
TABLE(item_list, TRUTH(is_short), UNSIGNED(most_missed), UNSIGNED(rest[0]), UNSIGNED(rest[1]),
      UNSIGNED(rest[2]));
#undef OWNER

#define OWNER item
TABLE(item, TEXT(kind), TEXT(labels[0]), TEXT(labels[1]), TEXT(labels[2]), TEXT(labels[3]),
      TEXT(labels[4]), TEXT(labels[5]), TEXT(labels[6]), TEXT(labels[7]), TEXT(process),
      UNSIGNED(missed), UNSIGNED(counts[0]), UNSIGNED(counts[1]), UNSIGNED(counts[2]),
      SIGNED(levels[0]), SIGNED(levels[1]), SIGNED(levels[2]), SIGNED(levels[3]), SIGNED(levels[4]),
      SIGNED(levels[5]));
#undef OWNER
_Static_assert(ITEM_LABELS == 8 && ITEM_COUNTS == 3 && ITEM_LEVELS == 6, "each needs a field");

union scalar {
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t whole;
};

static uint64_t load(const struct recorded_field *field, const void *owner)
{
    union scalar scalar = {.whole = 0};
    memcpy(&scalar, (const char *)owner + field->offset, field->size);
    bool is_signed = field->type == FIELD_SIGNED;
    if (field->size == sizeof scalar.half)
        return is_signed ? (uint64_t)(int16_t)scalar.half : scalar.half;
    if (field->size == sizeof scalar.word)
        return is_signed ? (uint64_t)(int32_t)scalar.word : scalar.word;
    return field->size == 1 ? scalar.byte : scalar.whole;
}

static void store(const struct recorded_field *field, void *owner, uint64_t number)
{
    union scalar scalar = {.whole = number};
    if (field->size == 1)
        scalar.byte = (uint8_t)number;
    else if (field->size == sizeof scalar.half)
        scalar.half = (uint16_t)number;
    else if (field->size == sizeof scalar.word)
        scalar.word = (uint32_t)number;
    memcpy((char *)owner + field->offset, &scalar, field->size);
}

static size_t code_of(const struct codes *codes, uint64_t value)
{
    size_t code = codes->count - 1;
    while (code > 0 && (uint64_t)codes->values[code] != value)
        code--;
    return code;
}

void fields_put(struct buffer *out, const struct field_table *table, const void *value,
                const void *reference)
{
    size_t start = out->length;
    for (const struct recorded_field *field = table->fields; field < table->fields + table->count;
         field++) {
        const char *text = (const char *)value + field->offset;
        if (field->type == FIELD_TEXT)
            put_group(out, text, strnlen(text, field->size - 1));
        else if (field->type == FIELD_CODE)
            put_number(out, code_of(field->codes, load(field, value)));
        else if (field->type == FIELD_TRUTH)
            put_number(out, load(field, value));
        else
            put_number(out,
                       fold_sign(load(field, value) - (reference ? load(field, reference) : 0)));
    }
    close_group(out, start);
}

static void copy_text(char *to, size_t size, struct cursor text)
{
    size_t length = cursor_left(&text) < size ? cursor_left(&text) : size - 1;
    memcpy(to, text.at, length);
    to[length] = '\0';
}

void fields_get(struct cursor *in, const struct field_table *table, void *value)
{
    struct cursor group = get_group(in);
    for (const struct recorded_field *field = table->fields;
         field < table->fields + table->count && cursor_left(&group); field++) {
        if (field->type == FIELD_TEXT) {
            copy_text((char *)value + field->offset, field->size, get_group(&group));
            continue;
        }
        uint64_t number = get_number(&group);
        if (field->type == FIELD_CODE)
            number = (uint64_t)field->codes->values[number < field->codes->count ? number : 0];
        else if (field->type == FIELD_TRUTH)
            number = number != 0;
        else
            number = load(field, value) + unfold_sign(number);
        store(field, value, number);
    }
}

void put_optional_text(struct buffer *out, const char *text)
{
    put_number(out, text != NULL);
    if (text)
        put_group(out, text, strnlen(text, MAX_RECORDED_TEXT - 1));
}

const char *get_optional_text(struct cursor *in, char *room)
{
    if (!get_number(in))
        return NULL;
    copy_text(room, MAX_RECORDED_TEXT, get_group(in));
    return room;
}
