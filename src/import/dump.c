#include "import/dump.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "import/dump_line.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_COUNTERS = 1 << 20, RECENT_NAMES = 64, SHOWN_LENGTH = 60 };
enum { MAX_NAME_MIB = 64, MAX_HELD_GIB = 4 };

struct counter {
    size_t name; /* where it begins in the run's text */
    uint64_t value;
    struct text_place place;
};

/* Counter lines with nothing between them but blank lines. */
struct run_of_counters {
    struct buffer text;
    struct counter *list;
    size_t count, capacity;
    bool is_one_dump;
};

struct dump_parser {
    struct dumps *dumps;
    size_t first_dump, first_info;
    struct text_place place;
    struct label of_file, of_heading;
    struct shell_command command;
    struct text_place command_place;
    struct run_of_counters run;
    enum line_kind previous;
    bool in_info, skipping, saw_no_stats, after_date_field;
    struct saved_date *dates; /* the file's, which the dumps' date_line counts from 1 */
    size_t date_count, date_capacity;
    struct error unfollowed; /* the fault of a lone word, should no dump follow it */
};

static const char *name_at(const struct run_of_counters *run, size_t at)
{
    return run->text.data + run->list[at].name;
}

static const struct dump_names *share_names(struct dumps *dumps, struct buffer *text, size_t count)
{
    struct dump_names *names = dumps->names;
    for (int tried = 0; names && tried < RECENT_NAMES; names = names->next, tried++)
        if (names->size == text->length && memcmp(names->text, text->data, text->length) == 0)
            return names;
    dumps->held += sizeof *names + text->length;
    names = xcalloc(1, sizeof *names);
    *names =
        (struct dump_names){dumps->names, xmemdup(text->data, text->length), text->length, count};
    return dumps->names = names;
}

static void take_name(const struct dump_parser *parser, struct interface_turns *turns, char *name)
{
    turns_take(turns, name);
    if (!name[0])
        text_copy(name, DEVICE_NAME_SIZE, parser->of_file.interface);
}

static void add_dump(struct dump_parser *parser, size_t first, size_t end)
{
    const struct run_of_counters *run = &parser->run;
    struct dumps *dumps = parser->dumps;
    size_t indent = SIZE_MAX;
    for (size_t at = first; at < end; at++)
        if (strspn(name_at(run, at), " \t") < indent)
            indent = strspn(name_at(run, at), " \t");

    struct dump *dump = APPEND(dumps->list, dumps->count, dumps->capacity);
    dump->values = xcalloc(end - first, sizeof *dump->values);
    dumps->held += sizeof *dump + (end - first) * sizeof *dump->values;
    struct buffer text = {0};
    for (size_t at = first; at < end; at++) {
        buffer_append(&text, name_at(run, at) + indent, strlen(name_at(run, at)) - indent + 1);
        dump->values[at - first] = run->list[at].value;
    }
    dump->names = share_names(dumps, &text, end - first);
    buffer_free(&text);

    dump->place = run->list[first].place;
    dump->may_be_cut = run->list[end - 1].place.is_unended;
    dump->file = dumps->file_count;
    dump->info = -1;
    dump->date_line = parser->date_count;
    take_name(parser, &parser->command.stats, dump->interface);
    text_copy(dump->host, sizeof dump->host,
              parser->command.host[0] ? parser->command.host : parser->of_file.host);
}

/* vmxnet3 repeats its names for each queue, under a row whose value is the queue's number. */
static bool repeats(const struct run_of_counters *run, size_t earlier, size_t at)
{
    const char *name = name_at(run, at);
    return strcmp(name_at(run, earlier), name) == 0 &&
           (!text_glob("*Queue#", name) || run->list[earlier].value == run->list[at].value);
}

/* With no header to part them, a dump ends where its first name comes round again. */
static bool starts_over(const struct run_of_counters *run, size_t first, size_t at)
{
    bool is_mere_twin = at == first + 1 && at + 1 < run->count && !repeats(run, at, at + 1);
    return repeats(run, first, at) && !is_mere_twin;
}

static void end_run(struct dump_parser *parser)
{
    struct run_of_counters *run = &parser->run;
    for (size_t first = 0, at = 1; at <= run->count; at++) {
        if (at == run->count || (!run->is_one_dump && starts_over(run, first, at))) {
            add_dump(parser, first, at);
            first = at;
        }
    }
    if (run->count)
        run->is_one_dump = false;
    run->count = 0;
    buffer_clear(&run->text);
}

