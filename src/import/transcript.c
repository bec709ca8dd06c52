#include "import/transcript.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "import/counter_run.h"
#include "import/dumps/dump_attach.h"
#include "import/lines/diff.h"
#include "import/lines/dump_line.h"
#include "import/lines/markup.h"
#include "import/lines/prefix.h"
#include "import/tools/tools.h"
#include "util/alloc.h"
#include "util/text.h"

enum { SHOWN_LENGTH = 60, MAX_HELD_GIB = 4, MOST_PREFIXES = 3 };

#define NOT_READ "looks like counters, but is in no form that is read"

struct dump_parser {
    struct dumps *dumps;
    struct transcript transcript;
    struct file_start start;
    size_t first_gap;
    struct text_place place;
    size_t lines;
    struct label of_file, of_heading, present;
    struct line_prefix prefix; /* of the latest line */
    struct shell_command command;
    struct text_place command_place;
    struct counter_run run;
    struct tool_reader tools;
    enum line_kind previous;
    bool in_info, skipping, saw_no_stats, saw_tool, after_date_field, after_prose,
        is_named_by_prose;
    struct saved_date *dates; /* the file's, which the dumps' date_line counts from 1 */
    size_t date_count, date_capacity;
    struct error first_unread; /* for a file that turns out to hold nothing */
};

/* What a dump that begins in this line takes from the text around it. */
static struct dump context_of(const struct dump_parser *parser)
{
    const struct shell_command *command = &parser->command;
    struct dump dump = {.place = parser->place,
                        .file = parser->dumps->file_count,
                        .order = parser->lines,
                        .folder = parser->transcript.folder,
                        .view = parser->transcript.view,
                        .filter = command->filter,
                        .info = -1,
                        .date_line = parser->date_count,
                        .omits_zeros = command->omits_zeros};
    text_copy(dump.host, sizeof dump.host, command->host[0] ? command->host : parser->of_file.host);
    return dump;
}

static void take_name(const struct dump_parser *parser, struct interface_turns *turns, char *name)
{
    turns_take(turns, name);
    if (!name[0])
        text_copy(name, DEVICE_NAME_SIZE, parser->of_file.interface);
}

static void end_run(struct dump_parser *parser)
{
    struct dumps *dumps = parser->dumps;
    if (parser->run.count == 0)
        return;
    const struct dump context = context_of(parser);
    size_t at = dumps->count;
    counter_run_end(&parser->run, dumps, &context);
    for (; at < dumps->count; at++)
        take_name(parser, &parser->command.stats, dumps->list[at].interface);
}

/* Prose may stand within a dump, or between two. */
static int add_counter(struct dump_parser *parser, const struct dump_line *line,
                       struct error *error)
{
    if (parser->after_prose && counter_run_has(&parser->run, line->name, line->name_length))
        end_run(parser);
    parser->after_prose = false;
    const struct run_counter counter = {0, line->value, parser->place, parser->date_count,
                                        parser->lines};
    return counter_run_add(&parser->run, line->name, line->name_length, counter, error);
}

static void begin_info(struct dump_parser *parser)
{
    struct dumps *dumps = parser->dumps;
    end_run(parser);
    struct pasted_info *info = APPEND(dumps->infos, dumps->info_count, dumps->info_capacity);
    info->next_dump = dumps->count;
    take_name(parser, &parser->command.info, info->interface);
    if (parser->command.stats.count == 0 && parser->command.info.count == 1)
        turns_set_one(&parser->command.stats, info->interface);
    parser->in_info = true;
    parser->skipping = false;
}

