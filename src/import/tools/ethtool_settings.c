/* `ethtool -g` and `-l`, for the advice. Its other settings look like counters, and are not. */
#include <string.h>

#include "import/tools/formats.h"
#include "util/format.h"
#include "util/text.h"

enum { MAXIMUMS, CURRENT };

static void keep(struct tool_reader *reader, const struct words *words, uint32_t value)
{
    struct device_details *details = &tool_link_facts(reader)->settings;
    bool is_most = reader->stage == MAXIMUMS;
    bool is_rx = word_is(words, 0, "RX:|Combined:");
    bool is_tx = word_is(words, 0, "TX:|Combined:");
    if (strcmp(reader->heading.data, "Ring") == 0 && (is_rx || is_tx))
        *(is_rx ? (is_most ? &details->rx_ring_max : &details->rx_ring)
                : (is_most ? &details->tx_ring_max : &details->tx_ring)) = value;
    if (strcmp(reader->heading.data, "Channel") != 0)
        return;
    *(is_most ? &details->rx_queues_max : &details->rx_queues) += is_rx ? value : 0;
    *(is_most ? &details->tx_queues_max : &details->tx_queues) += is_tx ? value : 0;
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    size_t last = words->count - 1;
    if (word_is(words, 0, "Ring|Channel|Coalesce|Pause|Features|Settings") && last <= 3 &&
        word_is(words, last - 1, "for") && word_is(words, last, "*:")) {
        const char *name = words->list[last];
        tool_begin(reader, &ethtool_settings_tool,
                   format_short("%.*s", (int)strlen(name) - 1, name).text);
        buffer_puts(&reader->heading, words->list[0]);
        struct device_details *details = &tool_link_facts(reader)->settings;
        if (word_is(words, 0, "Channel"))
            details->rx_queues = details->rx_queues_max = details->tx_queues =
                details->tx_queues_max = 0;
        return true;
    }
    if (reader->tool != &ethtool_settings_tool || !strchr(words->line, ':') ||
        strpbrk(words->line, "_$#@") || word_is(words, 0, "NIC|driver:|%:|*:*:*") ||
        text_glob("*:??:*", words->line))
        return false;
    uint64_t value;
    if (word_is(words, 0, "Current") && word_is(words, 1, "hardware"))
        reader->stage = CURRENT;
    else if (words->count == 2 && word_number(words->list[1], &value) && value <= INT32_MAX)
        keep(reader, words, (uint32_t)value);
    /* A line that only ends in a colon is more likely a heading, or a remark. */
    return !word_is(words, last, "*:") || word_is(words, last, "maximums:|settings:");
}

const struct tool ethtool_settings_tool = {.read = read_line};
