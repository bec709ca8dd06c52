#include "monitor/device_state.h"

#include <stdlib.h>
#include <string.h>

void device_state_clear(struct device_state *device_state)
{
    for (size_t i = 0; i < device_state->track_count; i++)
        track_clear(&device_state->tracks[i]);
    track_clear(&device_state->sums);
    free(device_state->tracks);
    free(device_state->kept);
    remarks_unref(device_state->details_owner);
}

struct source_track *device_state_any_track(struct device_state *device_state, size_t at)
{
    if (at < device_state->track_count)
        return &device_state->tracks[at];
    return at == device_state->track_count && device_state->sums.block ? &device_state->sums : NULL;
}

const char *device_state_place(const struct device_state *device_state)
{
    return device_state->device->id == NO_DEVICE ? NULL : device_state->label;
}

const char *device_state_name(const struct device_state *device_state)
{
    return device_is_namespace(device_state->device) ? NULL : device_state_place(device_state);
}

const char *device_state_netns(const struct device_state *device_state)
{
    return device_state->netns[0] ? device_state->netns : NULL;
}

const char *device_state_bare_name(const struct device_state *device_state)
{
    const char *name = device_state_name(device_state);
    return name && device_state->netns[0] ? name + strlen(device_state->netns) + 1 : name;
}

bool device_state_is_live_device(const struct device_state *device_state)
{
    return device_state_name(device_state) && !device_state->removed;
}

bool device_state_has_stats(const struct device_state *device_state)
{
    for (size_t at = 0; at < device_state->track_count; at++)
        if (track_stat_count(&device_state->tracks[at]))
            return true;
    return false;
}

bool device_state_has_several_queues(const struct device_state *device_state)
{
    for (size_t at = 0; at < device_state->track_count; at++)
        for (size_t i = 0; i < track_stat_count(&device_state->tracks[at]); i++)
            if (track_decl(&device_state->tracks[at], i)->queue > 0)
                return true;
    return false;
}

bool device_state_append_unsupported(struct buffer *out, const struct device_state *device_state)
{
    size_t count = 0;
    for (size_t at = 0; at < device_state->track_count; at++)
        if (device_state->tracks[at].block->state == STATE_UNSUPPORTED)
            buffer_printf(out, "%s%s", count++ ? ", " : "", device_state->tracks[at].block->source);
    return count > 0;
}

bool device_state_next_property(const struct device_state *device_state, size_t *at,
                                const char **key, const char **value)
{
    if (device_state->track_count == 0)
        return false;
    const struct buffer *properties = &device_state->tracks[0].block->remarks->properties;
    if (*at >= properties->length)
        return false;
    *key = properties->data + *at;
    *at += strlen(*key) + 1;
    if (*at >= properties->length)
        return false;
    *value = properties->data + *at;
    *at += strlen(*value) + 1;
    return true;
}

const char *device_state_driver(const struct device_state *device_state)
{
    return device_state->details->driver[0] ? device_state->details->driver
                                            : device_state->device->kind;
}

const struct source_track *device_state_role_track(const struct device_state *device_state,
                                                   enum source_role role)
{
    for (size_t i = 0; i < device_state->track_count; i++)
        if (device_state->tracks[i].traits->role == role)
            return &device_state->tracks[i];
    return NULL;
}

const struct source_track *device_state_track(const struct device_state *device_state,
                                              const char *source)
{
    for (size_t i = 0; i < device_state->track_count; i++)
        if (strcmp(device_state->tracks[i].block->source, source) == 0)
            return &device_state->tracks[i];
    return NULL;
}

const char *device_state_property(const struct device_state *device_state, const char *key)
{
    for (size_t i = 0; i < device_state->track_count; i++) {
        const struct buffer *all = &device_state->tracks[i].block->remarks->properties;
        for (size_t at = 0, value; at < all->length; at = value + strlen(all->data + value) + 1) {
            value = at + strlen(all->data + at) + 1;
            if (value >= all->length)
                break;
            if (strcmp(all->data + at, key) == 0)
                return all->data + value;
        }
    }
    return NULL;
}
