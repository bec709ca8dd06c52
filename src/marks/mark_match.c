#include "marks/mark_match.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* Two clocks are never read at the same instant. */
#define CLOCK_SLACK (2 * SECOND)

static const struct link_topology *topology_of(const struct device_list *devices, int ifindex)
{
    for (size_t i = 0; i < devices->topology_count; i++)
        if (devices->topologies[i].ifindex == ifindex)
            return &devices->topologies[i];
    return NULL;
}

static void compare_clocks(struct mark_match *match)
{
    const struct host_identity *then = &match->mark->host;
    const struct host_identity *now = &match->now;
    if (then->time_namespace != now->time_namespace || now->uptime <= then->uptime) {
        event_add(match->events, EVENT_MARK, NULL,
                  "'%s' was saved by another clock, so its age is unknown", match->name);
        return;
    }
    match->elapsed = now->uptime - then->uptime;
    int64_t asleep = match->elapsed - (now->monotonic - then->monotonic);
    match->was_suspended = asleep > CLOCK_SLACK;
    if (match->was_suspended)
        event_add(match->events, EVENT_RESET, NULL,
                  "the machine was suspended for %s since '%s', which may have reset NICs; their "
                  "counts are lower bounds",
                  format_age(asleep).text, match->name);
    int64_t step = now->wall - then->wall - match->elapsed;
    if (llabs(step) > CLOCK_SLACK)
        event_add(
            match->events, EVENT_MARK, NULL,
            "the clock was set %s by %s since '%s'; its age and the rates do not depend on it",
            step > 0 ? "forward" : "back", format_age(llabs(step)).text, match->name);
}

static bool has_link_named(const struct device_list *devices, const char *name)
{
    for (size_t i = 0; i < devices->count; i++)
        if (devices->devices[i].origin == ORIGIN_KERNEL && !devices->devices[i].netns_id &&
            strcmp(devices->devices[i].name, name) == 0)
            return true;
    return false;
}

/* A run that watches no other namespace does not miss one. */
static bool has_lost_namespace(const struct device_list *devices, uint64_t cookie)
{
    bool watches_others = false;
    for (size_t i = 0; i < devices->count; i++) {
        if (device_is_namespace(&devices->devices[i]) && devices->devices[i].key == cookie)
            return false;
        watches_others |= devices->devices[i].netns_id != 0;
    }
    return watches_others && cookie != UNKNOWN_NETNS;
}

static void announce_removed(const struct mark_match *match)
{
    const struct device_list *devices = match->frame->devices;
    for (size_t i = 0; devices->topology_count && i < match->mark->device_count; i++) {
        const struct saved_device *saved = &match->mark->devices[i];
        if (saved->netns && !saved->ifindex && has_lost_namespace(devices, saved->netns))
            event_add(
                match->events, EVENT_REMOVED, saved->name,
                "the namespace has gone since '%s', or is not watched; what it counted is unknown",
                match->name)
                ->is_gap = true;
        if (!saved->netns && saved->ifindex && !topology_of(devices, saved->ifindex) &&
            !has_link_named(devices, saved->name))
            event_add(match->events, EVENT_REMOVED, saved->name,
                      "removed since '%s'; what it counted is unknown", match->name);
    }
}

void mark_match_begin(struct mark_match *match)
{
    const struct host_identity *then = &match->mark->host;
    const struct host_identity *now = &match->now;
    match->is_same_boot = host_identity_is_same_boot(then, now);
    match->is_same_netns = host_identity_is_same_netns(then, now);
    if (match->is_same_boot) {
        compare_clocks(match);
    } else if (!then->boot.text[0] || !now->boot.text[0]) {
        event_add(match->events, EVENT_RESET, NULL,
                  "nothing tells if the machine has rebooted since '%s'; counting from now",
                  match->name);
    } else {
        /* A clone of this machine has its id too, and may have saved the mark after this boot. */
        match->booted_since = now->wall - now->uptime > then->wall;
        event_add(match->events, EVENT_RESET, NULL,
                  "the machine has rebooted since '%s' was saved on %s; counting from %s, as lower "
                  "bounds",
                  match->name, format_local(then->wall, "%Y-%m-%d %H:%M:%S").text,
                  match->booted_since ? "the boot" : "now, as the clock puts the boot before that");
    }
    if (match->is_same_netns)
        announce_removed(match);
    else if (match->is_same_boot)
        event_add(match->events, EVENT_RESET, NULL,
                  "'%s' was saved in another network namespace; this one counts from now, as lower "
                  "bounds",
                  match->name);
}

typedef bool likeness(const struct saved_device *saved, const struct saved_device *live);

static bool has_same_index(const struct saved_device *saved, const struct saved_device *live)
{
    return saved->ifindex == live->ifindex;
}

static bool has_same_name(const struct saved_device *saved, const struct saved_device *live)
{
    return strcmp(saved->name, live->name) == 0 && strcmp(saved->target, live->target) == 0;
}

static const struct saved_device *find(const struct saved_mark *mark, likeness *is_like,
                                       const struct saved_device *live)
{
    for (size_t i = 0; i < mark->device_count; i++)
        if (mark->devices[i].netns == live->netns && is_like(&mark->devices[i], live))
            return &mark->devices[i];
    return NULL;
}

/*
 * A link that moves in from another namespace brings old counts along. Some kinds cannot move, and
 * a veth whose two ends are both new here was made here.
 */
