/* The standard counters of `ethtool -S NAME --all-groups`, also with --json. */
#include <inttypes.h>
#include <json.h>
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"
#include "util/format.h"

static struct short_text without_colon(const char *word)
{
    return format_short("%.*s", (int)strcspn(word, ":"), word);
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (word_is(words, 0, "Standard") && word_is(words, 1, "stats") && word_is(words, 3, "*:")) {
        tool_begin(reader, &ethtool_groups_tool, without_colon(words->list[3]).text);
        return true;
    }
    if (words->count < 2 ||
        !word_is(words, 0, "eth-phy-*:|eth-mac-*:|eth-ctrl-*:|rmon-*:|*x-rmon-*:|phydev-*:"))
        return false;
    tool_enter(reader, &ethtool_groups_tool);
    tool_add_word(reader, without_colon(words->list[0]).text, NULL, words->list[1]);
    return true;
}

static void add_sizes(struct tool_reader *reader, const char *key, struct json_object *buckets)
{
    for (size_t i = 0; i < json_object_array_length(buckets); i++) {
        struct json_object *bucket = json_object_array_get_idx(buckets, i);
        uint64_t low;
        uint64_t high;
        uint64_t value;
        if (!tool_json_number(bucket, "low", &low) || !tool_json_number(bucket, "high", &high) ||
            !tool_json_number(bucket, "val", &value))
            continue;
        struct short_text range = format_short("%" PRIu64 "to%" PRIu64, low, high);
        if (!low || !high)
            range = format_short("%" PRIu64 "%s", low + high, high ? "" : "toMax");
        tool_add(reader, format_short("%.2s-rmon-etherStatsPkts%sOctets", key, range.text).text,
                 NULL, value);
    }
}

static void add_group(struct tool_reader *reader, const char *name, struct json_object *group)
{
    json_object_object_foreach(group, key, member)
    {
        uint64_t value;
        if (json_object_is_type(member, json_type_array))
            add_sizes(reader, key, member);
        else if (tool_json_number(group, key, &value))
            tool_add(reader, format_short("%s-%s", name, key).text, NULL, value);
    }
}

static bool read_json(struct tool_reader *reader, struct json_object *object)
{
    static const char *const groups[] = {"eth-phy", "eth-mac", "eth-ctrl", "rmon", "phydev"};
    bool is_read = false;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        struct json_object *group = tool_json_object(object, groups[i]);
        if (group && !is_read)
            tool_begin(reader, &ethtool_groups_tool, tool_json_text(object, "ifname"));
        if (group)
            add_group(reader, groups[i], group);
        is_read |= group != NULL;
    }
    return is_read;
}

const struct tool ethtool_groups_tool = {SAVED_STD, .read = read_line, .read_json = read_json};
