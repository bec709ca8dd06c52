/* `netstat -i` and `ifconfig -s`: a name, the MTU, in old versions a metric, counts and flags. */
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"

static const char *const columns[] = {"rx_packets", "rx_errors", "rx_dropped", "rx_fifo_errors",
                                      "tx_packets", "tx_errors", "tx_dropped", "tx_fifo_errors"};

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (word_is(words, 0, "Iface") && word_is(words, 1, "MTU"))
        return true;
    size_t numbers = words_count_numbers(words, 1);
    const char *flags = word_at(words, numbers + 1);
    if (numbers <= COUNT_OF(columns) || numbers > COUNT_OF(columns) + 2 || !flags[0] ||
        flags[strspn(flags, "ABDLMNOPRUdms")])
        return false;
    tool_begin(reader, &netstat_i_tool, words->list[0]);
    struct link_facts *facts = tool_link_facts(reader);
    facts->is_bond |= strchr(flags, 'm') != NULL;
    facts->is_member |= strchr(flags, 's') != NULL;
    facts->tells_membership = true;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        tool_add_word(reader, columns[i], saved_link_sum_instance(columns[i]),
                      words->list[1 + numbers - COUNT_OF(columns) + i]);
    return true;
}

const struct tool netstat_i_tool = {SAVED_LINK, .is_coarse = true, .read = read_line};
