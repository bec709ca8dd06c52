#include "marks/saved_mark.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* For the caller to free; NULL is empty. */
static char *saved_text(const char *text)
{
    struct buffer out = {0};
    for (const unsigned char *at = (const unsigned char *)text; at && *at; at++) {
        if (*at < ' ' || *at > '~' || *at == '\\')
            buffer_printf(&out, "\\x%02x", *at);
        else
            buffer_append(&out, (const char *)at, 1);
    }
    return out.data ? out.data : xstrdup("");
}

/* Only what identifies a stat, and whether it accumulates. */
static struct stat_decl identity_of(const struct stat_decl *decl, const char *name,
                                    const char *instance)
{
    struct stat_decl identity = stat_declare(
        name, stat_accumulates(decl->kind) ? STAT_COUNTER : STAT_GAUGE, STAT_UNIT_COUNT);
    identity.instance = instance && instance[0] ? instance : NULL;
    identity.dir = decl->dir;
    identity.queue = decl->queue;
    identity.cpu = decl->cpu;
    identity.priority = decl->priority;
    identity.bucket = decl->bucket;
    return identity;
}

bool saved_source_add(struct saved_source *source, const struct stat_decl *decl, uint64_t value)
{
    struct stat_decl identity = identity_of(decl, decl->name, decl->instance);
    int index = stat_layout_add(source->layout, &identity);
    if (index == -EEXIST)
        return false;
    size_t count = (size_t)must_succeed(index);
    *APPEND(source->values, count, source->value_capacity) = value;
    return true;
}

const uint64_t *saved_source_value(const struct saved_source *source, const struct stat_decl *decl)
{
    char *name = saved_text(decl->name);
    char *instance = saved_text(decl->instance);
    struct stat_decl identity = identity_of(decl, name, instance);
    int index = stat_layout_find(source->layout, &identity);
    free(name);
    free(instance);
    return index == STAT_NONE ? NULL : &source->values[index];
}

struct saved_source *saved_device_add_source(struct saved_device *device, const char *name)
{
    struct saved_source *source =
        APPEND(device->sources, device->source_count, device->source_capacity);
    source->name = xstrdup(name);
    source->layout = must_have(stat_layout_new());
    return source;
}

const struct saved_source *saved_device_source(const struct saved_device *device, const char *name)
{
    for (size_t i = 0; device && i < device->source_count; i++)
        if (strcmp(device->sources[i].name, name) == 0)
            return &device->sources[i];
    return NULL;
}

/* A block's own properties are its writer's words, which prove nothing. */
static const char *process_of(const struct source_block *block)
{
    const char *first = buffer_text(&block->remarks->properties);
    bool is_told =
        source_role_of(block->source) == SOURCE_ROLE_POLL_MODE && strcmp(first, "pid") == 0;
    return is_told ? first + sizeof "pid" : NULL;
}

static bool needs_target(const char *name)
{
    for (const struct source *const *source = source_registry; *source; source++)
        if (strcmp((*source)->name, name) == 0)
            return (*source)->needs_target;
    return false;
}

struct saved_device saved_device_of(const struct device_list *devices,
                                    const struct frame_entry *entry,
                                    const struct device_context *context)
{
    static const struct device none;
    const struct source_block *block = entry->block;
    const struct device *device = device_list_find(devices, entry->device_id);
    device = device ? device : &none;
    const struct device *netns = device_list_find(devices, device->netns_id);
    struct buffer target = {0};
    if (device->origin == ORIGIN_USERSPACE && needs_target(block->source))
        device_append_target(&target, device, context);
    struct saved_device saved = {
        .name = saved_text(device->name),
        .kind = saved_text(device->kind),
        .address = saved_text(device->address),
        .target = saved_text(buffer_text(&target)),
        .process = saved_text(process_of(block)),
        .ifindex = device->ifindex,
        .netns = !device->netns_id     ? 0
                 : netns && netns->key ? netns->key
                                       : UNKNOWN_NETNS,
        .carrier_changes = device->ifindex ? (int64_t)device->carrier_changes : -1,
        .serial = device->ifindex ? device_serial(device, context) : 0,
    };
    buffer_free(&target);
    return saved;
}

static void save_readings(struct saved_source *source, const struct stat_set *set)
{
    for (size_t i = 0; i < set->layout->count; i++) {
        struct stat_decl decl = set->layout->stats[i];
        if (!(stat_set_value(set, i)->flags & STAT_PRESENT) || decl.clear_on_read)
            continue;
        char *name = saved_text(decl.name);
        char *instance = saved_text(decl.instance);
        decl.name = name;
        decl.instance = instance;
        saved_source_add(source, &decl, stat_set_value(set, i)->raw);
        free(name);
        free(instance);
    }
}

/* Devices of one driver tend to come together, and their names are most of a mark's size. */
static void share_layout(struct saved_source *source, const struct saved_device *previous)
{
    const struct saved_source *like = saved_device_source(previous, source->name);
    if (!like || !stat_layout_equal(like->layout, source->layout))
        return;
    stat_layout_unref(source->layout);
    source->layout = stat_layout_ref(like->layout);
}

struct saved_mark saved_mark_of(const struct frame *frame, const struct device_context *context)
{
    const struct device_list *devices = frame->devices;
    struct saved_mark mark = {
        .host = host_identity_of(frame, context),
        .highest_ifindex =
            devices->topology_count ? devices->topologies[devices->topology_count - 1].ifindex : 0};
    /* That was the key of another namespace's link. */
    if (mark.highest_ifindex < 0)
        mark.highest_ifindex = 0;
    struct saved_device *device = NULL;
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct frame_entry *entry = &frame->entries[i];
        const struct source_block *block = entry->block;
        const struct device *owner = device_list_find(devices, entry->device_id);
        if (owner && owner->is_removed)
            continue;
        if (!device || entry[-1].device_id != entry->device_id) {
            device = APPEND(mark.devices, mark.device_count, mark.device_capacity);
            *device = saved_device_of(devices, entry, context);
        }
        /* An empty list is saved too: it shows that a qdisc, say, came later. */
        if (!block->set || block_is_failing(block))
            continue;
        struct saved_source *source = saved_device_add_source(device, block->source);
        source->delay = entry->window.ended - frame->time;
        source->has_caveat = block->state == STATE_OK && block->remarks->message[0];
        save_readings(source, block->set);
        share_layout(source, device > mark.devices ? device - 1 : NULL);
    }
    return mark;
}

void saved_device_clear(struct saved_device *device)
{
    for (size_t i = 0; i < device->source_count; i++) {
        free(device->sources[i].name);
        stat_layout_unref(device->sources[i].layout);
        free(device->sources[i].values);
    }
    free(device->sources);
    free(device->name);
    free(device->kind);
    free(device->address);
    free(device->target);
    free(device->process);
}

void saved_mark_free(struct saved_mark *mark)
{
    for (size_t i = 0; i < mark->device_count; i++)
        saved_device_clear(&mark->devices[i]);
    free(mark->devices);
    *mark = (struct saved_mark){0};
}
