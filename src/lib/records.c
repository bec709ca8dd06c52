#include "lib/records.h"

#include <stdlib.h>
#include <string.h>

struct lib_record {
    enum shm_record_type type;
    uint16_t count;
    uint64_t numbers[STAT_FIELDS];
    const char *text, *more;
    size_t length; /* of `text`, if only its start is meant */
};

/* With no `bytes` it only measures. They come zeroed, which terminates and pads. */
struct record_writer {
    const struct value_arena *arena;
    char *bytes;
    size_t size;
};

static void put(struct record_writer *writer, const void *data, size_t size)
{
    if (writer->bytes)
        memcpy(writer->bytes + writer->size, data, size);
    writer->size += size;
}

static void put_text(struct record_writer *writer, const char *text, size_t length)
{
    if (!text)
        return;
    put(writer, text, length ? length : strlen(text));
    writer->size++;
}

static void put_record(struct record_writer *writer, const struct lib_record *record)
{
    size_t start = writer->size;
    struct record_head head = {.type = (uint16_t)record->type, .numbers = record->count};
    writer->size += sizeof head;
    put(writer, record->numbers, record->count * sizeof(uint64_t));
    put_text(writer, record->text, record->length);
    put_text(writer, record->more, 0);
    writer->size += -writer->size % sizeof(uint64_t);
    head.size = (uint32_t)(writer->size - start);
    if (writer->bytes)
        memcpy(writer->bytes + start, &head, sizeof head);
}

static uint64_t slot_of(const struct record_writer *writer, const uint64_t *value)
{
    return (uint64_t)(value - writer->arena->values);
}

static void put_stats(struct record_writer *writer, const struct nicstat_object *object)
{
    const struct nicstat_schema *schema = object->schema;
    size_t hiwmarks = 0;
    for (size_t id = 0; id < schema->layout->count; id++) {
        const struct stat_decl *decl = &schema->layout->stats[id];
        const struct stat_facts *facts = &schema->facts[id];
        struct lib_record record = {
            .type = RECORD_STAT, .count = FIELD_QUEUE + 1, .text = decl->name};
        record.numbers[FIELD_KIND] = kind_number(kind_to_public(decl->kind));
        record.numbers[FIELD_LABELS] = facts->labels;
        record.numbers[FIELD_QUEUE] = (uint64_t)facts->queue + 1;
        if (decl->kind == STAT_HISTOGRAM) {
            record.count = FIELD_HIGH + 1;
            record.numbers[FIELD_LOW] = facts->buckets ? 0 : schema->highs[id - 1] + 1;
            record.numbers[FIELD_HIGH] = schema->highs[id];
            record.length = (size_t)(strrchr(decl->name, '[') - decl->name);
        } else if (decl->kind == STAT_HIWMARK) {
            record.count = FIELD_SLOT + 1;
            record.numbers[FIELD_GAUGE] = (uint64_t)decl->watches;
            record.numbers[FIELD_SLOT] = slot_of(writer, &object->hiwmarks[hiwmarks++]);
        }
        put_record(writer, &record);
    }
}

static void put_slot(struct record_writer *writer, enum shm_record_type type,
                     const uint64_t *values)
{
    put_record(writer, &(struct lib_record){
                           .type = type, .count = 1, .numbers = {slot_of(writer, values)}});
}

static void put_object(struct record_writer *writer, const struct nicstat_object *object)
{
    put_record(writer, &(struct lib_record){.type = RECORD_OBJECT,
                                            .count = 2,
                                            .numbers = {object->serial, object->parent->serial},
                                            .text = object->name,
                                            .more = object->category});
    for (const struct property *at = object->properties; at; at = at->next)
        put_record(writer, &(struct lib_record){
                               .type = RECORD_PROPERTY, .text = at->key, .more = at->value});
    put_stats(writer, object);
    for (const struct nicstat_shard *shard = object->shards; shard; shard = shard->next)
        put_slot(writer, object->is_shared ? RECORD_SHARED : RECORD_SHARD, shard->head.values);
    for (const struct timed_span *span = object->spans; span; span = span->next) {
        put_record(writer, &(struct lib_record){.type = RECORD_SPAN, .text = span->path});
        for (const struct timer *timer = span->timers; timer; timer = timer->next_of_span)
            put_slot(writer, RECORD_TIMER, timer->values);
    }
}

static int describe(struct nicstat_object *object)
{
    struct record_writer measure = {.arena = &object->tree->arena};
    put_object(&measure, object);
    struct record_writer writer = {.arena = measure.arena, .bytes = calloc(measure.size, 1)};
    if (!writer.bytes)
        return -ENOMEM;
    put_object(&writer, object);
    object->description.bytes = writer.bytes;
    object->description.size = writer.size;
    return 0;
}

/* Writes the records from `first` to `last`, which lie together. */
static int write_run(struct nicstat_object *first, const struct nicstat_object *last)
{
    size_t start = first->description.offset;
    size_t size = last->description.offset + last->description.size - start;
    struct record_writer writer = {.bytes = malloc(size)};
    if (!writer.bytes)
        return -ENOMEM;
    for (const struct nicstat_object *object = first; object != last->next; object = object->next)
        put(&writer, object->description.bytes, object->description.size);
    int error = value_arena_write_records(&first->tree->arena, start, writer.bytes, size);
    free(writer.bytes);
    for (struct nicstat_object *object = first; object != last->next; object = object->next)
        object->description.is_written = !error;
    return error;
}

int records_publish(struct nicstat_object *changed)
{
    struct object_tree *tree = changed->tree;
    if (tree->arena.fd < 0)
        return 0;
    free(changed->description.bytes);
    changed->description.bytes = NULL;
    changed->description.is_written = false;

    struct nicstat_object *first = NULL;
    struct nicstat_object *last = NULL;
    size_t size = 0;
    for (struct nicstat_object *object = tree->root->next; object; object = object->next) {
        struct description *description = &object->description;
        if (!description->bytes && describe(object))
            return -ENOMEM;
        if (!description->is_written || description->offset != size) {
            description->is_written = false;
            description->offset = size;
            first = first ? first : object;
            last = object;
        }
        size += description->size;
    }
    if (size > FORMAT_MOST_RECORD_BYTES)
        return -ENOSPC;
    int error = first ? write_run(first, last) : 0;
    if (!error)
        value_arena_end_change(&tree->arena, size);
    return error;
}
