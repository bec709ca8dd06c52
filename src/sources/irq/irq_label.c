/* Tells what each of a NIC's interrupts is for, from the netdev family or else from its name. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sources/irq/irq_map.h"
#include "util/alloc.h"

/* The word before a vector's number, as in eth0-TxRx-3. Those that end in another come first. */
static const struct role {
    const char *word;
    enum stat_dir dir;
} roles[] = {
    {"txrx", STAT_NO_DIR}, {"rxtx", STAT_NO_DIR},  {"tx-rx", STAT_NO_DIR}, {"rx-tx", STAT_NO_DIR},
    {"comp", STAT_NO_DIR}, {"queue", STAT_NO_DIR}, {"q", STAT_NO_DIR},     {"fp", STAT_NO_DIR},
    {"rx", STAT_RX},       {"input", STAT_RX},     {"tx", STAT_TX},        {"output", STAT_TX},
};

struct hint {
    const struct role *role; /* NULL if the name says nothing */
    int32_t number;
};

static bool is_letter_or_digit(char character)
{
    return isalnum((unsigned char)character);
}

static struct hint hint_in(const char *name, const char *interface)
{
    struct hint hint = {.number = STAT_NONE};
    if (strcmp(name, interface) == 0)
        return hint;
    size_t end = strcspn(name, "@");
    size_t length = end;
    while (length > 0 && isdigit((unsigned char)name[length - 1]))
        length--;
    if (length < end)
        hint.number = (int32_t)(strtoul(name + length, NULL, 10) & INT32_MAX);
    if (length < end && length > 0 && !is_letter_or_digit(name[length - 1]))
        length--;
    for (size_t i = 0; i < COUNT_OF(roles) && !hint.role; i++) {
        size_t size = strlen(roles[i].word);
        if (size < length && strncasecmp(name + length - size, roles[i].word, size) == 0 &&
            !is_letter_or_digit(name[length - size - 1]))
            hint.role = &roles[i];
    }
    return hint;
}

/* As a whole word, so that eth1 is not found in eth10. */
static bool mentions(struct span text, const char *word)
{
    size_t size = strlen(word);
    for (size_t at = 0; size > 0 && at + size <= text.length; at++)
        if (memcmp(text.start + at, word, size) == 0 &&
            (at == 0 || !is_letter_or_digit(text.start[at - 1])) &&
            (at + size == text.length || !is_letter_or_digit(text.start[at + size])))
            return true;
    return false;
}

/* The action that names this device; empty if none does. */
static struct span own_action(const struct irq_map *map, const char *interface, struct span rest)
{
    for (;;) {
        const char *comma = memmem(rest.start, rest.length, ", ", 2);
        struct span action = {rest.start, comma ? (size_t)(comma - rest.start) : rest.length};
        /* The ports of one function have the same name on the bus. */
        if (mentions(action, interface) ||
            (!map->has_other_ports && mentions(action, map->bus_name)))
            return action;
        if (!comma)
            return (struct span){rest.start, 0};
        rest = (struct span){comma + 2, rest.length - action.length - 2};
    }
}

static void name_vector(struct vector *vector, const struct irq_map *map,
                        const struct device *device, const struct irq_row *row)
{
    struct span name = own_action(map, device->name, row->actions);
    bool surely_ours =
        vector->has_napi || (!map->has_other_ports && (device->up || !vector->is_pin));
    if (name.length == 0 && surely_ours)
        name = row->actions;
    snprintf(vector->name, sizeof vector->name, "%.*s", (int)name.length, name.start);
    vector->shared = memmem(row->actions.start, row->actions.length, ", ", 2) != NULL;
}

static bool serves(struct hint hint, enum stat_dir dir)
{
    return hint.role && hint.number != STAT_NONE && (hint.role->dir == dir || !hint.role->dir);
}

/*
 * Some drivers put the vector's number in its name, not the queue's, and some give one vector
 * several queues. So names are believed only if they count from 0 and leave no queue out.
 */
static bool names_are_queues(const struct irq_map *map, const struct hint *hints, enum stat_dir dir)
{
    bool *taken = xcalloc(map->count + 1, sizeof *taken);
    size_t named = 0;
    for (size_t i = 0; i < map->count; i++) {
        named += serves(hints[i], dir);
        if (serves(hints[i], dir) && (size_t)hints[i].number < map->count)
            taken[hints[i].number] = true;
    }
    size_t run = 0;
    while (taken[run])
        run++;
    free(taken);
    return run == named && run >= map->queue_count[dir];
}

static void label_by_names(struct irq_map *map, const struct hint *hints)
{
    const bool believed[] = {[STAT_RX] = names_are_queues(map, hints, STAT_RX),
                             [STAT_TX] = names_are_queues(map, hints, STAT_TX)};
    for (size_t i = 0; i < map->count; i++) {
        enum stat_dir dir = map->vectors[i].dir == STAT_TX ? STAT_TX : STAT_RX;
        if (serves(hints[i], dir) && believed[dir] &&
            (size_t)hints[i].number < map->queue_count[dir])
            map->vectors[i].queue = hints[i].number;
    }
}

static void label_by_napi(struct vector *vector, struct hint hint)
{
    bool receives = vector->queue_count[STAT_RX] > 0;
    bool sends = vector->queue_count[STAT_TX] > 0;
    if (!receives && !sends)
        return;
    enum stat_dir lead = receives ? STAT_RX : STAT_TX;
    if (vector->queue_count[lead] == 1)
        vector->queue = vector->first_queue[lead];
    /* A driver may link only its receive queues. No direction means the same queue in both. */
    bool combined = sends ? receives && (vector->queue == STAT_NONE ||
                                         vector->first_queue[STAT_TX] == vector->queue)
                          : serves(hint, STAT_TX) && hint.number == vector->queue;
    vector->dir = combined ? STAT_NO_DIR : lead;
}

void irq_map_label(struct irq_map *map, const struct device *device, const struct irq_table *table)
{
    struct hint *hints = xcalloc(map->count, sizeof *hints);
    bool has_links = false;
    for (size_t i = 0; i < map->count; i++) {
        struct vector *vector = &map->vectors[i];
        const struct irq_row *row = irq_table_find(table, vector->number);
        vector->name[0] = '\0';
        if (row)
            name_vector(vector, map, device, row);
        if (!strstr(vector->name, ", "))
            hints[i] = hint_in(vector->name, device->name);
        vector->dir = hints[i].role ? hints[i].role->dir : STAT_NO_DIR;
        vector->queue = STAT_NONE;
        label_by_napi(vector, hints[i]);
        has_links |= vector->queue_count[STAT_RX] || vector->queue_count[STAT_TX];
    }
    if (!has_links)
        label_by_names(map, hints);
    free(hints);
}
