/* /proc/net/softnet_stat: a row of hexadecimal numbers for each CPU. */
#include <stdlib.h>
#include <string.h>

#include "import/tools/formats.h"
#include "sources/stack/softnet.h"
#include "util/format.h"

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    size_t count = 0;
    while (strlen(word_at(words, count)) == 8 &&
           strspn(words->list[count], "0123456789abcdef") == 8)
        count++;
    /* Fewer columns than any kernel has were picked by hand, and may be any of them. */
    if (count < 9)
        return false;
    tool_enter(reader, &softnet_tool);
    /* Older rows have no CPU's number, so only a break after a solid block tells a new reading. */
    size_t line = reader->context.place.line;
    if (reader->stage > 1 && line > reader->previous_line + 1 &&
        reader->previous_line + 1 == reader->dump.place.line + reader->stage)
        tool_begin(reader, &softnet_tool, "");
    reader->previous_line = line;
    size_t row = reader->stage++;
    const struct short_text cpu = format_short(
        "%lu", count > SOFTNET_CPU_FIELD ? strtoul(words->list[SOFTNET_CPU_FIELD], NULL, 16) : row);
    struct stat_decl decl;
    for (size_t i = 0, field; softnet_declare(i, &decl, &field) && field < count; i++)
        tool_add(reader, decl.name, cpu.text, strtoul(words->list[field], NULL, 16));
    return true;
}

const struct tool softnet_tool = {SAVED_SOFTNET, .read = read_line};
