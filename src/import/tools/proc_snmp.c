/* /proc/net/snmp and /proc/net/netstat: a line of names, and then a line of their values. */
#include <ctype.h>
#include <string.h>

#include "import/tools/formats.h"
#include "sources/kernel/procfs.h"
#include "util/format.h"

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (words->count < 2 || !word_is(words, 0, "Ip:|IpExt:|Icmp*:|Tcp:|TcpExt:|Udp*:|MPTcpExt:"))
        return false;
    if (isupper((unsigned char)words->list[1][0])) {
        tool_enter(reader, &proc_snmp_tool);
        buffer_clear(&reader->heading);
        buffer_puts(&reader->heading, words->line);
        return true;
    }
    struct words names =
        words_of(reader->tool == &proc_snmp_tool ? buffer_text(&reader->heading) : "", BLANKS);
    const char *protocol = words->list[0];
    bool fits = names.count == words->count && strcmp(names.list[0], protocol) == 0;
    for (size_t i = 1; fits && i < names.count; i++) {
        uint64_t value;
        const struct short_text name =
            format_short("%.*s%s", (int)strlen(protocol) - 1, protocol, names.list[i]);
        if (span_number((struct span){words->list[i], strlen(words->list[i])}, 10, &value))
            tool_add(reader, name.text, NULL, value);
        else
            tool_skip(reader, "has a count that is no whole number");
    }
    words_free(&names);
    if (!fits)
        tool_skip(reader, "has values that do not match a line of names above it");
    return true;
}

const struct tool proc_snmp_tool = {SAVED_SNMP, .read = read_line};
