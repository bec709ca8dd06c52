/* `nstat`, also with -j; and /proc/net/snmp6 and xfrm_stat, which only lack its column of rates. */
#include <json.h>
#include <string.h>

#include "import/tools/formats.h"
#include "util/text.h"

static void add(struct tool_reader *reader, const char *name, uint64_t value, bool is_nstat)
{
    const struct shell_command *command = reader->command;
    tool_enter(reader, &nstat_tool);
    tool_add(reader, name, NULL, value);
    /* Without its command, only output that begins at the beginning is taken to be whole. */
    bool is_whole = command->runs_nstat || (!command->has_filter && reader->stage);
    if (reader->count == 1 && is_nstat) {
        reader->dump.omits_zeros |= is_whole;
        reader->dump.holds_increments = command->nstat_subtracts;
    }
    reader->dump.omits_zeros &= value != 0;
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    uint64_t value;
    if (word_is(words, 0, "#kernel|#%.%") &&
        (words->count == 1 || word_is(words, 1, "sampling*"))) {
        tool_begin(reader, &nstat_tool, "");
        reader->stage = 1;
        return true;
    }
    const char *name = words->list[0];
    if (!word_is(words, 0, "Ip*|Icmp*|Tcp*|Udp*|MPTcp*|Sctp*|Xfrm*") || strpbrk(name, ":_,.") ||
        !word_number(word_at(words, 1), &value) ||
        (words->count > 2 && !word_is(words, 2, "%.%|<*|#*")))
        return false;
    add(reader, name, value, word_is(words, 2, "%.%") || reader->command->runs_nstat);
    return true;
}

static bool read_json(struct tool_reader *reader, struct json_object *object)
{
    struct json_object *counters = tool_json_object(object, "kernel");
    if (!counters)
        return false;
    tool_begin(reader, &nstat_tool, "");
    reader->stage = 1;
    for (struct lh_entry *at = lh_table_head(json_object_get_object(counters)); at; at = at->next) {
        uint64_t value;
        if (tool_json_number(counters, lh_entry_k(at), &value))
            add(reader, lh_entry_k(at), value, true);
    }
    return true;
}

const struct tool nstat_tool = {SAVED_SNMP, .read = read_line, .read_json = read_json};
