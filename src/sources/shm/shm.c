/* shm:PATH, a counter block: plain from any writer, or with the trailer of libnicstat. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/labels.h"
#include "sources/api/found_devices.h"
#include "sources/shm/shm_objects.h"
#include "stats/combine.h"
#include "util/alloc.h"
#include "util/text.h"

/* A writer notes its start before its file is in place, and we may look in between. */
#define WRITER_START_TIME SECOND

struct shm {
    struct shm_file file;
    struct shm_objects objects;
    uint64_t revision; /* of the description that the objects came from */
    /* Tells one set of counters from another that has taken its place. */
    uint64_t writer;
    int64_t first_looked_at, looked_at; /* on the wall clock */

    /* Of this round. */
    bool is_readable;
    bool is_fresh;       /* what is new began at zero since the round before */
    bool is_republished; /* a plain block that goes on in a new file */
    bool has_rested;     /* a plain block has not moved since it was replaced */
    bool has_ended;      /* the last values of a writer that is gone have been read */
    bool has_told_end;   /* and for a report, not only by a fast sample */
    char message[SOURCE_MESSAGE_SIZE];
};

struct shm_state {
    uint64_t revision, writer, serial;
    bool has_read;
};

static void *open_shm(const struct source_paths *paths)
{
    (void)paths;
    struct shm *shm = xcalloc(1, sizeof *shm);
    shm->file.fd = -1;
    return shm;
}

static void close_shm(void *shared)
{
    struct shm *shm = shared;
    shm_file_close(&shm->file);
    shm_objects_free(&shm->objects);
    free(shm);
}

static int attach(void *shared, const struct target *target, struct error *error)
{
    struct shm *shm = shared;
    shm->file.path = target->text;
    if (!*target->text)
        return FAIL(error, "shm: needs the path of a counter block, as in shm:/dev/shm/NAME");
    if (!shm_file_read(&shm->file, true))
        return target->may_wait && shm->file.is_missing
                   ? 0
                   : FAIL(error, "shm:%.512s: %s", target->text, shm->file.problem);
    struct shm_objects objects = {0};
    struct error why;
    bool ok = !shm->file.geometry.has_trailer || shm_objects_of_records(&objects, &shm->file, &why);
    shm_objects_free(&objects);
    shm->is_readable = true;
    return ok ? 0 : FAIL(error, "shm:%.512s: %.400s", target->text, why.text);
}

/* Repeated names are told apart by their order alone, so one that moves may be another. */
static bool repeats_moved(const struct shm_object *old, const struct shm_object *new)
{
    bool has_repeats = false;
    bool moved = false;
    for (size_t i = 0; i < old->layout->count; i++) {
        int at = stat_layout_find(new->layout, &old->layout->stats[i]);
        has_repeats |= strchr(old->layout->stats[i].name, '#') != NULL;
        moved |= at != STAT_NONE && new->taps[at].slot != old->taps[i].slot;
    }
    return has_repeats && moved;
}

static void take_objects(struct shm *shm, struct shm_objects *objects)
{
    shm_objects_free(&shm->objects);
    shm->objects = *objects;
    shm->revision = shm->file.revision;
    shm->file.slots_wanted = objects->slots_used;
}

/*
 * A plain block does not say who wrote it, so a new or mended file is taken for a new writer. But
 * files that follow one another and never change are one writer's way of publishing.
 */
static void follow_plain(struct shm *shm, bool was_readable, struct event_list *events)
{
    struct shm_file *file = &shm->file;
    bool is_relaid = file->revision != shm->revision;
    bool is_new = file->was_replaced || !was_readable;
    shm->is_republished = file->was_replaced && was_readable && shm->has_rested && !is_relaid;
    shm->has_rested = file->was_replaced || (shm->has_rested && !file->values_moved);
    bool had_objects = shm->objects.count;
    if (is_relaid) {
        struct shm_objects objects = {0};
        shm_objects_of_plain(&objects, file);
        const struct shm_object *old = shm_objects_find(&shm->objects, objects.list[0].key);
        is_new |= old && !old->serial && repeats_moved(old, &objects.list[0]);
        take_objects(shm, &objects);
    }
    if (is_new && had_objects && !shm->is_republished) {
        shm->writer++;
        event_add(events, EVENT_RESET, shm->objects.list[0].name,
                  "the block was replaced; what was counted before is kept");
        text_copy(shm->message, sizeof shm->message,
                  "the block was replaced; counting on from here");
    } else if (file->geometry.spare) {
        snprintf(shm->message, sizeof shm->message, "%jd bytes after the block are ignored%s",
                 (intmax_t)file->geometry.spare,
                 file->geometry.spare == (off_t)file->geometry.name_size
                     ? "; it is read as having no title"
                     : "");
    }
    shm->has_ended = false;
}

