#include "monitor/subject.h"

#include <stdlib.h>
#include <string.h>

void subject_clear(struct subject *subject)
{
    for (size_t i = 0; i < subject->track_count; i++)
        track_clear(&subject->tracks[i]);
    track_clear(&subject->sums);
    free(subject->tracks);
}

struct track *subject_any_track(struct subject *subject, size_t at)
{
    if (at < subject->track_count)
        return &subject->tracks[at];
    return at == subject->track_count && subject->sums.block ? &subject->sums : NULL;
}

const char *subject_name(const struct subject *subject)
{
    return subject->device.id == NO_DEVICE ? NULL : subject->label;
}

bool subject_is_live_device(const struct subject *subject)
{
    return subject_name(subject) && !subject->removed;
}

bool subject_has_stats(const struct subject *subject)
{
    for (size_t at = 0; at < subject->track_count; at++)
        if (track_stat_count(&subject->tracks[at]))
            return true;
    return false;
}

bool subject_has_several_queues(const struct subject *subject)
{
    for (size_t at = 0; at < subject->track_count; at++)
        for (size_t i = 0; i < track_stat_count(&subject->tracks[at]); i++)
            if (track_decl(&subject->tracks[at], i)->queue > 0)
                return true;
    return false;
}

bool subject_append_unsupported(struct buffer *out, const struct subject *subject)
{
    size_t count = 0;
    for (size_t at = 0; at < subject->track_count; at++)
        if (subject->tracks[at].block->state == STATE_UNSUPPORTED)
            buffer_printf(out, "%s%s", count++ ? ", " : "", subject->tracks[at].block->source);
    return count > 0;
}

bool subject_next_property(const struct subject *subject, size_t *at, const char **key,
                           const char **value)
{
    if (subject->track_count == 0)
        return false;
    const struct buffer *properties = &subject->tracks[0].block->properties;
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

const char *subject_driver(const struct subject *subject)
{
    return subject->details.driver[0] ? subject->details.driver : subject->device.kind;
}

const struct track *subject_track(const struct subject *subject, const char *source)
{
    for (size_t i = 0; i < subject->track_count; i++)
        if (strcmp(subject->tracks[i].block->source, source) == 0)
            return &subject->tracks[i];
    return NULL;
}
