/* Turns the records of libnicstat's trailer into devices and their stats, trusting none of it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/labels.h"
#include "names/names.h"
#include "sources/shm/shm_objects.h"
#include "util/alloc.h"
#include "util/format.h"

enum { MOST_ROWS = 1 << 17, MOST_OBJECTS = 4096, LONGEST_NAME = 255, MOST_PROPERTY_BYTES = 16384 };
enum { MUST_UNDERSTAND = 0x8000 }; /* a bit of a record's type */

/* What a record leaves out is 0 or empty. */
struct shm_record {
    uint64_t type;
    bool must_understand;
    uint64_t numbers[STAT_FIELDS];
    const char *text, *more;
};

struct shm_parser {
    const struct shm_file *file;
    struct shm_objects *objects;
    struct error *error;
    size_t rows, taps;

    /* Of the latest object, until it ends. */
    struct shm_record *stats, *spans; /* the spans with their timers */
    size_t stat_count, stat_capacity, span_count, span_capacity;
    uint64_t *shards;
    size_t shard_count, shard_capacity;
    bool is_shared;
};

#define REFUSE(parser, ...) (FAIL((parser)->error, __VA_ARGS__) == 0)

static const char *take_text(const unsigned char **at, const unsigned char *end)
{
    const char *text = (const char *)*at;
    const unsigned char *zero = memchr(*at, 0, (size_t)(end - *at));
    *at = zero ? zero + 1 : end;
    return zero ? text : "";
}

static bool take_record(const struct shm_file *file, size_t *offset, struct shm_record *record)
{
    const unsigned char *at = file->description + *offset;
    size_t left = file->description_size - *offset;
    bool big = file->geometry.big_endian;
    struct record_head head;
    if (left < sizeof head)
        return false;
    size_t count =
        (size_t)shm_number(at + offsetof(struct record_head, numbers), sizeof head.numbers, big);
    size_t size =
        (size_t)shm_number(at + offsetof(struct record_head, size), sizeof head.size, big);
    if (size > left || size < sizeof head + count * sizeof(uint64_t))
        return false;
    const unsigned char *end = at + size;
    uint64_t type = shm_number(at, sizeof head.type, big);
    *record = (struct shm_record){.type = type % MUST_UNDERSTAND,
                                  .must_understand = type & MUST_UNDERSTAND};
    at += sizeof head;
    for (size_t i = 0; i < count && i < STAT_FIELDS; i++)
        record->numbers[i] = shm_number(at + i * sizeof(uint64_t), sizeof(uint64_t), big);
    at += count * sizeof(uint64_t);
    record->text = take_text(&at, end);
    record->more = take_text(&at, end);
    *offset += size;
    return true;
}

static struct shm_object *latest(const struct shm_parser *parser)
{
    return &parser->objects->list[parser->objects->count - 1];
}

/* Returns the stat's index, or a negative number for a repeat or nonsense. */
static int add_row(struct shm_parser *parser, const struct stat_decl *decl)
{
    if (++parser->rows > MOST_ROWS)
        return FAIL(parser->error, "it has more than %d rows", MOST_ROWS);
    int index = stat_layout_add(latest(parser)->layout, decl);
    if (index == -ENOMEM)
        out_of_memory();
    return index;
}

static bool tap(struct shm_parser *parser, int stat, uint64_t first, size_t offset)
{
    size_t slots = parser->file->geometry.slots;
    if (stat < 0 || first >= slots || offset >= slots - first)
        return false;
    if (++parser->taps > slots)
        return REFUSE(parser, "its trailer describes more values than it has slots");
    shm_objects_tap(parser->objects, stat, (size_t)first + offset);
    return true;
}

/* What the writer declared stands over what the name suggests. */
static void overrule(struct stat_decl *decl, const struct shm_record *stat)
{
    const uint64_t *fields = stat->numbers;
    kind_from_public(fields[FIELD_KIND], &decl->kind);
    decl->no_value = 0;
    if (decl->kind != STAT_COUNTER) {
        decl->bucket = (struct stat_bucket){0};
        decl->trouble = STAT_NO_TROUBLE;
    }
    if (decl->kind == STAT_HISTOGRAM) {
        decl->bucket = (struct stat_bucket){true, fields[FIELD_LOW], fields[FIELD_HIGH]};
        decl->unit = STAT_UNIT_COUNT;
        if (!(fields[FIELD_LABELS] & NICSTAT_PACKETS))
            decl->meaning = "How many of the values observed fell in this bucket.";
    }
    if (decl->kind == STAT_HIWMARK)
        decl->meaning = "The highest sample of a gauge since the baseline.";
    if (fields[FIELD_QUEUE])
        decl->queue = (int32_t)((fields[FIELD_QUEUE] - 1) & UINT16_MAX);
    labels_apply(fields[FIELD_LABELS], decl);
    if (decl->kind != STAT_COUNTER)
        decl->coverage = STAT_COVERS_SOME;
}