static int add_counter(struct dump_parser *parser, const struct dump_line *line,
                       struct error *error)
{
    struct run_of_counters *run = &parser->run;
    if (run->count == MAX_COUNTERS)
        return text_fail(error, parser->place, "over %d counters follow with no header or date",
                         MAX_COUNTERS);
    if (run->text.length + line->name_length > (size_t)MAX_NAME_MIB << 20)
        return text_fail(error, parser->place, "over %d MiB of names follow with no header or date",
                         MAX_NAME_MIB);
    *APPEND(run->list, run->count, run->capacity) =
        (struct counter){run->text.length, line->value, parser->place};
    buffer_append(&run->text, line->name, line->name_length);
    buffer_append(&run->text, "", 1);
    return 0;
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
        turns_set_one(&command->stats, line->label.interface);
        turns_set_one(&command->info, line->label.interface);
    }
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
    parser->command_place = parser->place;
    parser->skipping = command->gives_other_output;
    parser->run.is_one_dump = command->gives_one_dump;
    /* A heading above a command that names the interface can only be telling where it ran. */
    const char *heading = parser->of_heading.interface;
    if (command->stats.count && !command->host[0] && !strstr(heading, command->stats.names[0]))
        text_copy(parser->command.host, sizeof command->host, heading);
    return 0;
}

static int refuse(const struct dump_parser *parser, const struct dump_line *line,
                  struct error *error)
{
    const char *reason = "is not a counter, a header, a date, a prompt or `ethtool -i` output";
    const char *last = strrchr(line->text, ':');
    const char *figure = last ? last + 1 + strspn(last + 1, " \t") : "";
    if (line->kind == LINE_PREFIXED)
        reason = "has more on it than a counter's name and value";
    else if (line->kind == LINE_UNCLEAR_DATE)
        reason = "is no date that can be read in just one way; `date -Ins` prints one";
    else if (last && figure > last + 1 && *figure && strchr("-0123456789", *figure))
        reason = "does not end in a whole number from 0 to 2^64-1";
    return text_fail(error, parser->place, "'%.*s%s' %s", SHOWN_LENGTH, line->text,
                     strlen(line->text) > SHOWN_LENGTH ? "..." : "", reason);
}

/* Text that no dump holds is refused, unless a command other than ethtool's may have printed it. */
static int take_strange_line(struct dump_parser *parser, const struct dump_line *line, bool in_dump,
                             struct error *error)
{
    const struct shell_command *command = &parser->command;
    bool runs_other = command->is_typed && command->stats.count + command->info.count == 0;
    parser->skipping =
        command->gives_other_output || (runs_other && !in_dump && line->kind == LINE_UNKNOWN);
    /* A loop that was killed leaves part of a line. */
    bool is_remnant = in_dump && parser->place.is_unended &&
                      parser->dumps->count > parser->first_dump + 1 &&
                      !isdigit((unsigned char)line->text[strlen(line->text) - 1]);
    if (parser->skipping || is_remnant)
        return 0;
    if (line->kind != LINE_WORD)
        return refuse(parser, line, error);
    /* Within a dump, a word and a colon are more likely a counter that has lost its value. */
    bool is_interface =
        strcmp(label_of_path(line->label.interface).interface, line->label.interface) == 0;
    if ((in_dump && !is_interface) || !text_glob("*:", line->text))
        refuse(parser, line, &parser->unfollowed);
    take_heading(parser, line);
    return 0;
}

static int take_other_line(struct dump_parser *parser, const struct dump_line *line,
                           const struct shell_command *command, struct error *error)
{
    bool in_dump = parser->run.count > 0;
    bool after_date_field = parser->after_date_field;
    parser->after_date_field = false;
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
    case LINE_HEADING:
        take_heading(parser, line);
        return 0;
    default:
        return take_strange_line(parser, line, in_dump, error);
    }
}

static bool holds_too_much(const struct dump_parser *parser)
{
    const struct dumps *dumps = parser->dumps;
    return dumps->held + dumps->info_count * sizeof *dumps->infos +
               parser->date_count * sizeof *parser->dates >
           (uint64_t)MAX_HELD_GIB << 30;
}

