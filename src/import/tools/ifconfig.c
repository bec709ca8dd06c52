/* `ifconfig` of net-tools, old and new, and of busybox. They all print /proc/net/dev's sums. */
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

static const struct {
    const char *word, *rx, *tx;
} names[] = {
    {"packets", "rx_packets", "tx_packets"},
    {"bytes", "rx_bytes", "tx_bytes"},
    {"errors", "rx_errors", "tx_errors"},
    {"dropped", "rx_dropped", "tx_dropped"},
    {"overruns", "rx_fifo_errors", "tx_fifo_errors"},
    {"frame", "rx_frame_errors", NULL},
    {"carrier", NULL, "tx_carrier_errors"},
    {"collisions", "collisions", "collisions"},
};

static void read_counts(struct tool_reader *reader, const struct words *words)
{
    bool is_rx = false;
    for (size_t at = 0; at < words->count; at++) {
        is_rx = word_is(words, at, "RX") || (is_rx && !word_is(words, at, "TX"));
        const char *value = word_at(words, at + 1);
        for (size_t i = 0; i < COUNT_OF(names) && strspn(value, "0123456789"); i++) {
            const char *name = is_rx ? names[i].rx : names[i].tx;
            if (name && word_is(words, at, names[i].word))
                tool_add_word(reader, name, saved_link_sum_instance(name), value);
        }
    }
}

static void read_flags(struct tool_reader *reader, const char *line)
{
    if (!reader->device[0])
        return;
    struct link_facts *facts = tool_link_facts(reader);
    facts->is_bond |= strstr(line, "MASTER") != NULL;
    facts->is_member |= strstr(line, "SLAVE") != NULL;
    facts->tells_membership = true;
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    bool is_new = word_is(words, 0, "*:") && word_is(words, 1, "flags=*");
    if (is_new || (word_is(words, 1, "Link") && word_is(words, 2, "encap:*"))) {
        const char *word = words->list[0];
        /* An alias such as eth0:1 is an address of eth0, and has no counters. */
        tool_begin(reader, &ifconfig_tool,
                   format_short("%.*s", (int)strcspn(word, ":"), word).text);
        if (is_new)
            read_flags(reader, words->line);
        return true;
    }
    bool is_present = reader->tool == &ifconfig_tool;
    if (is_present && strstr(words->line, " MTU:")) {
        read_flags(reader, words->line);
        return true;
    }
    struct words parts = words_of(words->line, BLANKS ":");
    /* A driver's "RX packets: 5" has a blank after its colon. */
    bool has_counts = (word_is(&parts, 0, "RX|TX") && word_is(&parts, 1, "packets|errors|bytes") &&
                       words_count_numbers(&parts, 2) == 1 && parts.count > 4) ||
                      (is_present && word_is(&parts, 2, "txqueuelen|compressed"));
    if (has_counts) {
        tool_enter(reader, &ifconfig_tool);
        read_counts(reader, &parts);
    }
    words_free(&parts);
    return has_counts ||
           (is_present && word_is(words, 0,
                                  "inet|inet6|ether|loop|unspec|infiniband|device|Interrupt:*|"
                                  "Memory:*|Base"));
}

const struct tool ifconfig_tool = {SAVED_LINK, .is_coarse = true, .read = read_line};
