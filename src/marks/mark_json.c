#include "marks/mark_json.h"

#include <json.h>
#include <limits.h>
#include <string.h>

#include "names/renamed.h"
#include "util/alloc.h"

#define FORMAT_NAME "nicstat-tui mark"
/* So that the difference of two times cannot overflow. */
#define LATEST_TIME (INT64_MAX / 2)

enum { FORMAT_VERSION = 1 };
/* json-c takes about a kilobyte for each object, however short its text. */
enum { MAX_MIB = 128, MAX_OBJECTS = 1 << 20, MAX_MEMBERS = 1 << 23 };

static json_object *put(json_object *object, const char *key, json_object *value)
{
    must_succeed(json_object_object_add(object, key, must_have(value)));
    return value;
}

static json_object *push(json_object *array, json_object *value)
{
    must_succeed(json_object_array_add(array, must_have(value)));
    return value;
}

static void put_text(json_object *object, const char *key, const char *text)
{
    if (text && text[0])
        put(object, key, json_object_new_string(text));
}

static void put_unless(json_object *object, const char *key, int64_t number, int64_t absent)
{
    if (number != absent)
        put(object, key, json_object_new_int64(number));
}

static void write_stat(json_object *stat, const struct stat_decl *decl, uint64_t value)
{
    put(stat, "name", json_object_new_string(decl->name));
    put_text(stat, "instance", decl->instance);
    put_text(stat, "dir", stat_dir_name(decl->dir));
    put_unless(stat, "queue", decl->queue, STAT_NONE);
    put_unless(stat, "cpu", decl->cpu, STAT_NONE);
    put_unless(stat, "priority", decl->priority, STAT_NONE);
    if (decl->bucket.present) {
        put(stat, "low", json_object_new_uint64(decl->bucket.low));
        put(stat, "high", json_object_new_uint64(decl->bucket.high));
    }
    if (decl->kind == STAT_COUNTER)
        put(stat, "count", json_object_new_uint64(value));
    else
        put(stat, "level", json_object_new_int64((int64_t)value));
}

static void write_device(json_object *object, const struct saved_device *device)
{
    put_text(object, "name", device->name);
    put_unless(object, "ifindex", device->ifindex, 0);
    put_text(object, "kind", device->kind);
    put_text(object, "address", device->address);
    if (device->netns)
        put(object, "netns_cookie", json_object_new_uint64(device->netns));
    if (device->serial)
        put(object, "serial", json_object_new_uint64(device->serial));
    put_unless(object, "carrier_changes", device->carrier_changes, -1);
    put_text(object, "target", device->target);
    put_text(object, "process", device->process);
    json_object *sources = put(object, "sources", json_object_new_array());
    for (size_t i = 0; i < device->source_count; i++) {
        const struct saved_source *source = &device->sources[i];
        json_object *entry = push(sources, json_object_new_object());
        put_text(entry, "source", source->name);
        put_unless(entry, "delay", source->delay, 0);
        put_unless(entry, "caveat", source->has_caveat, 0);
        json_object *stats = put(entry, "stats", json_object_new_array());
        for (size_t at = 0; at < source->layout->count; at++)
            write_stat(push(stats, json_object_new_object()), &source->layout->stats[at],
                       source->values[at]);
    }
}

/* Frees the object. */
static void append_json(struct buffer *out, json_object *object)
{
    const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN |
                                                                  JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        out_of_memory();
    buffer_puts(out, text);
    json_object_put(object);
}

void mark_json_write(struct buffer *out, const struct saved_mark *mark)
{
    const struct host_identity *host = &mark->host;
    json_object *root = must_have(json_object_new_object());
    put_text(root, "format", FORMAT_NAME);
    put(root, "version", json_object_new_int(FORMAT_VERSION));
    put_text(root, "machine", host->machine.text);
    put_text(root, "boot_id", host->boot.text);
    put(root, "netns_inode", json_object_new_uint64(host->netns_inode));
    put(root, "netns_cookie", json_object_new_uint64(host->netns_cookie));
    put(root, "time_namespace", json_object_new_uint64(host->time_namespace));
    put(root, "wall", json_object_new_int64(host->wall));
    put(root, "monotonic", json_object_new_int64(host->monotonic));
    put(root, "uptime", json_object_new_int64(host->uptime));
    put(root, "highest_ifindex", json_object_new_int(mark->highest_ifindex));
    put(root, "devices", json_object_new_array());
    append_json(out, root);
    /* The list is filled one device at a time, as json-c's objects are large. */
    out->length -= strlen("]}");
    for (size_t i = 0; i < mark->device_count; i++) {
        json_object *device = must_have(json_object_new_object());
        write_device(device, &mark->devices[i]);
        buffer_puts(out, i ? "," : "");
        append_json(out, device);
    }
    buffer_puts(out, "]}\n");
}