static bool was_made_since(const struct mark_match *match, const struct device *device)
{
    int highest = match->mark->highest_ifindex;
    const struct link_topology *topology = topology_of(match->frame->devices, device->ifindex);
    return highest && !device->netns_id && device->ifindex > highest &&
           (text_matches("bridge|bond|team", device->kind) ||
            (topology && topology->peer > highest));
}

static struct device_match match_newcomer(const struct mark_match *match,
                                          const struct device *device, bool is_heir)
{
    bool is_new = was_made_since(match, device);
    const char *what = is_heir ? "recreated or replaced since" : "not saved in";
    event_add(match->events, is_heir ? EVENT_RESET : EVENT_ADDED, device->name,
              "%s '%s'; counting from %s%s", is_new && !is_heir ? "created since" : what,
              match->name, is_new ? "zero" : "now", is_heir || !is_new ? ", as lower bounds" : "");
    return (struct device_match){device, NULL, is_new ? FROM_ZERO : FROM_NOW, is_heir};
}

static struct device_match match_link(const struct mark_match *match, const struct device *device,
                                      const struct saved_device *live)
{
    if (live->netns ? !match->is_same_boot || live->netns == UNKNOWN_NETNS : !match->is_same_netns)
        return (struct device_match){device, NULL, match->booted_since ? FROM_ZERO : FROM_NOW,
                                     true};
    const struct saved_device *saved = find(match->mark, has_same_index, live);
    bool has_serials = saved && saved->serial && live->serial;
    if (!saved || strcmp(saved->kind, live->kind) != 0 ||
        (has_serials && saved->serial != live->serial))
        return match_newcomer(match, device, find(match->mark, has_same_name, live));
    if (device_is_namespace(device))
        return (struct device_match){device, saved, FROM_SAVED, false};
    if (strcmp(saved->name, live->name) != 0)
        event_add(match->events, EVENT_RENAMED, device->name, "was called %.64s at '%s'",
                  saved->name, match->name);
    bool is_in_doubt = !has_serials && strcmp(saved->address, live->address) != 0;
    if (is_in_doubt)
        event_add(match->events, EVENT_RESET, device->name,
                  "has another address than at '%s', so it may have been recreated; its counts "
                  "are lower bounds",
                  match->name);
    return (struct device_match){device, saved, FROM_SAVED,
                                 is_in_doubt ||
                                     (match->was_suspended && !device_counts_in_software(device))};
}

/* If it is a new process, that began after the mark, so the difference cannot be too much. */
static struct device_match match_program(const struct mark_match *match,
                                         const struct device *device,
                                         const struct saved_device *live)
{
    const struct saved_device *saved = find(match->mark, has_same_name, live);
    if (!saved)
        return match_newcomer(match, device, false);
    bool is_same = match->is_same_boot && !match->was_suspended && live->process[0] &&
                   strcmp(saved->process, live->process) == 0;
    if (!is_same)
        event_add(match->events, EVENT_MARK, device->name,
                  "its program may have restarted since '%s', so its counts are lower bounds",
                  match->name);
    return (struct device_match){device, saved, FROM_SAVED, !is_same};
}

static struct device_match match_host(const struct mark_match *match,
                                      const struct saved_device *live)
{
    if (!match->is_same_boot)
        return (struct device_match){NULL, NULL, match->booted_since ? FROM_ZERO : FROM_NOW, true};
    return (struct device_match){NULL, find(match->mark, has_same_name, live), FROM_SAVED, false};
}

struct device_match mark_match_device(const struct mark_match *match,
                                      const struct frame_entry *entry)
{
    const struct device *device = device_list_find(match->frame->devices, entry->device_id);
    struct saved_device live = saved_device_of(match->frame->devices, entry, match->context);
    struct device_match found = !device ? match_host(match, &live)
                                : device->origin == ORIGIN_KERNEL
                                    ? match_link(match, device, &live)
                                    : match_program(match, device, &live);
    saved_device_clear(&live);
    return found;
}

/* A NIC's own counters may outlive a reload of its driver, and a warm boot. */
static bool begins_with_device(const struct device *device, const char *name)
{
    for (const struct source *const *source = source_registry; *source; source++)
        if (strcmp((*source)->name, name) == 0 &&
            ((*source)->starts_with_device || (*source)->counted_by_host))
            return true;
    return !device || device_is_namespace(device) || device_counts_in_software(device);
}

/* A link's interrupts are older than the link. */
static bool counts_from_zero(const struct mark_match *match, const struct device *device,
                             const char *source)
{
    return begins_with_device(device, source) &&
           (match->booted_since || source_role_of(source) != SOURCE_ROLE_INTERRUPTS);
}

struct source_match mark_match_source(const struct mark_match *match,
                                      const struct device_match *device,
                                      const struct source_block *block)
{
    const struct source_match unknown = {.delta_base = FROM_NOW, .may_be_short = true};
    if (device->delta_base == FROM_ZERO && counts_from_zero(match, device->device, block->source))
        return (struct source_match){.delta_base = FROM_ZERO, .may_be_short = device->may_be_short};
    if (device->delta_base != FROM_SAVED ||
        (block->scope == SCOPE_NAMESPACE && !device->device && !match->is_same_netns))
        return unknown;
    const struct saved_source *saved = saved_device_source(device->saved, block->source);
    if (saved)
        return (struct source_match){FROM_SAVED, device->may_be_short, saved};
    if (block->state == STATE_OK && source_role_of(block->source) != SOURCE_ROLE_OWN_COST)
        event_add(match->events, EVENT_MARK, device->device ? device->device->name : NULL,
                  "%s was not read for '%s'; counting from now, as lower bounds", block->source,
                  match->name);
    return unknown;
}