/* One stat for each record, in a layout that serves only to hold them. */
static struct stat_layout *read_labels(const struct shm_parser *parser)
{
    struct stat_layout *labelled = must_have(stat_layout_new());
    struct name_reader reader = name_reader_start(labelled, "");
    for (size_t id = 0; id < parser->stat_count; id++)
        name_reader_add(&reader, parser->stats[id].text, strlen(parser->stats[id].text), 0);
    for (size_t id = 0; id < parser->stat_count; id++)
        overrule(&labelled->stats[id], &parser->stats[id]);
    name_reader_finish(&reader);
    return labelled;
}

static bool add_shards(struct shm_parser *parser, struct stat_decl decl, int total, size_t id)
{
    decl.shard_of = total;
    decl.repeats_total = parser->shard_count == 1;
    /* Only the total may stand for the traffic of its device or queue. */
    decl.coverage = STAT_COVERS_SOME;
    for (size_t shard = 0; shard < parser->shard_count; shard++) {
        struct short_text instance = format_short("shard%zu", shard);
        decl.instance = instance.text;
        if (!tap(parser, add_row(parser, &decl), parser->shards[shard], id))
            return false;
    }
    return true;
}

/* Sets rows[id], which stays STAT_NONE for a kind that a later version added, and its hi-wmark. */
static bool add_stat(struct shm_parser *parser, struct stat_decl decl, size_t id, int32_t *rows)
{
    const struct shm_record *stat = &parser->stats[id];
    uint64_t gauge = stat->numbers[FIELD_GAUGE];
    rows[id] = STAT_NONE;
    if (!kind_from_public(stat->numbers[FIELD_KIND], &decl.kind))
        return true;
    if (decl.kind == STAT_HIWMARK && gauge < id && rows[gauge] == STAT_NONE)
        return true;
    decl.name = stat->text;
    decl.created_on_use = true;
    decl.packets = decl.part_of = STAT_NONE;
    decl.watches = decl.kind == STAT_HIWMARK && gauge < id ? rows[gauge] : STAT_NONE;
    if ((rows[id] = add_row(parser, &decl)) < 0)
        return false;
    if (decl.kind == STAT_HIWMARK)
        return tap(parser, rows[id], stat->numbers[FIELD_SLOT], 0);
    if (parser->is_shared)
        return parser->shard_count == 1 && tap(parser, rows[id], parser->shards[0], id);
    return add_shards(parser, decl, rows[id], id);
}

static bool add_stats(struct shm_parser *parser)
{
    struct stat_layout *labelled = read_labels(parser);
    int32_t *rows = xcalloc(parser->stat_count + 1, sizeof *rows);
    bool ok = true;
    for (size_t id = 0; ok && id < parser->stat_count; id++)
        ok = add_stat(parser, labelled->stats[id], id, rows);
    for (size_t id = 0; ok && id < parser->stat_count; id++) {
        const struct stat_decl *from = &labelled->stats[id];
        if (rows[id] == STAT_NONE)
            continue;
        struct stat_decl *to = &latest(parser)->layout->stats[rows[id]];
        to->packets = from->packets == STAT_NONE ? STAT_NONE : rows[from->packets];
        to->part_of = from->part_of == STAT_NONE ? STAT_NONE : rows[from->part_of];
    }
    free(rows);
    stat_layout_unref(labelled);
    return ok;
}

/* Their instance is their path, so shards are folded in rather than listed. */
static bool add_spans(struct shm_parser *parser)
{
    int rows[TIMER_VALUES] = {STAT_NONE, STAT_NONE, STAT_NONE};
    for (size_t i = 0; i < parser->span_count; i++) {
        const struct shm_record *record = &parser->spans[i];
        for (enum timer_value which = 0; which < TIMER_VALUES; which++) {
            struct stat_decl decl = timer_declare(which);
            decl.instance = record->text;
            decl.created_on_use = true;
            if (record->type == RECORD_SPAN ? (rows[which] = add_row(parser, &decl)) < 0
                                            : !tap(parser, rows[which], record->numbers[0], which))
                return false;
        }
    }
    return true;
}

