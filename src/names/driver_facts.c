#include "names/driver_facts.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

enum { LABEL_FLAGS = IS_RX | IS_TX | NO_DIR | NO_QUEUE };

void driver_facts_select(struct driver_facts *facts, const char *driver)
{
    facts->count = 0;
    for (size_t line = 0; line < driver_table_size; line++)
        if (text_matches(driver_table[line].drivers, driver))
            facts->lines[facts->count++] = (uint16_t)line;
}

void driver_facts_recognize(struct driver_facts *facts, const char *name)
{
    /* Many Wi-Fi drivers share mac80211's rows; this one precedes all that need a fact. */
    if (!facts->count && strcmp(name, "rx_duplicates") == 0)
        driver_facts_select(facts, "mac80211");
}

void driver_facts_label(const struct driver_facts *facts, struct stat_decl *decl)
{
    for (size_t i = 0; i < facts->count; i++) {
        const struct driver_fact *fact = &driver_table[facts->lines[i]];
        if (!(fact->is & LABEL_FLAGS) || !text_matches(fact->names, decl->name))
            continue;
        if (fact->is & (IS_RX | IS_TX))
            decl->dir = fact->is & IS_RX ? STAT_RX : STAT_TX;
        if (fact->is & NO_DIR)
            decl->dir = STAT_NO_DIR;
        if (fact->is & NO_QUEUE)
            decl->queue = STAT_NONE;
    }
}

static void apply_meaning(uint32_t is, struct stat_decl *decl)
{
    if (is & (COUNTER | GAUGE))
        decl->kind = is & GAUGE ? STAT_GAUGE : STAT_COUNTER;
    if (is & (PACKETS | BYTES))
        decl->unit = is & BYTES ? STAT_UNIT_BYTES : STAT_UNIT_PACKETS;
    if (is & OTHER_UNIT)
        decl->unit = STAT_UNIT_COUNT;
    if (is & (DROP | ERROR))
        decl->trouble = is & DROP ? STAT_DROP : STAT_ERROR;
    if (is & (HARMLESS | GAUGE))
        decl->trouble = STAT_NO_TROUBLE;
    if (is & (COVERS_SOME | GAUGE | OTHER_UNIT | DROP | ERROR | HARMLESS))
        decl->coverage = STAT_COVERS_SOME;
    if (is & COVERS_ALL)
        decl->coverage = STAT_COVERS_ALL;
}

static void apply_encoding(const struct driver_fact *fact, struct stat_decl *decl)
{
    if ((fact->is & (WITH_FCS | WITHOUT_FCS)) && decl->unit == STAT_UNIT_BYTES)
        decl->fcs = fact->is & WITH_FCS ? STAT_FCS_INCLUDED : STAT_FCS_EXCLUDED;
    if (fact->is & SIGNED)
        decl->sign_extends = true;
    if (fact->width)
        decl->width = fact->width;
    if (fact->is & NONE_IF_ZERO)
        decl->zero_is_no_value = true;
    if (fact->refresh_ms && !decl->trouble &&
        (decl->unit == STAT_UNIT_PACKETS || decl->unit == STAT_UNIT_BYTES))
        decl->refresh_ms = fact->refresh_ms;
    if (fact->no_value)
        decl->no_value = fact->no_value;
}

void driver_facts_describe(const struct driver_facts *facts, struct stat_decl *decl)
{
    for (size_t i = 0; i < facts->count; i++) {
        const struct driver_fact *fact = &driver_table[facts->lines[i]];
        if ((fact->is || fact->width || fact->no_value || fact->refresh_ms) &&
            text_matches(fact->names, decl->name)) {
            apply_meaning(fact->is, decl);
            apply_encoding(fact, decl);
        }
    }
}

/* `wholes` has a slot for the device, then one for each queue. */
static void link_parts(const struct driver_fact *fact, struct stat_layout *layout, size_t first,
                       int32_t *wholes, size_t slots)
{
    for (size_t i = 0; i < slots; i++)
        wholes[i] = STAT_NONE;
    for (size_t i = layout->count; i-- > first;)
        if (text_matches(fact->part_of, layout->stats[i].name))
            wholes[layout->stats[i].queue + 1] = (int32_t)i;
    for (size_t i = first; i < layout->count; i++) {
        struct stat_decl *decl = &layout->stats[i];
        int32_t whole = wholes[decl->queue + 1] != STAT_NONE ? wholes[decl->queue + 1] : wholes[0];
        if (whole != STAT_NONE && whole != (int32_t)i && text_matches(fact->names, decl->name))
            decl->part_of = whole;
    }
}

void driver_facts_link(const struct driver_facts *facts, struct stat_layout *layout, size_t first)
{
    int32_t last_queue = STAT_NONE;
    for (size_t i = first; i < layout->count; i++)
        if (layout->stats[i].queue > last_queue)
            last_queue = layout->stats[i].queue;
    size_t slots = (size_t)(last_queue + 1) + 1;
    int32_t *wholes = xcalloc(slots, sizeof *wholes);
    for (size_t i = 0; i < facts->count; i++)
        if (driver_table[facts->lines[i]].part_of)
            link_parts(&driver_table[facts->lines[i]], layout, first, wholes, slots);
    free(wholes);
}