static void announce_rebirths(struct shm *shm, const struct shm_objects *objects,
                              struct event_list *events)
{
    const uint64_t *trailer = shm->file.trailer;
    bool is_restart = trailer[TRAILER_WRITER] != shm->writer;
    if (is_restart && shm->objects.count)
        event_add(events, EVENT_RESET, shm->objects.list[0].name,
                  "the block was replaced by a new writer, PID %" PRIu64, trailer[TRAILER_PID]);
    for (size_t i = 0; !is_restart && i < objects->count; i++) {
        const struct shm_object *old = shm_objects_find(&shm->objects, objects->list[i].key);
        if (old && old->serial != objects->list[i].serial)
            event_add(events, EVENT_RESET, old->name,
                      "registered again; what was counted before is kept");
    }
}

static bool follow_described(struct shm *shm, bool was_readable, struct event_list *events)
{
    const struct shm_file *file = &shm->file;
    if (file->revision != shm->revision) {
        struct shm_objects objects = {0};
        struct error why;
        if (!shm_objects_of_records(&objects, file, &why)) {
            shm_objects_free(&objects);
            text_copy(shm->message, sizeof shm->message, why.text);
            return false;
        }
        announce_rebirths(shm, &objects, events);
        take_objects(shm, &objects);
    }
    bool is_same = file->trailer[TRAILER_WRITER] == shm->writer;
    int64_t started = (int64_t)file->trailer[TRAILER_STARTED];
    shm->is_fresh =
        is_same ? was_readable
                : started >= shm->first_looked_at && started >= shm->looked_at - WRITER_START_TIME;
    shm->writer = file->trailer[TRAILER_WRITER];

    shm->has_told_end &= is_same && shm->has_ended;
    shm->has_ended = file->writer == WRITER_GONE;
    if (shm->has_ended)
        snprintf(shm->message, sizeof shm->message, "its writer (PID %" PRIu64 ") has %s",
                 file->trailer[TRAILER_PID],
                 file->trailer[TRAILER_CLOSED] ? "closed it"
                                               : "died, or exited without closing it");
    else if (!shm->objects.count)
        text_copy(shm->message, sizeof shm->message, "its writer has no objects registered");
    return !(shm->has_told_end && shm->has_ended);
}

static void look(struct shm *shm, struct event_list *events)
{
    int64_t now = clock_wall();
    bool was_readable = shm->is_readable;
    shm->message[0] = '\0';
    shm->is_fresh = shm->is_republished = false;
    shm->is_readable = shm_file_read(&shm->file, was_readable || shm->has_ended);
    if (!shm->is_readable) {
        text_copy(shm->message, sizeof shm->message, shm->file.problem);
    } else {
        if (shm->file.geometry.has_trailer)
            shm->is_readable = follow_described(shm, was_readable, events);
        else
            follow_plain(shm, was_readable, events);
        shm->file.was_replaced = false;
    }
    shm->looked_at = now;
    if (!shm->first_looked_at)
        shm->first_looked_at = now;
}

static void discover(void *shared, struct found_devices *found_devices)
{
    struct shm *shm = shared;
    char before[sizeof shm->message];
    memcpy(before, shm->message, sizeof before);
    look(shm, found_devices_events(found_devices));
    /* With no device, there is no block to carry the message. */
    if (!shm->objects.count && *shm->message && strcmp(before, shm->message) != 0)
        event_add(found_devices_events(found_devices), EVENT_SOURCE, NULL, "shm:%s: %s",
                  shm->file.path, shm->message);
    for (size_t i = 0; i < shm->objects.count; i++) {
        const struct shm_object *object = &shm->objects.list[i];
        found_devices_add(found_devices,
                          &(struct found_device_info){.key = object->key,
                                                      .parent_key = object->parent_key,
                                                      .name = object->name,
                                                      .category = object->category,
                                                      .is_fresh = shm->is_fresh});
    }
}