struct mark_reader {
    const char *bad_key; /* the first that is missing or wrong */
};

static void insist(struct mark_reader *reader, bool is_right, const char *key)
{
    if (!is_right && !reader->bad_key)
        reader->bad_key = key;
}

/* NULL if it is left out. */
static json_object *get(struct mark_reader *reader, json_object *object, const char *key,
                        json_type type)
{
    json_object *value = NULL;
    if (json_object_object_get_ex(object, key, &value))
        insist(reader, json_object_is_type(value, type), key);
    return json_object_is_type(value, type) ? value : NULL;
}

static const char *get_text(struct mark_reader *reader, json_object *object, const char *key)
{
    json_object *value = get(reader, object, key, json_type_string);
    return value ? json_object_get_string(value) : "";
}

static uint64_t get_unsigned(struct mark_reader *reader, json_object *object, const char *key)
{
    json_object *value = get(reader, object, key, json_type_int);
    insist(reader, json_object_get_int64(value) >= 0, key);
    return json_object_get_uint64(value);
}

static int32_t get_small(struct mark_reader *reader, json_object *object, const char *key,
                         int32_t absent)
{
    uint64_t number = get_unsigned(reader, object, key);
    insist(reader, number <= INT32_MAX, key);
    return get(reader, object, key, json_type_int) ? (int32_t)(number & INT32_MAX) : absent;
}

static int64_t get_time(struct mark_reader *reader, json_object *object, const char *key)
{
    json_object *value = get(reader, object, key, json_type_int);
    int64_t time = json_object_get_int64(value);
    insist(reader, value && time >= 0 && time <= LATEST_TIME, key);
    return time;
}

static size_t get_array(struct mark_reader *reader, json_object *object, const char *key,
                        json_object **array)
{
    *array = get(reader, object, key, json_type_array);
    insist(reader, *array != NULL, key);
    return *array ? json_object_array_length(*array) : 0;
}

static void read_stat(struct mark_reader *reader, json_object *stat, struct saved_source *source)
{
    json_object *level = get(reader, stat, "level", json_type_int);
    insist(reader, get(reader, stat, "name", json_type_string) != NULL, "name");
    insist(reader, !level != !get(reader, stat, "count", json_type_int), "count");
    struct stat_decl decl = stat_declare(renamed_current_name(get_text(reader, stat, "name")),
                                         level ? STAT_GAUGE : STAT_COUNTER, STAT_UNIT_COUNT);
    decl.instance = get_text(reader, stat, "instance");
    for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++)
        if (strcmp(get_text(reader, stat, "dir"), stat_dir_name(dir)) == 0)
            decl.dir = dir;
    decl.queue = get_small(reader, stat, "queue", STAT_NONE);
    decl.cpu = get_small(reader, stat, "cpu", STAT_NONE);
    decl.priority = get_small(reader, stat, "priority", STAT_NONE);
    decl.bucket =
        (struct stat_bucket){get(reader, stat, "low", json_type_int) != NULL,
                             get_unsigned(reader, stat, "low"), get_unsigned(reader, stat, "high")};
    uint64_t value =
        level ? (uint64_t)json_object_get_int64(level) : get_unsigned(reader, stat, "count");
    insist(reader, saved_source_add(source, &decl, value), "stats");
}

