#include "marks/reset_evidence.h"

#include <string.h>

#include "names/driver_timing.h"
#include "util/text.h"

struct readings {
    uint64_t saved, now;
};

/* What the sources of one device say. */
struct findings {
    const char *driver;
    const char *fallen_source; /* one that reads the NIC */
    struct readings link_sent, qdisc_sent;
};

static bool is_counted_by_nic(const char *name)
{
    for (const struct source *const *source = source_registry; *source; source++)
        if (strcmp((*source)->name, name) == 0)
            return !(*source)->counted_by_host;
    return false;
}

static void compare_block(struct findings *findings, const struct source_block *block,
                          const struct saved_source *source)
{
    enum source_role role = source_role_of(block->source);
    for (size_t i = 0; i < block->set->layout->count; i++) {
        const struct stat_decl *decl = &block->set->layout->stats[i];
        const struct stat_value *value = stat_set_value(block->set, i);
        const uint64_t *saved = saved_source_value(source, decl);
        if (!saved || !stat_accumulates(decl->kind) || !(value->flags & STAT_PRESENT))
            continue;
        /* A narrow one may only have wrapped, and a total may have lost a shard. */
        if (value->raw < *saved && decl->width == 64 && !decl->is_total &&
            is_counted_by_nic(block->source))
            findings->fallen_source = block->source;
        if (role == SOURCE_ROLE_LINK && strcmp(decl->name, "tx_packets") == 0)
            findings->link_sent = (struct readings){*saved, value->raw};
        if (role == SOURCE_ROLE_QDISC && strcmp(decl->name, "packets") == 0 && decl->instance &&
            text_matches("* root", decl->instance))
            findings->qdisc_sent = (struct readings){*saved, value->raw};
    }
}

/* The old one had sent something, and yet all that this one ever sent fits in the time since. */
static bool qdisc_is_younger(const struct findings *findings)
{
    struct readings link = findings->link_sent;
    struct readings qdisc = findings->qdisc_sent;
    return qdisc.saved && qdisc.now >= qdisc.saved && link.now >= link.saved &&
           link.now - link.saved >= qdisc.now;
}

struct reset_evidence reset_evidence_find(const struct mark_match *match,
                                          const struct device_match *device)
{
    const struct device *link = device->device;
    if (!link || link->origin != ORIGIN_KERNEL || device_is_namespace(link) || !device->saved)
        return (struct reset_evidence){0};
    struct findings findings = {.driver = ""};
    for (size_t i = 0; i < match->frame->entry_count; i++) {
        const struct source_block *block = match->frame->entries[i].block;
        if (match->frame->entries[i].device_id != link->id)
            continue;
        const struct saved_source *saved = saved_device_source(device->saved, block->source);
        if (block->remarks->details)
            findings.driver = block->remarks->details->driver;
        if (saved && block->set)
            compare_block(&findings, block, saved);
    }

    int64_t saved_changes = device->saved->carrier_changes;
    if (link->carrier_changes < saved_changes) {
        event_add(match->events, EVENT_RESET, link->name,
                  "has had fewer carrier changes than at '%s', so it was recreated; its counts "
                  "are lower bounds",
                  match->name);
        return (struct reset_evidence){true, true, true};
    }
    struct reset_evidence evidence = {.of_qdisc = qdisc_is_younger(&findings)};
    if (evidence.of_qdisc)
        event_add(match->events, EVENT_RESET, link->name,
                  "has sent more since '%s' than its qdisc ever has, so that may have been "
                  "replaced; its counts are lower bounds",
                  match->name);
    if (device_counts_in_software(link))
        return evidence;
    unsigned resets = driver_timing_of(findings.driver)->when_reopened;
    if (findings.fallen_source) {
        evidence.of_link = evidence.of_driver = true;
        event_add(match->events, EVENT_RESET, link->name,
                  "a counter of %s fell since '%s', so all the NIC's counts are lower bounds",
                  findings.fallen_source, match->name);
    } else if (resets && saved_changes >= 0 && link->carrier_changes > saved_changes) {
        evidence.of_link = resets & RESETS_LINK_COUNTERS;
        evidence.of_driver = resets & RESETS_OWN_COUNTERS;
        event_add(match->events, EVENT_RESET, link->name,
                  "has been down since '%s', when its driver may reset counters; those are lower "
                  "bounds",
                  match->name);
    }
    return evidence;
}

bool reset_evidence_covers(struct reset_evidence evidence, const char *source)
{
    enum source_role role = source_role_of(source);
    if (role == SOURCE_ROLE_LINK || role == SOURCE_ROLE_QDISC)
        return role == SOURCE_ROLE_LINK ? evidence.of_link : evidence.of_qdisc;
    return evidence.of_driver && is_counted_by_nic(source);
}