/* False unless the line is part of what `ethtool -i` prints. */
static bool take_info(struct dump_parser *parser, const struct dump_line *line)
{
    static const struct {
        const char *shape;
        size_t offset; /* or SIZE_MAX if it is not kept */
    } fields[] = {
        {"driver:*", offsetof(struct device_details, driver)},
        {"version:*", offsetof(struct device_details, version)},
        {"firmware-version:*", offsetof(struct device_details, firmware)},
        {"bus-info:*", offsetof(struct device_details, bus)},
        {"expansion-rom-version:*", SIZE_MAX},
        {"supports-*:*", SIZE_MAX},
    };
    if (line->kind != LINE_COUNTER && text_glob("driver: ?*", line->text))
        begin_info(parser);
    for (size_t i = 0; parser->in_info && i < COUNT_OF(fields); i++) {
        if (!text_glob(fields[i].shape, line->text))
            continue;
        const char *text = strchr(line->text, ':') + 1;
        char *details = (char *)&parser->dumps->infos[parser->dumps->info_count - 1].details;
        if (fields[i].offset != SIZE_MAX)
            text_copy(details + fields[i].offset, DEVICE_WORD_SIZE, text + strspn(text, " \t"));
        return true;
    }
    parser->in_info = false;
    return false;
}

static void take_heading(struct dump_parser *parser, const struct dump_line *line)
{
    struct shell_command *command = &parser->command;
    if (line->label.interface[0]) {
        parser->of_heading = line->label;
        text_copy(parser->present.interface, DEVICE_NAME_SIZE, line->label.interface);
        turns_set_one(&command->stats, line->label.interface);
        turns_set_one(&command->info, line->label.interface);
    }
    text_copy(parser->present.statistic, DEVICE_NAME_SIZE, line->label.statistic);
    if (line->label.host[0])
        text_copy(command->host, sizeof command->host, line->label.host);
    bool is_mails = parser->previous == LINE_MAIL_HEADER;
    if (!line->has_date || is_mails)
        return;
    *APPEND(parser->dates, parser->date_count, parser->date_capacity) = line->date;
    parser->after_date_field = text_glob("date: *", line->text);
    parser->run.is_one_dump = command->stats.count <= 1 && !command->stats.is_open;
    if (command->dates_each_round && command->stats.is_open)
        command->stats.next = command->info.next = 0;
}

/* If an interface printed nothing, those after it would get the wrong names. */
static int end_command(const struct dump_parser *parser, struct error *error)
{
    const struct interface_turns *turns = &parser->command.stats;
    size_t left = turns->count - turns->next;
    if (turns->is_open || parser->command.repeats || turns->next == 0 ||
        turns->next >= turns->count || (left == 1 && strcmp(turns->names[turns->next], "lo") == 0))
        return 0;
    return text_fail(error, parser->command_place,
                     "the command names %zu interfaces, but not all have output; put each one's "
                     "name on a line before its dump",
                     turns->count);
}

static int take_command(struct dump_parser *parser, const struct shell_command *command,
                        struct error *error)
{
    if (end_command(parser, error))
        return -1;
    parser->command = *command;
    parser->is_named_by_prose = false;
    parser->present = parser->of_file;
    if (!command->gives_other_output || command->has_filter)
        text_copy(
            parser->present.interface, DEVICE_NAME_SIZE,
            (parser->of_heading.interface[0] ? &parser->of_heading : &parser->of_file)->interface);
    parser->command_place = parser->place;
    parser->skipping = command->gives_other_output;
    parser->run.is_one_dump = command->gives_one_dump;
    /* A heading above a command that names the interface can only be telling where it ran. */
    const char *heading = parser->of_heading.interface;
    if (command->stats.count && !command->host[0] && !strstr(heading, command->stats.names[0]) &&
        !label_of_prose(heading).interface[0])
        text_copy(parser->command.host, sizeof command->host, heading);
    return 0;
}

static int refuse(const struct dump_parser *parser, const struct dump_line *line,
                  const char *reason, struct error *error)
{
    return text_fail(error, parser->place, "'%.*s%s' %s", SHOWN_LENGTH, line->text,
                     strlen(line->text) > SHOWN_LENGTH ? "..." : "", reason);
}

static void pass_over(struct dump_parser *parser, const struct dump_line *line)
{
    /* A number alone may be the file of a counter that the command does not spell out. */
    bool is_count = parser->command.names_statistics && isdigit((unsigned char)line->text[0]) &&
                    line->text[0] != '0';
    is_count |= parser->command.may_count_loss && strpbrk(line->text, "123456789");
    if (line->kind == LINE_PREFIXED || is_count || line_looks_like_counters(line->text))
        dumps_add_gap(parser->dumps, parser->place, NOT_READ);
    if (!parser->first_unread.text[0])
        refuse(parser, line, "is not a counter, or the output of a tool that is read",
               &parser->first_unread);
}

