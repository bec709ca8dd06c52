#include "sources/pci/pci_registers.h"

#include <assert.h>
#include <math.h>

#include "util/alloc.h"
#include "util/clock.h"

enum { MAX_LOADS = 192, SMALLEST_FRAME_BITS = 84 * 8 };

/* Allows for clocks that are slightly off. */
#define CEILING_MARGIN 1.1

#define NO_ANSWER "its registers read as all ones; it may have been unplugged or reset"

struct register_cursor {
    const struct pci_counter *const *table;
    const struct pci_counter *row;
};

static struct register_cursor rows_of(const struct pci_model *model)
{
    return (struct register_cursor){model->tables, model->tables[0]};
}

static const struct pci_counter *next_row(struct register_cursor *cursor)
{
    if (!cursor->row->name)
        cursor->row = *++cursor->table;
    return cursor->row ? cursor->row++ : NULL;
}

static uint32_t copies_of(const struct pci_counter *row)
{
    return row->copies ? row->copies : row->offset != 0;
}

static int32_t stats_of(const struct pci_counter *row)
{
    return row->traits & PCI_BY_SET ? row->copies : 1;
}

/* The low half comes first, as reading the high half clears both. */
static size_t plan_loads(const struct pci_model *model, struct pci_load loads[MAX_LOADS])
{
    size_t count = 0;
    struct register_cursor rows = rows_of(model);
    for (const struct pci_counter *row; (row = next_row(&rows));) {
        for (uint32_t copy = 0; copy < copies_of(row); copy++) {
            uint32_t low = row->offset + copy * row->stride;
            assert(count + 2 < MAX_LOADS);
            loads[count++] = (struct pci_load){.offset = low};
            if (row->high_bits)
                loads[count++] = (struct pci_load){.offset = low + 4};
        }
    }
    loads[count++] = (struct pci_load){.offset = PCI_STATUS_REGISTER};
    return count;
}

size_t pci_registers_size(const struct pci_model *model)
{
    struct pci_load loads[MAX_LOADS];
    size_t count = plan_loads(model, loads);
    uint32_t last = model->link->offset;
    for (size_t i = 0; i < count; i++)
        last = loads[i].offset > last ? loads[i].offset : last;
    return last + sizeof(uint32_t);
}

static struct stat_decl declare(const struct pci_counter *row, bool is_qemu)
{
    struct stat_decl decl = stat_declare(row->name, STAT_COUNTER, row->unit);
    decl.dir = row->dir;
    decl.trouble = row->trouble;
    decl.coverage = row->coverage;
    decl.fcs = row->fcs;
    decl.bucket = row->bucket;
    decl.meaning = row->meaning;
    decl.clear_on_read = !(is_qemu && (row->traits & PCI_QEMU_KEEPS));
    return decl;
}

void pci_registers_declare(const struct pci_identity *identity, struct stat_layout *layout)
{
    int32_t drops = STAT_NONE;
    struct register_cursor rows = rows_of(identity->model);
    for (const struct pci_counter *row; (row = next_row(&rows));) {
        for (int32_t set = 0; set < stats_of(row); set++) {
            struct stat_decl decl = declare(row, identity->is_qemu);
            /* As a queue, set 0 would seem to carry all the traffic while the others idle. */
            const struct short_text instance = format_short("set %d", set);
            if (row->traits & PCI_BY_SET)
                decl.instance = instance.text;
            if (row->unit == STAT_UNIT_BYTES)
                decl.packets = (int32_t)layout->count - stats_of(row);
            if (row->trouble == STAT_DROP)
                decl.shard_of = decl.part_of = drops;
            int index = must_succeed(stat_layout_add(layout, &decl));
            if (!row->offset)
                drops = index;
        }
    }
}

/* The last load is of the status, to show that the device was there for the others. */
static int load(const struct pci_device *device, struct pci_load *loads, size_t count,
                struct error *error)
{
    if (!pci_bar_load(&device->bar, loads, count))
        return FAIL(error, "the kernel took back the map of its registers");
    return loads[count - 1].value == UINT32_MAX ? FAIL(error, NO_ANSWER) : 0;
}

int pci_registers_link(const struct pci_device *device, struct pci_link *link, struct error *error)
{
    const struct pci_link_register *bits = device->identity.model->link;
    /* The first load may give a state that has passed. */
    struct pci_load loads[] = {
        {.offset = bits->offset}, {.offset = bits->offset}, {.offset = PCI_STATUS_REGISTER}};
    if (load(device, loads, COUNT_OF(loads), error))
        return -1;
    uint32_t value = loads[1].value;
    if (value == UINT32_MAX)
        return FAIL(error, NO_ANSWER);
    *link = (struct pci_link){.up = value & bits->up};
    if (link->up) {
        link->speed_mbit = bits->speeds_mbit[value >> bits->speed_shift & 3];
        link->half_duplex = bits->full_duplex && !(value & bits->full_duplex);
    }
    return 0;
}

struct register_tally {
    const struct pci_load *next;
    double most_bits; /* that the link can have carried since the previous reading */
    int stuck;
    bool is_false;
};

static uint64_t next_value(struct register_tally *tally, const struct pci_counter *row)
{
    uint32_t low = tally->next++->value;
    uint32_t high = row->high_bits ? tally->next++->value : 0;
    uint64_t value = (uint64_t)high << 32 | low;
    tally->stuck += value >= UINT64_MAX >> (32 - row->high_bits);
    /* Only time tells a full register from a device that was away for a moment. */
    double bits = (double)value * (row->unit == STAT_UNIT_BYTES ? 8 : SMALLEST_FRAME_BITS);
    tally->is_false |= (low == UINT32_MAX || high == UINT32_MAX) && bits > tally->most_bits;
    return value;
}

/* The two are read a moment apart, so a frame may reach them in different readings. */
static uint64_t less_missed(uint64_t good, uint64_t missed, struct pci_history *history)
{
    uint64_t owed = history->missed_owed + missed;
    uint64_t paid = owed < good ? owed : good;
    uint64_t left = owed - paid < missed ? owed - paid : missed;
    history->missed_owed = history->read_at ? left : 0;
    return good - paid;
}

int pci_registers_take(const struct pci_device *device, struct pci_history *history,
                       struct stat_reading *readings, struct error *error)
{
    const struct pci_model *model = device->identity.model;
    struct pci_load loads[MAX_LOADS] = {0};
    int64_t begun = clock_monotonic();
    if (load(device, loads, plan_loads(model, loads), error))
        return -1;

    double seconds =
        history->read_at ? clock_seconds(clock_monotonic() - history->read_at) : INFINITY;
    struct register_tally tally = {
        .next = loads, .most_bits = model->top_speed_mbit * 1e6 * seconds * CEILING_MARGIN};
    uint64_t missed = 0;
    struct register_cursor rows = rows_of(model);
    for (const struct pci_counter *row; (row = next_row(&rows)); readings += stats_of(row)) {
        for (uint32_t copy = 0; copy < copies_of(row); copy++) {
            struct stat_reading *reading = &readings[row->traits & PCI_BY_SET ? copy : 0];
            reading->value += next_value(&tally, row);
            reading->present = true;
        }
        if (row->traits & PCI_MISSED)
            missed = readings->value;
        if (row->traits & PCI_HOLDS_MISSED)
            readings->value = less_missed(readings->value, missed, history);
    }
    history->read_at = begun;
    return tally.is_false ? FAIL(error, NO_ANSWER) : tally.stuck;
}
