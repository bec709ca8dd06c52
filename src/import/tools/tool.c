#include "import/tools/tool.h"

#include <json.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_TOOL_COUNTERS = 16384 };

static void end_dump(struct tool_reader *reader)
{
    struct dumps *dumps = reader->dumps;
    if (reader->count == 0)
        return;
    reader->dump.names = dumps_share_names(dumps, &reader->names, reader->count);
    dumps->held += sizeof reader->dump + reader->capacity * sizeof *reader->dump.values;
    *APPEND(dumps->of_tools, dumps->tool_count, dumps->tool_capacity) = reader->dump;
    reader->dump.values = NULL;
    reader->count = reader->capacity = 0;
    buffer_clear(&reader->names);
}

void tool_leave(struct tool_reader *reader)
{
    end_dump(reader);
    reader->tool = NULL;
    reader->device[0] = '\0';
    reader->stage = 0;
    buffer_clear(&reader->heading);
}

void tool_enter(struct tool_reader *reader, const struct tool *tool)
{
    if (reader->tool != tool)
        tool_leave(reader);
    reader->tool = tool;
}

void tool_begin(struct tool_reader *reader, const struct tool *tool, const char *device)
{
    tool_leave(reader);
    reader->tool = tool;
    text_copy(reader->device, sizeof reader->device, device);
}

static const char *namespace_of(const struct tool_reader *reader)
{
    return reader->command->inside[0] ? reader->command->inside : reader->label->inside;
}

void tool_full_name(const struct tool_reader *reader, const char *device,
                    char name[DEVICE_NAME_SIZE])
{
    const char *inside = device[0] ? namespace_of(reader) : "";
    snprintf(name, DEVICE_NAME_SIZE, "%.42s%s%.20s", inside, inside[0] ? "/" : "", device);
}

/* Then a name that comes again is of another device or protocol, and no later reading. */
static bool is_one_reading(const struct shell_command *command)
{
    return command->gives_other_output && !command->repeats && !command->has_loop &&
           command->tool_runs == 1;
}

static void name_dump(struct tool_reader *reader, struct dump *dump)
{
    struct shell_command *command = reader->command;
    struct interface_turns *turns = dump->source == SAVED_QDISC ? &command->qdiscs
                                    : dump->source == SAVED_STD ? &command->stats
                                                                : &command->links;
    if (dump->source == SAVED_SNMP) {
        text_copy(dump->interface, sizeof dump->interface, namespace_of(reader));
    } else if (dump->source == SAVED_SOFTNET) {
        return;
    } else if (reader->device[0]) {
        tool_full_name(reader, reader->device, dump->interface);
    } else if (turns->count) {
        turns_take(turns, dump->interface);
    } else if (is_one_reading(command)) {
        dump->turn = reader->unnamed[dump->source]++;
    } else {
        text_copy(dump->interface, sizeof dump->interface, reader->label->interface);
    }
}

static bool has_name(const struct tool_reader *reader, uint64_t hash)
{
    for (size_t i = 0; i < reader->count; i++)
        if (reader->hashes[i] == hash)
            return true;
    return false;
}

void tool_add(struct tool_reader *reader, const char *name, const char *instance, uint64_t value)
{
    const struct tool *tool = reader->tool;
    instance = instance ? instance : "";
    uint64_t hash =
        hash_bytes(hash_bytes(HASH_START, name, strlen(name) + 1), instance, strlen(instance));
    if (has_name(reader, hash)) {
        if (tool->source == SAVED_SNMP && is_one_reading(reader->command) &&
            !reader->heading.length) {
            if (value && word_names_trouble(name))
                tool_skip(reader, "repeats a counter, and does not say of which protocol");
            return;
        }
        end_dump(reader);
        /* grep may have let through the counters of the next interface, and not its name. */
        if (is_one_reading(reader->command) && tool->source == SAVED_LINK)
            reader->device[0] = '\0';
    }
    if (reader->count == MAX_TOOL_COUNTERS) {
        tool_skip(reader, "is beyond the most counters that one reading may have");
        return;
    }
    if (reader->count == 0) {
        reader->dump = reader->context;
        reader->dump.source = tool->source;
        reader->dump.tool = tool;
        reader->dump.is_coarse = tool->is_coarse;
        name_dump(reader, &reader->dump);
    }
    size_t count = reader->count;
    *APPEND(reader->hashes, count, reader->hash_capacity) = hash;
    *APPEND(reader->dump.values, reader->count, reader->capacity) = value;
    buffer_printf(&reader->names, "%s%s%s", name, instance[0] ? INSTANCE_MARK : "", instance);
    buffer_append(&reader->names, "", 1);
}

void tool_add_word(struct tool_reader *reader, const char *name, const char *instance,
                   const char *word)
{
    uint64_t value;
    if (word_number(word, &value))
        tool_add(reader, name, instance, value);
    else if (word_names_trouble(name))
        tool_skip(reader, "has a count that is rounded or cut off");
}

void tool_skip(struct tool_reader *reader, const char *why)
{
    dumps_add_gap(reader->dumps, reader->context.place, why);
}

struct link_facts *tool_link_facts(struct tool_reader *reader)
{
    char name[DEVICE_NAME_SIZE];
    tool_full_name(reader, reader->device, name);
    return dumps_link_facts(reader->dumps, reader->context.host, name);
}

static struct json_object *member(struct json_object *object, const char *key, json_type type)
{
    struct json_object *found = NULL;
    json_object_object_get_ex(object, key, &found);
    return json_object_is_type(found, type) ? found : NULL;
}

struct json_object *tool_json_object(struct json_object *object, const char *key)
{
    return member(object, key, json_type_object);
}

const char *tool_json_text(struct json_object *object, const char *key)
{
    struct json_object *text = member(object, key, json_type_string);
    return text ? json_object_get_string(text) : "";
}

bool tool_json_number(struct json_object *object, const char *key, uint64_t *value)
{
    struct json_object *number = member(object, key, json_type_int);
    return number && word_number(json_object_get_string(number), value);
}