static void read_device(struct mark_reader *reader, json_object *object,
                        struct saved_device *device)
{
    *device = (struct saved_device){
        .name = xstrdup(get_text(reader, object, "name")),
        .kind = xstrdup(get_text(reader, object, "kind")),
        .address = xstrdup(get_text(reader, object, "address")),
        .target = xstrdup(get_text(reader, object, "target")),
        .process = xstrdup(get_text(reader, object, "process")),
        .ifindex = get_small(reader, object, "ifindex", 0),
        .netns = get_unsigned(reader, object, "netns_cookie"),
        .serial = get_unsigned(reader, object, "serial"),
        .carrier_changes =
            get(reader, object, "carrier_changes", json_type_int)
                ? (int64_t)(get_unsigned(reader, object, "carrier_changes") & UINT32_MAX)
                : -1,
    };
    json_object *sources;
    for (size_t i = 0, count = get_array(reader, object, "sources", &sources); i < count; i++) {
        json_object *entry = json_object_array_get_idx(sources, i);
        struct saved_source *source =
            saved_device_add_source(device, get_text(reader, entry, "source"));
        int64_t delay = json_object_get_int64(get(reader, entry, "delay", json_type_int));
        source->delay = delay > 0 && delay < LATEST_TIME ? delay : 0;
        source->has_caveat = get_unsigned(reader, entry, "caveat");
        json_object *stats;
        for (size_t at = 0, end = get_array(reader, entry, "stats", &stats); at < end; at++)
            read_stat(reader, json_object_array_get_idx(stats, at), source);
    }
}

static int read_root(struct saved_mark *mark, json_object *root, struct error *error)
{
    struct mark_reader reader = {0};
    if (strcmp(get_text(&reader, root, "format"), FORMAT_NAME) != 0)
        return FAIL(error, "it is no saved baseline");
    int32_t version = get_small(&reader, root, "version", 0);
    if (version > FORMAT_VERSION)
        return FAIL(error, "it is of version %d, and needs a later nicstat-tui", version);
    insist(&reader, version > 0, "version");
    mark->host = (struct host_identity){
        .machine = format_short("%s", get_text(&reader, root, "machine")),
        .boot = format_short("%s", get_text(&reader, root, "boot_id")),
        .netns_inode = get_unsigned(&reader, root, "netns_inode"),
        .netns_cookie = get_unsigned(&reader, root, "netns_cookie"),
        .time_namespace = get_unsigned(&reader, root, "time_namespace"),
        .wall = get_time(&reader, root, "wall"),
        .monotonic = get_time(&reader, root, "monotonic"),
        .uptime = get_time(&reader, root, "uptime"),
    };
    mark->highest_ifindex = get_small(&reader, root, "highest_ifindex", 0);
    json_object *devices;
    for (size_t i = 0, count = get_array(&reader, root, "devices", &devices); i < count; i++)
        read_device(&reader, json_object_array_get_idx(devices, i),
                    APPEND(mark->devices, mark->device_count, mark->device_capacity));
    return reader.bad_key ? FAIL(error, "it is damaged: '%s' is missing or wrong", reader.bad_key)
                          : 0;
}

int mark_json_check_size(uint64_t size, struct error *error)
{
    return size > (uint64_t)MAX_MIB << 20 ? FAIL(error, "it is over %d MiB long", MAX_MIB) : 0;
}

int mark_json_check_limits(const char *text, struct error *error)
{
    size_t objects = 0;
    size_t members = 0;
    for (const char *at = text; *at; at++) {
        objects += *at == '{' || *at == '[';
        members += *at == ',';
    }
    if (objects > MAX_OBJECTS || members > MAX_MEMBERS)
        return FAIL(error, "it has over %d objects or %d members", MAX_OBJECTS, MAX_MEMBERS);
    return mark_json_check_size(strlen(text), error);
}

int mark_json_read(struct saved_mark *mark, const char *text, struct error *error)
{
    *mark = (struct saved_mark){0};
    if (mark_json_check_limits(text, error))
        return -1;
    enum json_tokener_error fault;
    json_object *root = json_tokener_parse_verbose(text, &fault);
    int result = root ? read_root(mark, root, error)
                      : FAIL(error, "it is damaged: %s", json_tokener_error_desc(fault));
    json_object_put(root);
    if (result)
        saved_mark_free(mark);
    return result;
}
