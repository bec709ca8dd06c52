/* `show port xstats` and `show port stats` of DPDK's testpmd, and dpdk-proc-info's like of them. */
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

static const struct {
    const char *spellings, *name;
} basics[] = {
    {"rx_good_packets|RX-packets", "ipackets"},
    {"tx_good_packets|TX-packets", "opackets"},
    {"rx_good_bytes|RX-bytes", "ibytes"},
    {"tx_good_bytes|TX-bytes", "obytes"},
    {"rx_missed_errors|RX-missed", "imissed"},
    {"rx_errors|RX-errors", "ierrors"},
    {"tx_errors|TX-errors", "oerrors"},
    {"rx_mbuf_allocation_errors|RX-nombuf", "rx_nombuf"},
};

static const char *live_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(basics); i++)
        if (text_matches(basics[i].spellings, name))
            return basics[i].name;
    return name;
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (word_is(words, 0, "##*") && word_is(words, 1, "NIC") && word_after(words, "port")[0]) {
        /* The two commands are two views of one reading. */
        tool_begin(reader, &testpmd_tool, format_short("port%s", word_after(words, "port")).text);
        reader->stage = word_is(words, 2, "extended");
        return true;
    }
    if (reader->tool != &testpmd_tool)
        return false;
    if (word_is(words, 0, "Throughput|Rx-pps:|Tx-pps:"))
        return true;
    struct words parts = words_of(words->line, BLANKS ":");
    bool is_read = word_is(words, 0, "*:") && words_count_numbers(&parts, 1) == 1;
    for (size_t at = 0; is_read && words_count_numbers(&parts, at + 1); at += 2) {
        tool_add_word(reader, live_name(parts.list[at]), NULL, parts.list[at + 1]);
        reader->dump.view = reader->context.view + reader->stage;
    }
    words_free(&parts);
    return is_read;
}

const struct tool testpmd_tool = {SAVED_DPDK, .read = read_line};