static int take_line(void *context, char *text, struct text_place place, struct error *error)
{
    struct dump_parser *parser = context;
    struct shell_command command;
    struct dump_line line = dump_line_read(text, &command);
    parser->place = place;
    if (line.kind == LINE_IGNORED)
        return 0;
    if (holds_too_much(parser))
        return text_fail(error, place, "the dumps so far take over %d GiB; replay fewer at a time",
                         MAX_HELD_GIB);
    bool is_info = take_info(parser, &line);
    /* Other programs print dates too, as uname does. */
    bool has_own_date = line.has_date && (!parser->skipping || parser->command.dates_each_round);
    bool begins_dump = is_info || has_own_date || line.kind == LINE_HEADER ||
                       line.kind == LINE_NO_STATS || line.kind == LINE_COMMAND;
    if (parser->unfollowed.text[0] && !begins_dump) {
        *error = parser->unfollowed;
        return -1;
    }
    parser->unfollowed.text[0] = '\0';
    parser->skipping &= !begins_dump;
    int result = 0;
    if (!is_info && !parser->skipping)
        result = line.kind == LINE_COUNTER ? add_counter(parser, &line, error)
                                           : take_other_line(parser, &line, &command, error);
    if (parser->skipping && parser->command.may_count_loss && line.kind != LINE_COMMAND &&
        !parser->dumps->unread_counters.line)
        parser->dumps->unread_counters = place;
    parser->previous = line.kind;
    return result;
}

static bool is_tail_of(const struct dump_names *part, const struct dump_names *whole)
{
    return part->size < whole->size &&
           memcmp(part->text, whole->text + whole->size - part->size, part->size) == 0;
}

/* A date belongs to the dumps after it, unless the file begins with a whole dump and ends with a
 * date. */
static void attach_dates(const struct dump_parser *parser)
{
    struct dump *first = parser->dumps->list + parser->first_dump;
    struct dump *end = parser->dumps->list + parser->dumps->count;
    bool dates_follow = first->date_line == 0 && end[-1].date_line < parser->date_count &&
                        (first + 1 == end || !is_tail_of(first->names, first[1].names));
    for (struct dump *dump = first; dump < end; dump++) {
        dump->date_line += dates_follow;
        if (dump->date_line)
            dump->date = parser->dates[dump->date_line - 1];
    }
}

/* The same goes for `ethtool -i` output that names no interface. */
static void attach_infos(const struct dump_parser *parser)
{
    struct dumps *dumps = parser->dumps;
    for (size_t at = parser->first_info; at < dumps->info_count; at++) {
        bool infos_follow = dumps->infos[parser->first_info].next_dump > parser->first_dump &&
                            dumps->infos[dumps->info_count - 1].next_dump == dumps->count;
        size_t owner = dumps->infos[at].next_dump - infos_follow;
        if (owner < dumps->count &&
            (!dumps->infos[at].interface[0] || !dumps->list[owner].interface[0]))
            dumps->list[owner].info = (int)at;
    }
}

int dumps_read_from(struct dumps *dumps, FILE *file, const char *path, struct error *error)
{
    struct dump_parser parser = {.dumps = dumps,
                                 .first_dump = dumps->count,
                                 .first_info = dumps->info_count,
                                 .of_file = label_of_path(path)};
    int result = file ? text_stream_read(file, path, take_line, &parser, error)
                      : text_file_read(path, take_line, &parser, error);
    if (result == 0) {
        end_run(&parser);
        result = end_command(&parser, error);
    }
    if (result == 0 && parser.unfollowed.text[0]) {
        *error = parser.unfollowed;
        result = -1;
    } else if (result == 0 && dumps->count > parser.first_dump) {
        attach_dates(&parser);
        attach_infos(&parser);
    } else if (result == 0 && dumps->info_count == parser.first_info && !parser.saw_no_stats) {
        result = FAIL(error, "%s holds no `ethtool -S` counters", text_file_name(path));
    }
    dumps->file_count++;
    buffer_free(&parser.run.text);
    free(parser.run.list);
    free(parser.dates);
    return result;
}

void dumps_free(struct dumps *dumps)
{
    for (size_t i = 0; i < dumps->count; i++)
        free(dumps->list[i].values);
    while (dumps->names) {
        struct dump_names *names = dumps->names;
        dumps->names = names->next;
        free(names->text);
        free(names);
    }
    free(dumps->list);
    free(dumps->infos);
    *dumps = (struct dumps){0};
}
