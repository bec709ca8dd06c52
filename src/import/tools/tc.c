/* `tc -s qdisc`, also with -j. */
#include <ctype.h>
#include <json.h>
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

/* The heading is the present qdisc, as the live source names it. */
enum { HAS_ROOT = 1, HAS_SENT = 2, OF_CLASS = 4 };

static void begin(struct tool_reader *reader, const char *device, const char *kind,
                  const char *handle, const char *parent)
{
    bool is_root = !parent[0];
    if (reader->tool != &tc_tool || strcmp(reader->device, device) != 0 ||
        (is_root && (reader->stage & HAS_ROOT)))
        tool_begin(reader, &tc_tool, device);
    reader->stage = (reader->stage & HAS_ROOT) | is_root;
    buffer_clear(&reader->heading);
    const char *place = is_root ? "root" : "parent ";
    if (strcmp(parent, "ffff:fff1") == 0)
        buffer_printf(&reader->heading, "%.16s %.8s ingress", kind, handle);
    else
        buffer_printf(&reader->heading, "%.16s %.8s %s%.16s", kind, handle, place, parent);
}

static void add(struct tool_reader *reader, const char *name, const char *value)
{
    const char *qdisc = buffer_text(&reader->heading);
    bool is_hook = text_glob("* ingress", qdisc);
    /* It counts nothing, but shows that a qdisc in a later dump began at zero. */
    if (text_glob("noqueue * root", qdisc) && strcmp(name, "drops") == 0) {
        tool_add(reader, name, "noqueue", 0);
        reader->dump.omits_zeros = true;
    }
    if (text_glob("noqueue *", qdisc))
        return;
    if (!is_hook || text_matches("packets|bytes|drops", name))
        tool_add_word(reader, name, qdisc, value);
    if (!is_hook && !(reader->stage & HAS_ROOT) && strcmp(name, "drops") == 0 &&
        strcmp(value, "0") != 0)
        tool_skip(reader, "has the drops of a qdisc whose root is not shown");
}

/* "Sent 90 bytes 2 pkt (dropped 1, overlimits 0 requeues 0)" */
static bool read_sent(struct tool_reader *reader, const char *line)
{
    const struct shell_command *command = reader->command;
    /* Where grep has taken the titles, the first is the root's, which holds all the others. */
    if (reader->tool != &tc_tool && command->qdiscs.count == 1 && command->shows_qdiscs)
        begin(reader, "", "qdisc", "0:", "");
    if (reader->tool != &tc_tool || (reader->stage & OF_CLASS))
        return false;
    if (reader->stage & HAS_SENT)
        return command->shows_qdiscs && command->qdiscs.count == 1 && !command->repeats;
    reader->stage |= HAS_SENT;
    struct words words = words_of(line, BLANKS "(),");
    add(reader, "packets", word_after(&words, "bytes"));
    add(reader, "bytes", word_after(&words, "Sent"));
    add(reader, "drops", word_after(&words, "dropped"));
    add(reader, "overlimits", word_after(&words, "overlimits"));
    add(reader, "requeues", word_after(&words, "requeues"));
    words_free(&words);
    return true;
}

static struct short_text without_unit(const char *word, char unit)
{
    size_t length = strlen(word);
    return format_short("%.*s", (int)length - (length && word[length - 1] == unit), word);
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (word_is(words, 0, "qdisc") && word_is(words, 2, "*:")) {
        begin(reader, word_after(words, "dev"), words->list[1], words->list[2],
              word_after(words, "parent"));
        return true;
    }
    if (word_is(words, 0, "Sent") && word_is(words, 2, "bytes"))
        return read_sent(reader, words->line);
    if (reader->tool != &tc_tool)
        return false;
    if (word_is(words, 0, "class|filter|action"))
        reader->stage |= OF_CLASS;
    if ((reader->stage & OF_CLASS) || !(reader->stage & HAS_SENT))
        return false;
    const char *backlog = word_after(words, "backlog");
    if (word_is(words, 0, "backlog") && !text_glob("qdisc *", reader->heading.data)) {
        add(reader, "qlen", without_unit(word_at(words, 2), 'p').text);
        add(reader, "backlog", without_unit(backlog, 'b').text);
    }
    /* Each kind has further figures of its own, and any drops among them are in `dropped` too. */
    return backlog[0] ||
           (strspn(words->line, BLANKS) && !strpbrk(words->line, ":$#") &&
            strpbrk(words->line, "0123456789") && !word_is(words, 0, "%|rx_*|tx_*") &&
            islower((unsigned char)words->list[0][0])) ||
           word_is(words, 0, "maxpacket|new_flows_len");
}

static bool read_json(struct tool_reader *reader, struct json_object *qdisc)
{
    static const char *const names[] = {"packets",  "bytes", "drops",  "overlimits",
                                        "requeues", "qlen",  "backlog"};
    const char *kind = tool_json_text(qdisc, "kind");
    const char *handle = tool_json_text(qdisc, "handle");
    if (!kind[0] || !handle[0] || tool_json_text(qdisc, "class")[0])
        return false;
    begin(reader, tool_json_text(qdisc, "dev"), kind, handle, tool_json_text(qdisc, "parent"));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct json_object *value = json_object_object_get(qdisc, names[i]);
        if (value)
            add(reader, names[i], json_object_get_string(value));
    }
    return true;
}

const struct tool tc_tool = {SAVED_QDISC, .read = read_line, .read_json = read_json};
