/* `ip -s link` and `ip -s address`, also with -s -s, -d, -o and -j. */
#include <json.h>
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

enum { OF_LINK, OF_VF };

/* By direction and heading. The other columns and JSON's keys only lack the direction. */
static const struct {
    const char *columns, *name;
} names[] = {
    {"rx_mcast|rx_multicast", "multicast"},   {"tx_collsns|tx_collisions", "collisions"},
    {"rx_missed", "rx_missed_errors"},        {"rx_overrun", "rx_over_errors"},
    {"rx_length", "rx_length_errors"},        {"rx_crc", "rx_crc_errors"},
    {"rx_frame", "rx_frame_errors"},          {"rx_fifo", "rx_fifo_errors"},
    {"rx_otherhost", "rx_otherhost_dropped"}, {"tx_carrier", "tx_carrier_errors"},
    {"tx_aborted", "tx_aborted_errors"},      {"tx_fifo", "tx_fifo_errors"},
    {"tx_window", "tx_window_errors"},        {"tx_heartbt|tx_heartbeat", "tx_heartbeat_errors"},
};

#define KINDS                                                                                      \
    "veth|bond|team|bridge|vlan|macvlan|macvtap|ipvlan|ipvtap|tun|vxlan|geneve|gre|gretap|ipip|"   \
    "sit|ip6tnl|ip6gre|wireguard|ifb|dummy|netkit"

static void add(struct tool_reader *reader, const char *dir, const char *column, const char *value)
{
    const struct short_text joined = format_short("%s_%s", dir, column);
    const char *name = joined.text;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_matches(names[i].columns, joined.text))
            name = names[i].name;
    if (saved_link_has(name))
        tool_add_word(reader, name, NULL, value);
}

static void begin(struct tool_reader *reader, const char *name, const char *lower,
                  const char *master, const char *qdisc)
{
    tool_begin(reader, &ip_link_tool, name);
    struct link_facts *facts = tool_link_facts(reader);
    tool_full_name(reader, lower, facts->lower);
    tool_full_name(reader, master, facts->master);
    facts->tells_master = true;
    *(strcmp(qdisc, "noop") == 0 ? &facts->was_noop : &facts->was_not_noop) = true;
}

/* "2: eth0.5@eth0: <BROADCAST,UP> mtu 1500 master bond0", with or without the index. */
static bool read_title(struct tool_reader *reader, const struct words *words)
{
    size_t at = word_is(words, 0, "%:");
    if (!word_is(words, at, "*:") || !word_is(words, at + 1, "<*>") ||
        !word_is(words, at + 2, "mtu"))
        return false;
    struct words parts = words_of(words->list[at], "@:");
    begin(reader, word_at(&parts, 0), word_at(&parts, 1), word_after(words, "master"),
          word_after(words, "qdisc"));
    tool_link_facts(reader)->is_bond = word_is(words, at + 1, "*MASTER*");
    words_free(&parts);
    return true;
}

static bool read_row(struct tool_reader *reader, const struct words *row)
{
    struct words columns = words_of(buffer_text(&reader->heading), BLANKS);
    size_t first = word_is(&columns, 1, "errors:") ? 2 : 1;
    /* Whatever follows the last column is a remark. */
    size_t figures = 0;
    while (strspn(word_at(row, figures), "0123456789"))
        figures++;
    bool fits = columns.count > first && figures == columns.count - first;
    for (size_t i = 0; fits && i < figures; i++)
        add(reader, word_is(&columns, 0, "RX*") ? "rx" : "tx", columns.list[first + i],
            row->list[i]);
    if (fits)
        buffer_clear(&reader->heading);
    words_free(&columns);
    return fits;
}

static bool read_part(struct tool_reader *reader, const struct words *words)
{
    bool is_present = reader->tool == &ip_link_tool;
    if (read_title(reader, words))
        return true;
    if ((word_is(words, 0, "RX:|TX:") && word_is(words, 1, "bytes")) ||
        (word_is(words, 0, "RX|TX") && word_is(words, 1, "errors:") &&
         word_is(words, 2, "length|aborted"))) {
        tool_enter(reader, &ip_link_tool);
        buffer_clear(&reader->heading);
        /* A virtual function's counters are not those of the link that lists it. */
        buffer_puts(&reader->heading, reader->stage == OF_VF ? "" : words->line);
        return true;
    }
    if (!is_present)
        return false;
    if (word_is(words, 0, KINDS))
        text_copy(tool_link_facts(reader)->kind, DEVICE_WORD_SIZE, words->list[0]);
    if (word_is(words, 0, "vf"))
        reader->stage = OF_VF;
    return read_row(reader, words) || strstr(words->line, " numtxqueues ") ||
           word_is(words, 0,
                   KINDS
                   "|link/*|inet|inet6|valid_lft|altname|alias|vf|*_slave|addrgenmode|prog/*");
}

/* With -o, backslashes stand for the ends of lines. */
static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (!strchr(words->line, '\\') || !read_title(reader, words))
        return read_part(reader, words);
    struct words lines = words_of(words->line, "\\");
    for (size_t i = 1; i < lines.count; i++) {
        struct words part = words_of(lines.list[i], BLANKS);
        read_part(reader, &part);
        words_free(&part);
    }
    words_free(&lines);
    return true;
}

static void add_side(struct tool_reader *reader, struct json_object *stats, const char *dir)
{
    struct json_object *side = tool_json_object(stats, dir);
    if (!side)
        return;
    json_object_object_foreach(side, key, value)
    {
        add(reader, dir, key, value ? json_object_get_string(value) : "");
    }
}

static bool read_json(struct tool_reader *reader, struct json_object *link)
{
    struct json_object *stats = tool_json_object(link, "stats64");
    stats = stats ? stats : tool_json_object(link, "stats");
    if (!tool_json_object(stats, "rx"))
        return false;
    begin(reader, tool_json_text(link, "ifname"), tool_json_text(link, "link"),
          tool_json_text(link, "master"), tool_json_text(link, "qdisc"));
    struct link_facts *facts = tool_link_facts(reader);
    text_copy(facts->kind, sizeof facts->kind,
              tool_json_text(tool_json_object(link, "linkinfo"), "info_kind"));
    facts->is_bond =
        strstr(json_object_to_json_string(json_object_object_get(link, "flags")), "MASTER");
    add_side(reader, stats, "rx");
    add_side(reader, stats, "tx");
    return true;
}

const struct tool ip_link_tool = {SAVED_LINK, .read = read_line, .read_json = read_json};
