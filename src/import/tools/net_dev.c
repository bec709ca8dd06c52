/* /proc/net/dev. */
#include <string.h>

#include "import/tools/formats.h"
#include "sources/kernel/procfs.h"
#include "sources/rtnl/link.h"
#include "util/text.h"

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (word_is(words, 0, "Inter-*") || (word_is(words, 0, "face") && word_is(words, 1, "*bytes")))
        return true;
    struct span line = {words->line, strlen(words->line)};
    struct netdev_row row;
    /* The rows of /proc/net/snmp and /proc/interrupts look much the same. */
    bool is_joined = !word_is(words, 0, "*:");
    if (!strchr(words->list[0], ':') || word_is(words, 0, "%:|Ip*|Icmp*|Tcp*|Udp*|MPTcp*") ||
        words_count_numbers(words, 1) + is_joined != NETDEV_COLUMNS ||
        !netdev_next_row(&line, &row))
        return false;
    tool_begin(reader, &net_dev_tool, row.name);
    struct stat_decl decl;
    for (size_t i = 0; link_declare(i, &decl); i++)
        if (link_proc_column(i) >= 0)
            tool_add(reader, decl.name, saved_link_sum_instance(decl.name),
                     row.columns[link_proc_column(i)]);
    return true;
}

const struct tool net_dev_tool = {SAVED_LINK, .is_coarse = true, .read = read_line};
