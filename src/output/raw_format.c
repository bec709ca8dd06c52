/* Reports as plain counter blocks, in this machine's byte order. */

#include "output/report.h"
#include "util/alloc.h"

enum { VALUE_SIZE = sizeof(uint64_t), LONGEST_NAME = UINT16_MAX - VALUE_SIZE };

static bool watches_several(const struct monitor *monitor)
{
    size_t count = 0;
    for (size_t i = 0; i < monitor->device_state_count; i++)
        count += device_state_place(&monitor->device_states[i]) != NULL;
    return count > 1;
}

/* The source is left out where it is what defines the device, as `link` is for an interface. */
static void make_name(struct buffer *name, const struct row *row, bool with_device)
{
    const char *source = row->track->block->source;
    buffer_clear(name);
    if (with_device && device_state_place(row->device_state))
        buffer_printf(name, "%s/", row->device_state->label);
    if (row->device_state->device->origin == ORIGIN_KERNEL &&
        row->track->traits->role != SOURCE_ROLE_LINK)
        buffer_printf(name, "%s/", source);
    row_append_label(name, row);
}

static void append_zeros(struct buffer *out, size_t count)
{
    for (; count > 0; count--)
        buffer_append(out, "", 1);
}

/* A plain block could not say that their total holds them, so a reader would count both. */
static struct rows without_shards(const struct rows *all)
{
    struct rows rows = {0};
    for (size_t i = 0; i < all->count; i++) {
        const struct row *row = &all->list[i];
        if (row->decl->shard_of == STAT_NONE || row->track->traits->role != SOURCE_ROLE_PUBLISHED)
            *APPEND(rows.list, rows.count, rows.capacity) = *row;
    }
    return rows;
}

static int check_raw(const struct report *report, struct error *error)
{
    struct rows rows = without_shards(report->rows);
    size_t count = rows.count;
    rows_free(&rows);
    if (count > UINT16_MAX)
        return FAIL(error, "a raw block holds %d stats, and there are %zu; use --filter",
                    UINT16_MAX, count);
    return 0;
}

static void write_raw(struct buffer *out, const struct report *report, struct stream_state *state)
{
    (void)state;
    struct rows rows = without_shards(report->rows);
    bool with_device = watches_several(report->from.monitor);
    struct buffer name = {0};
    size_t longest = 0;
    for (size_t i = 0; i < rows.count; i++) {
        make_name(&name, &rows.list[i], with_device);
        longest = name.length > longest ? name.length : longest;
    }
    longest = longest < LONGEST_NAME ? longest : LONGEST_NAME;
    /* Slots of whole words keep the values aligned. */
    size_t slot = (longest / VALUE_SIZE + 1) * VALUE_SIZE;
    const uint16_t sizes[] = {(uint16_t)slot, (uint16_t)rows.count, 0};
    const char header[] = {__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, VALUE_SIZE};
    buffer_append(out, header, sizeof header);
    buffer_append(out, (const char *)sizes, sizeof sizes);

    /* An absent stat keeps its slot, as an invalid one. */
    for (size_t i = 0; i < rows.count; i++) {
        const struct row *row = &rows.list[i];
        make_name(&name, row, with_device);
        size_t length = name.length < longest ? name.length : longest;
        length = row->value.flags & STAT_PRESENT ? length : 0;
        buffer_append(out, name.data, length);
        append_zeros(out, slot - length);
    }
    for (size_t i = 0; i < rows.count; i++) {
        const struct row *row = &rows.list[i];
        uint64_t value = row->value.flags & STAT_PRESENT ? row->value.raw : 0;
        buffer_append(out, (const char *)&value, sizeof value);
    }
    buffer_free(&name);
    rows_free(&rows);
}

const struct report_format raw_format = {
    .name = "raw",
    .check = check_raw,
    .write = write_raw,
};