static enum source_status describe(struct source_call *call, struct stat_layout *layout)
{
    struct shm *shm = call->shared;
    const struct shm_object *object = shm_objects_find(&shm->objects, call->device->key);
    if (!object)
        return SOURCE_GONE;
    for (size_t i = 0; i < object->layout->count; i++)
        must_succeed(stat_layout_add(layout, &object->layout->stats[i]));
    ((struct shm_state *)call->state)->revision = shm->revision;
    return SOURCE_OK;
}

/* A stat with no slot stays absent. */
static void fill(const struct shm_file *file, const struct shm_object *object,
                 struct stat_reading *readings)
{
    const struct stat_decl *decls = object->layout->stats;
    for (size_t i = 0; i < object->layout->count; i++)
        readings[i].value = kind_first_value(decls[i].kind);
    for (size_t i = 0; i < object->tap_count; i++) {
        const struct shm_tap *tap = &object->taps[i];
        enum stat_kind kind = decls[tap->stat].kind;
        uint64_t *value = &readings[tap->stat].value;
        *value = stat_fold(kind == STAT_HIWMARK ? STAT_MAX : kind, *value, file->values[tap->slot]);
        readings[tap->stat].present = !kind_is_unset(kind, *value);
    }
}

/* Beside a fall that cannot be a wrap, one that could be is more likely the same restart. */
static bool wraps_are_in_doubt(const struct shm_file *file, struct shm_object *object)
{
    if (file->geometry.value_size == sizeof(uint64_t))
        return false;
    uint64_t half = UINT64_C(1) << (8 * file->geometry.value_size - 1);
    bool may_have_wrapped = false;
    bool was_reset = false;
    for (size_t i = 0; i < object->tap_count; i++) {
        struct shm_tap *tap = &object->taps[i];
        uint64_t value = file->values[tap->slot];
        if (value < tap->last && stat_accumulates(object->layout->stats[tap->stat].kind)) {
            may_have_wrapped |= tap->last - value > half;
            was_reset |= tap->last - value <= half;
        }
        tap->last = value;
    }
    return may_have_wrapped && was_reset;
}

static enum source_status sample(struct source_call *call, struct stat_reading *readings,
                                 size_t count)
{
    struct shm *shm = call->shared;
    struct shm_state *state = call->state;
    struct shm_object *object = shm_objects_find(&shm->objects, call->device->key);
    if (!object)
        return SOURCE_GONE;
    call->properties = &object->properties;
    if (!shm->is_readable)
        return source_call_say(call, SOURCE_FAILED, "%s", shm->message);
    if (state->revision != shm->revision || count != object->layout->count)
        return SOURCE_CHANGED;
    if (state->has_read && (state->writer != shm->writer || state->serial != object->serial))
        call->counter_reset = shm->is_fresh ? RESET_TO_ZERO : RESET_TO_UNKNOWN;
    *state = (struct shm_state){shm->revision, shm->writer, object->serial, true};
    shm->has_told_end |= shm->has_ended && !call->is_between_reports;
    call->restarted = wraps_are_in_doubt(&shm->file, object);
    call->may_be_short = shm->is_republished;
    call->window = shm->file.window;
    fill(&shm->file, object, readings);
    if (object->lacks_properties && !*shm->message)
        return source_call_say(call, SOURCE_OK,
                               "its properties are too long, and some are left out");
    return source_call_say(call, SOURCE_OK, "%s", shm->message);
}

const struct source shm_source = {
    .name = "shm",
    .summary = "a counter block in a file, as libnicstat publishes",
    .scope = SCOPE_DEVICE,
    .starts_with_device = true,
    .is_cheap = true,
    .needs_target = true,
    .state_size = sizeof(struct shm_state),
    .open = open_shm,
    .close = close_shm,
    .attach = attach,
    .discover = discover,
    .describe = describe,
    .sample = sample,
};