/* Why a line that was meant to be a driver's counter or a date cannot be read; or NULL. */
static const char *fault_of(const struct dump_parser *parser, const struct dump_line *line)
{
    const char *text = line->text;
    size_t name = strcspn(text, ":" BLANKS);
    const char *figure = text + name + strspn(text + name, ":" BLANKS);
    if (line->kind == LINE_UNCLEAR_DATE)
        return "is no date that can be read in just one way; `date -Ins` prints one";
    if (text[name] == ':' && figure > text + name + 1 && *figure &&
        !figure[strspn(figure, "-0123456789,.")] && (parser->run.count || memchr(text, '_', name)))
        return "does not end in a whole number from 0 to 2^64-1";
    bool is_interface = label_of_prose(text).interface[0];
    if (parser->run.count && !*figure && text_matches("*x_*", text) && !is_interface)
        return "is not a counter, as it has no value";
    return NULL;
}

/* "And on eth1:" names what follows, unless a command has just done so. */
static void take_prose(struct dump_parser *parser, const struct dump_line *line)
{
    const struct interface_turns *turns = &parser->command.stats;
    struct dump_line heading = {.text = line->text, .label = label_of_prose(line->text)};
    bool is_sentence = !strpbrk(line->text, "0123456789") || text_matches("*:|*.", line->text);
    if (is_sentence) {
        tool_leave(&parser->tools);
        memset(parser->tools.unnamed, 0, sizeof parser->tools.unnamed);
    }
    bool awaits_output =
        turns->count && !turns->next && !parser->run.count && parser->command.is_typed;
    bool names_any = heading.label.interface[0] || heading.label.host[0];
    if (names_any && !awaits_output && !parser->skipping) {
        end_run(parser);
        take_heading(parser, &heading);
        parser->is_named_by_prose = true;
    }
    parser->after_prose = true;
}

static int take_strange_line(struct dump_parser *parser, const struct dump_line *line,
                             struct error *error)
{
    const struct shell_command *command = &parser->command;
    bool in_dump = parser->run.count > 0;
    /* A loop that was killed leaves part of a line. */
    if (in_dump && parser->place.is_unended &&
        !isdigit((unsigned char)line->text[strlen(line->text) - 1]) &&
        !line_looks_like_counters(line->text))
        return 0;
    const char *fault = fault_of(parser, line);
    if (fault)
        return refuse(parser, line, fault, error);
    if (line->kind == LINE_WORD && !command->gives_other_output) {
        if (line->label.interface[0] || !in_dump)
            end_run(parser);
        parser->after_prose = true;
        take_heading(parser, line);
        return 0;
    }
    pass_over(parser, line);
    take_prose(parser, line);
    /* What another program prints may look like counters, as /proc/cpuinfo does. */
    bool runs_other = command->is_typed && command->stats.count + command->info.count == 0;
    parser->skipping = !in_dump && (command->gives_other_output || runs_other);
    return 0;
}

static int take_other_line(struct dump_parser *parser, const struct dump_line *line,
                           const struct shell_command *command, struct error *error)
{
    bool in_dump = parser->run.count > 0;
    bool after_date_field = parser->after_date_field;
    parser->after_date_field = false;
    if (line_is_strange(line))
        return take_strange_line(parser, line, error);
    end_run(parser);
    switch (line->kind) {
    case LINE_HEADER:
        parser->run.is_one_dump = true;
        return 0;
    case LINE_NO_STATS:
        parser->command.stats.next++;
        parser->saw_no_stats = true;
        return 0;
    case LINE_MAIL_HEADER:
        parser->date_count -= after_date_field && !in_dump;
        return 0;
    case LINE_COMMAND:
        if (take_command(parser, command, error))
            return -1;
        /* fall through */
    default:
        if (!strpbrk(line->text, "|/") && !line->has_date && text_matches("*x_*: %*", line->text) &&
            line_looks_like_counters(line->text))
            dumps_add_gap(parser->dumps, parser->place, NOT_READ);
        take_heading(parser, line);
        return 0;
    }
}

