#include "import/tools/tools.h"

#include <json.h>
#include <stdlib.h>
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_JSON_SIZE = 16 << 20 };

static const struct tool *const tools[] = {
    &ip_link_tool,        &ifconfig_tool,         &net_dev_tool,   &netstat_i_tool, &sysfs_tool,
    &nstat_tool,          &proc_snmp_tool,        &netstat_s_tool, &softnet_tool,   &tc_tool,
    &ethtool_groups_tool, &ethtool_settings_tool, &testpmd_tool,
};

static void take_object(struct tool_reader *reader, struct json_object *object)
{
    for (size_t i = 0; i < COUNT_OF(tools) && json_object_is_type(object, json_type_object); i++)
        if (tools[i]->read_json && tools[i]->read_json(reader, object))
            return;
    if (line_looks_like_counters(json_object_to_json_string(object)))
        tool_skip(reader, "is JSON of a kind that is not read");
}

static void end_json(struct tool_reader *reader, bool is_whole)
{
    if (!is_whole)
        dumps_add_gap(reader->dumps, reader->json_place, "begins JSON that is damaged or too long");
    json_tokener_free(reader->json);
    reader->json = NULL;
    tool_leave(reader);
}

bool tools_is_json(const struct tool_reader *reader, const char *line)
{
    line += strspn(line, BLANKS);
    return reader->json ||
           ((*line == '[' || *line == '{') && text_matches("[|{|[{*|[ {*|{\"*|{ \"*", line));
}

static bool read_json(struct tool_reader *reader, const char *line)
{
    if (!reader->json) {
        tool_leave(reader);
        reader->json = must_have(json_tokener_new());
        reader->json_place = reader->context.place;
        reader->json_size = 0;
    }
    reader->json_size += strlen(line);
    struct json_object *whole = json_tokener_parse_ex(reader->json, line, (int)strlen(line));
    if (json_tokener_get_error(reader->json) == json_tokener_continue &&
        reader->json_size <= MAX_JSON_SIZE)
        return true;
    reader->context.place = reader->json_place;
    bool is_list = json_object_is_type(whole, json_type_array);
    for (size_t i = 0; whole && i < (is_list ? json_object_array_length(whole) : 1); i++)
        take_object(reader, is_list ? json_object_array_get_idx(whole, i) : whole);
    bool is_taken = whole || reader->json_size == strlen(line);
    end_json(reader, whole);
    json_object_put(whole);
    return is_taken;
}

bool tools_read_line(struct tool_reader *reader, const char *line)
{
    if (tools_is_json(reader, line))
        return read_json(reader, line);
    struct words words = words_of(line, BLANKS);
    const struct tool *present = reader->tool;
    bool is_read = words.count && present && present->read(reader, &words);
    for (size_t i = 0; words.count && !is_read && i < COUNT_OF(tools); i++)
        is_read = tools[i] != present && tools[i]->read(reader, &words);
    words_free(&words);
    return is_read;
}

void tools_finish(struct tool_reader *reader)
{
    if (reader->json)
        end_json(reader, false);
    tool_leave(reader);
    buffer_free(&reader->heading);
    buffer_free(&reader->names);
    free(reader->hashes);
}
