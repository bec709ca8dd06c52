#include "import/lines/dump_line.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "import/lines/markup.h"
#include "import/lines/words.h"
#include "util/alloc.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define DECORATION "=-#*_+~[]<>: \t"

static const struct {
    const char *shape;
    enum line_kind kind;
} fixed_lines[] = {
    {"", LINE_IGNORED},
    {"NIC statistics:", LINE_HEADER},
    {"^CNIC statistics:", LINE_HEADER},
    {"=== diff ===", LINE_HEADING},
    {"no stats available", LINE_NO_STATS},
    {"Cannot get stats *", LINE_NO_STATS},
    {"...", LINE_IGNORED},
    {"[...]", LINE_IGNORED},
    {"…", LINE_IGNORED},
    {"<snip>", LINE_IGNORED},
    {"[snip]", LINE_IGNORED},
    {"--", LINE_IGNORED}, /* between grep's matches */
    {"^C", LINE_HEADING},
    {"```*", LINE_HEADING},
    {"{code*}", LINE_HEADING},
    {"{noformat}", LINE_HEADING},
    {"* wrote:", LINE_HEADING},
    {"[sudo] password for *", LINE_IGNORED},
    {"Script started on *", LINE_HEADING},
    {"Script done on *", LINE_HEADING},
    {"*PuTTY log *", LINE_HEADING},
    {"Last login: *", LINE_HEADING},
    {"Connection to * closed*", LINE_HEADING},
    {"*: command not found", LINE_HEADING},
    {"netlink error: *", LINE_IGNORED},
    {"Kernel Interface table", LINE_IGNORED},
    {"--More--*", LINE_IGNORED},
    {"┌──*", LINE_HEADING}, /* the first line of a prompt */
    {"From: *", LINE_MAIL_HEADER},
    {"To: *", LINE_MAIL_HEADER},
    {"Cc: *", LINE_MAIL_HEADER},
    {"Sent: *", LINE_MAIL_HEADER},
    {"Subject: *", LINE_MAIL_HEADER},
    {"exit", LINE_HEADING},
    {"logout", LINE_HEADING},
};

/* Scripts number their rounds in a line that looks like a counter. */
static const char *const round_lines[] = {"iteration: *", "sample: *", "round: *",    "run: *",
                                          "time: *",      "date: *",   "timestamp: *"};

static void trim_end(char *text, const char *characters)
{
    for (size_t length = strlen(text); length && strchr(characters, text[length - 1]);)
        text[--length] = '\0';
}

/* `column -t` and mailers widen the blanks within a line. */
static void squeeze_blanks(char *text)
{
    char *out = text += strspn(text, BLANKS);
    for (; *text; text++)
        if (*text != ' ' || text[1] != ' ')
            *out++ = *text;
    *out = '\0';
}

/* No driver's name for a counter has so many words. */
static bool is_sentence(const char *name, size_t length)
{
    size_t words = 0;
    for (size_t at = 0; at < length; at++)
        words += name[at] != ' ' && (at == 0 || name[at - 1] == ' ');
    return words > 6;
}

/* Names may hold colons, so a count follows the last one. */
static bool read_counter(const char *text, struct dump_line *line)
{
    const char *colon = strrchr(text, ':');
    const char *digits = colon ? colon + 1 + strspn(colon + 1, BLANKS) : "";
    if (!*digits || digits[strspn(digits, DIGITS)])
        return false;
    errno = 0;
    line->value = strtoull(digits, NULL, 10);
    line->name = text;
    line->name_length = (size_t)(colon - text);
    /* The seconds of a time are no count. */
    return errno == 0 && !is_sentence(text, line->name_length) &&
           (digits > colon + 1 || colon == text || !isdigit((unsigned char)colon[-1]));
}

/* As from a mailer that joined lines. Each would be a name of its own. */
static bool has_more_than_a_counter(const struct dump_line *line)
{
    const char *end = line->name + line->name_length;
    for (const char *colon = line->name; (colon = memchr(colon, ':', (size_t)(end - colon)));
         colon++) {
        size_t blanks = strspn(colon + 1, BLANKS);
        size_t digits = strspn(colon + 1 + blanks, DIGITS);
        char next = colon[1 + blanks + digits];
        if ((digits && strchr(BLANKS, next)) || (!blanks && digits == 2 && next == ':'))
            return true;
    }
    return false;
}

/* In a ticket, people point at the counter that matters. */
static void cut_remark(char *text)
{
    static const char *const signs[] = {"#", "<-", "<=", "<<", "←", "//", "(", "!", "<", "*", "--"};
    for (char *at = text; (at = strpbrk(at, BLANKS)); at++) {
        for (size_t i = 0; i < COUNT_OF(signs); i++) {
            if (at == text || !isdigit((unsigned char)at[-1]) || strstr(at, "ethtool -") ||
                strncmp(at + strspn(at, BLANKS), signs[i], strlen(signs[i])) != 0)
                continue;
            char blank = *at;
            *at = '\0';
            if (read_counter(text, &(struct dump_line){0}))
                return;
            *at = blank;
        }
    }
}