static bool holds_too_much(const struct dump_parser *parser)
{
    const struct dumps *dumps = parser->dumps;
    return dumps->held + dumps->info_count * sizeof *dumps->infos +
               parser->date_count * sizeof *parser->dates >
           (uint64_t)MAX_HELD_GIB << 30;
}

/* A driver's counter ends the output of other programs, though not that of ethtool's own. */
static bool ends_skipping(const struct dump_parser *parser, const struct dump_line *line)
{
    const struct shell_command *command = &parser->command;
    if (line->kind == LINE_COUNTER)
        return command->stats.count ? strchr(line->text, '_') != NULL
                                    : !command->runs_other_ethtool &&
                                          text_matches("*rx*_*|*tx*_*|*_rx*|*_tx*", line->text) &&
                                          !strchr(line->text, '=');
    /* Other programs print dates too, as uname does. */
    return (line->has_date && command->dates_each_round) || line->kind == LINE_HEADER ||
           line->kind == LINE_NO_STATS || line->kind == LINE_COMMAND ||
           (line->kind == LINE_HEADING && (line->label.interface[0] || line->label.statistic[0]) &&
            !line->has_date);
}

static int take_bare_line(struct dump_parser *parser, char *text, struct error *error)
{
    struct shell_command command;
    struct dump_line line = dump_line_read(text, &command);
    if (line.kind == LINE_IGNORED)
        return 0;
    if (line.kind == LINE_OWN_REPORT)
        return text_fail(error, parser->place,
                         "this is a report of nicstat-tui, and of its logs only a .nicstat "
                         "recording replays; make one with --log NAME.nicstat");
    bool is_info = take_info(parser, &line);
    if (is_info || !line_is_strange(&line)) {
        tool_leave(&parser->tools);
        memset(parser->tools.unnamed, 0, sizeof parser->tools.unnamed);
    }
    parser->skipping &= !is_info && !ends_skipping(parser, &line);
    int result = 0;
    if (parser->skipping) {
        pass_over(parser, &line);
        take_prose(parser, &line);
    } else if (!is_info) {
        result = line.kind == LINE_COUNTER ? add_counter(parser, &line, error)
                                           : take_other_line(parser, &line, &command, error);
    }
    parser->previous = line.kind;
    return result;
}

/* Most lines of a long log are a driver's, and no tool need be asked about those. */
static bool goes_on_with_driver(const struct dump_parser *parser, const char *text)
{
    text += strspn(text, BLANKS);
    size_t name = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_.");
    return parser->run.count && islower((unsigned char)text[0]) && text[name] == ':' &&
           text[name + 1] == ' ' && !text[name + 2 + strspn(text + name + 2, "0123456789")];
}

static bool take_tool_line(struct dump_parser *parser, const char *text)
{
    struct dump *context = &parser->tools.context;
    *context = context_of(parser);
    /* These tools name their interfaces, so a heading such as "web1" can only be a host. */
    const char *heading = parser->of_heading.interface;
    if (!context->host[0] && label_is_like_host(heading))
        text_copy(context->host, sizeof context->host, heading);
    if (!tools_read_line(&parser->tools, text))
        return false;
    end_run(parser);
    parser->in_info = false;
    parser->saw_tool = true;
    /* The sentence was about this output, or about none. */
    if (parser->is_named_by_prose && parser->tools.device[0])
        parser->command.stats.count = parser->command.info.count = 0;
    /* What follows its counters is no longer just the command's output. */
    parser->skipping &= parser->command.runs_other_ethtool;
    parser->previous = LINE_UNKNOWN;
    return true;
}