static bool end_object(struct shm_parser *parser)
{
    bool ok = !parser->objects->count || (add_stats(parser) && add_spans(parser));
    parser->stat_count = parser->span_count = parser->shard_count = 0;
    parser->is_shared = false;
    return ok;
}

/* A name is copied to every row or child that bears it. */
static bool check_length(struct shm_parser *parser, size_t length)
{
    return length <= LONGEST_NAME ||
           REFUSE(parser, "it has a name or path of more than %d bytes", LONGEST_NAME);
}

static bool take_object(struct shm_parser *parser, const struct shm_record *record)
{
    struct shm_objects *objects = parser->objects;
    if (!end_object(parser) || !*record->text)
        return false;
    if (objects->count == MOST_OBJECTS)
        return REFUSE(parser, "it has more than %d objects, too many to watch", MOST_OBJECTS);
    size_t above = record->numbers[1] ? objects->count : 0;
    while (above && objects->list[above - 1].serial != record->numbers[1])
        above--;
    const char *parent = above ? objects->list[above - 1].name : "";
    if (record->numbers[1] && !above)
        return false;
    if (!check_length(parser, strlen(parent) + (above != 0) + strlen(record->text)))
        return false;
    struct buffer path = {0};
    buffer_printf(&path, "%s%s%s", parent, above ? "/" : "", record->text);
    struct shm_object *object = shm_objects_add(objects, path.data, record->more);
    for (const struct shm_object *other = objects->list; other < object; other++)
        if (other->key == object->key)
            return REFUSE(parser, "its trailer lists the object %s twice", object->name);
    object->serial = record->numbers[0];
    object->parent_key = above ? objects->list[above - 1].key : 0;
    return true;
}

static bool take_property(struct shm_parser *parser, const struct shm_record *record)
{
    struct shm_object *object = latest(parser);
    size_t key_size = strlen(record->text) + 1;
    size_t value_size = strlen(record->more) + 1;
    if (object->properties.length + key_size + value_size > MOST_PROPERTY_BYTES) {
        object->lacks_properties = true;
        return true;
    }
    buffer_append(&object->properties, record->text, key_size);
    buffer_append(&object->properties, record->more, value_size);
    return true;
}

static bool take_stat(struct shm_parser *parser, const struct shm_record *record)
{
    *APPEND(parser->stats, parser->stat_count, parser->stat_capacity) = *record;
    return *record->text && parser->stat_count <= UINT16_MAX &&
           check_length(parser, strlen(record->text));
}

static bool take_shard(struct shm_parser *parser, const struct shm_record *record)
{
    *APPEND(parser->shards, parser->shard_count, parser->shard_capacity) = record->numbers[0];
    parser->is_shared |= record->type == RECORD_SHARED;
    return true;
}

static bool take_span(struct shm_parser *parser, const struct shm_record *record)
{
    *APPEND(parser->spans, parser->span_count, parser->span_capacity) = *record;
    return parser->span_count <= UINT16_MAX && check_length(parser, strlen(record->text));
}

static bool take(struct shm_parser *parser, const struct shm_record *record)
{
    static bool (*const takers[])(struct shm_parser *, const struct shm_record *) = {
        [RECORD_OBJECT] = take_object, [RECORD_PROPERTY] = take_property, [RECORD_STAT] = take_stat,
        [RECORD_SHARED] = take_shard,  [RECORD_SHARD] = take_shard,       [RECORD_SPAN] = take_span,
        [RECORD_TIMER] = take_span,
    };
    if (record->type >= COUNT_OF(takers) || !takers[record->type])
        return !record->must_understand ||
               REFUSE(parser, "it needs a newer reader, one that knows records of type %d",
                      (int)record->type);
    return (record->type == RECORD_OBJECT || parser->objects->count) &&
           takers[record->type](parser, record);
}

bool shm_objects_of_records(struct shm_objects *objects, const struct shm_file *file,
                            struct error *error)
{
    struct shm_parser parser = {.file = file, .objects = objects, .error = error};
    (void)FAIL(error, "the records in its trailer are damaged");
    bool ok = true;
    for (size_t offset = 0; ok && offset < file->description_size;) {
        struct shm_record record;
        ok = take_record(file, &offset, &record) && take(&parser, &record);
    }
    ok = ok && end_object(&parser);
    free(parser.stats);
    free(parser.spans);
    free(parser.shards);
    return ok;
}