/* "rx_missed = 5", "rx_missed 5" and "rx_missed: 5 and growing", where the name leaves no doubt. */
static bool read_loose_counter(const char *text, struct dump_line *line)
{
    const char *name = text + strspn(text, BLANKS);
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz" DIGITS "_.");
    struct words rest = words_of(name + length, BLANKS ":=");
    bool is_read = text_matches("rx_*|tx_*", name) && strchr(BLANKS ":=", name[length]) &&
                   word_number(word_at(&rest, 0), &line->value);
    for (size_t at = 1; at < rest.count; at++)
        is_read &=
            !strpbrk(rest.list[at], DIGITS "/") && !word_is(&rest, at, "k|K|M|G|*illion*|per");
    words_free(&rest);
    line->name = text;
    line->name_length = (size_t)(name - text) + length;
    return is_read;
}

static bool numbers_a_round(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(round_lines); i++)
        if (text_glob(round_lines[i], text))
            return true;
    return false;
}

static bool is_ruled(const char *text)
{
    return strspn(text, "=-#*_+~") >= 2;
}

/* Returns LINE_UNKNOWN unless it is a heading, which a decorated line always is. */
static enum line_kind read_heading(const char *text, struct dump_line *line)
{
    char *bare = xstrdup(text + strspn(text, DECORATION));
    trim_end(bare, DECORATION);
    bool is_comment = text[0] == '#' && strchr(BLANKS, text[1]);
    bool decorated = is_ruled(text) || (text[0] == '[' && text_glob("*]", text));
    bool is_one_word = !strpbrk(bare, BLANKS ":") && isalpha((unsigned char)bare[0]) &&
                       !strchr(",.!?", bare[strlen(bare) - 1]);
    /* "Interface: eth0", and not a sentence. */
    bool is_titled = (text_glob("interface*", bare) || text_glob("device*", bare)) &&
                     !text_glob("* * * * *", bare);

    enum line_kind kind = LINE_UNKNOWN;
    enum date_verdict verdict = date_line_read(bare, &line->date);
    line->has_date = verdict == DATE_READ;
    if (verdict == DATE_UNCLEAR)
        kind = LINE_UNCLEAR_DATE;
    else if (line->has_date || decorated)
        kind = LINE_HEADING;
    else if (is_one_word || is_titled)
        kind = LINE_WORD;
    if (text_glob("==> * <==", text)) /* as `head` names its files */
        line->label = label_of_path(bare);
    else if (kind != LINE_UNKNOWN)
        line->label = label_of_heading(bare, line->has_date || is_comment);
    /* After root's prompt, a word is more likely a command. */
    if (is_comment && !line->has_date && !line->label.interface[0])
        kind = LINE_UNKNOWN;
    free(bare);
    return kind;
}

/* The title line of `watch` ends in the host, a colon and the date. */
static bool read_watch_date(const char *text, struct saved_date *date)
{
    if (!text_glob("Every *", text))
        return false;
    for (const char *colon; (colon = strstr(text, ": "));)
        text = colon + 2;
    return date_line_read(text, date) == DATE_READ;
}

static enum line_kind read_other(const char *text, struct dump_line *line,
                                 struct shell_command *command)
{
    for (size_t i = 0; i < COUNT_OF(fixed_lines); i++)
        if (text_glob(fixed_lines[i].shape, text))
            return fixed_lines[i].kind;
    if (numbers_a_round(text)) {
        const char *value = strchr(text, ':') + 1;
        enum date_verdict verdict = date_line_read(value + strspn(value, BLANKS), &line->date);
        line->has_date = verdict == DATE_READ;
        return verdict == DATE_UNCLEAR ? LINE_UNCLEAR_DATE : LINE_HEADING;
    }
    enum line_kind heading = strstr(text, "ethtool -") ? LINE_UNKNOWN : read_heading(text, line);
    if (heading == LINE_HEADING || (heading == LINE_WORD && text[0] == '#'))
        return heading;
    if (!shell_command_read(text + (is_ruled(text) ? strspn(text, DECORATION) : 0), command))
        return heading;
    line->has_date = read_watch_date(text, &line->date);
    return LINE_COMMAND;
}

bool dump_line_is_own_report(const char *text)
{
    text += strspn(text, BLANKS ">");
    return strchr("#{tD", text[0]) &&
           text_matches("# * since baseline '*|{\"version\":%,\"time\":*|time,device,*|"
                        "DEVICE *SOURCE *NAME *",
                        text);
}

struct dump_line dump_line_read(char *text, struct shell_command *command)
{
    if (dump_line_is_own_report(text))
        return (struct dump_line){.kind = LINE_OWN_REPORT, .text = text};
    trim_end(text, BLANKS);
    squeeze_blanks(text);
    struct dump_line line = {.kind = LINE_COUNTER, .text = text + strspn(text, BLANKS)};
    /* A command may end as a counter does, in `grep -v : 0`. */
    bool is_comment =
        ((text[0] == '#' || text[0] == '$') && text[1] == ' ') || strstr(text, "ethtool -");
    if (!is_comment)
        cut_remark(text);
    if (!is_comment && !numbers_a_round(text) && read_counter(text, &line)) {
        if (has_more_than_a_counter(&line))
            line.kind = LINE_PREFIXED;
        return line;
    }
    if (read_loose_counter(text, &line))
        return line;
    markup_remove_escapes(text);
    trim_end(text, BLANKS);
    line = (struct dump_line){.text = text + strspn(text, BLANKS)};
    line.kind = read_other(line.text, &line, command);
    return line;
}