/* A time counts for the dump that begins in its line. Another origin is another file or host. */
static void follow_prefix(struct dump_parser *parser, const struct line_prefix *prefix)
{
    if (prefix->has_date &&
        (!parser->date_count || parser->dates[parser->date_count - 1].time != prefix->date.time))
        *APPEND(parser->dates, parser->date_count, parser->date_capacity) = prefix->date;
    if (prefix->origin[0] && strcmp(prefix->origin, parser->prefix.origin) != 0) {
        end_run(parser);
        tool_leave(&parser->tools);
        parser->present = label_of_origin(prefix->origin, prefix->is_file);
        if (parser->present.interface[0])
            turns_set_one(&parser->command.stats, parser->present.interface);
        else if (prefix->is_file)
            parser->command.stats.count = 0;
        parser->command.info = parser->command.stats;
        text_copy(parser->command.host, DEVICE_NAME_SIZE, parser->present.host);
        parser->skipping = parser->run.is_one_dump = false;
    }
    parser->prefix = *prefix;
}

static int take_line(void *context, char *text, struct text_place place, struct error *error)
{
    struct dump_parser *parser = context;
    parser->place = place;
    parser->lines++;
    if (holds_too_much(parser))
        return text_fail(error, place, "the dumps so far take over %d GiB; replay fewer at a time",
                         MAX_HELD_GIB);
    if (goes_on_with_driver(parser, text) || dump_line_is_own_report(text))
        return take_bare_line(parser, text, error);
    if (!tools_is_json(&parser->tools, text))
        text = markup_remove(text);
    struct line_prefix prefix = {0};
    for (int taken = 0; !take_tool_line(parser, text); taken++) {
        char *rest = taken < MOST_PREFIXES ? prefix_remove(text, &prefix, &parser->prefix) : NULL;
        if (!rest) {
            parser->prefix.has_date = prefix.has_date;
            return take_bare_line(parser, text, error);
        }
        /* The origin may come after another prefix. */
        struct line_prefix so_far = prefix;
        if (!prefix.origin[0]) {
            text_copy(so_far.origin, sizeof so_far.origin, parser->prefix.origin);
            so_far.is_file = parser->prefix.is_file;
        }
        /* A time in another program's output, such as a log's, dates nothing. */
        so_far.has_date &= !parser->skipping || parser->command.has_filter;
        follow_prefix(parser, &so_far);
        text = rest;
    }
    return 0;
}

static int check_is_of_use(const struct dump_parser *parser, struct error *error)
{
    const struct dumps *dumps = parser->dumps;
    if (parser->transcript.folder || parser->saw_no_stats || dumps->count > parser->start.dump ||
        dumps->tool_count > parser->start.of_tools || dumps->info_count > parser->start.info ||
        parser->saw_tool)
        return 0;
    const char *why = dumps->gaps.count > parser->first_gap
                          ? dumps->gaps.events[parser->first_gap].message
                          : parser->first_unread.text;
    return FAIL(error, "%s holds no network counters%s%s", text_file_name(parser->transcript.path),
                why[0] ? ": " : "", why);
}

int transcript_read(struct dumps *dumps, struct transcript transcript, struct error *error)
{
    struct dump_parser parser = {.dumps = dumps,
                                 .transcript = transcript,
                                 .start = {dumps->count, dumps->tool_count, dumps->info_count},
                                 .first_gap = dumps->gaps.count,
                                 .of_file = label_of_path(transcript.path)};
    parser.present = parser.of_file;
    parser.tools =
        (struct tool_reader){.dumps = dumps, .command = &parser.command, .label = &parser.present};
    struct diff_reader diff = {.handler = take_line, .context = &parser};
    const char *path = transcript.path;
    int result = transcript.file
                     ? text_stream_read(transcript.file, path, diff_take_line, &diff, error)
                     : text_file_read(path, diff_take_line, &diff, error);
    result = result ? result : diff_end(&diff, error);
    if (result == 0)
        end_run(&parser);
    tools_finish(&parser.tools);
    result = result ? result : end_command(&parser, error);
    dump_attach_dates(dumps, parser.start, parser.dates, parser.date_count);
    dump_attach_infos(dumps, parser.start);
    result = result ? result : check_is_of_use(&parser, error);
    dumps->file_count++;
    buffer_free(&diff.second);
    counter_run_free(&parser.run);
    free(parser.dates);
    return result;
}
