#include "record/dump.h"

#include <stdlib.h>
#include <string.h>

#include "record/dump_line.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_COUNTERS = 1 << 20, RECENT_NAMES = 64, SHOWN_LENGTH = 60 };

struct counter {
    size_t name; /* where it begins in the run's text */
    uint64_t value;
    size_t line;
};

/* Counter lines with nothing between them but blank lines. */
struct run_of_counters {
    struct buffer text;
    struct counter *list;
    size_t count, capacity;
    bool is_one_dump;
};

struct parser {
    struct dumps *dumps;
    size_t first_dump, first_info;
    struct text_place place;
    struct shell_command command;
    struct run_of_counters run;
    bool in_info, skipping;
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
    names = xcalloc(1, sizeof *names);
    *names =
        (struct dump_names){dumps->names, xmemdup(text->data, text->length), text->length, count};
    return dumps->names = names;
}

static void add_dump(struct parser *parser, size_t first, size_t end)
{
    const struct run_of_counters *run = &parser->run;
    struct dumps *dumps = parser->dumps;
    size_t indent = SIZE_MAX;
    for (size_t at = first; at < end; at++)
        if (strspn(name_at(run, at), " \t") < indent)
            indent = strspn(name_at(run, at), " \t");

    struct dump *dump = APPEND(dumps->list, dumps->count, dumps->capacity);
    dump->values = xcalloc(end - first, sizeof *dump->values);
    struct buffer text = {0};
    for (size_t at = first; at < end; at++) {
        buffer_append(&text, name_at(run, at) + indent, strlen(name_at(run, at)) - indent + 1);
        dump->values[at - first] = run->list[at].value;
    }
    dump->names = share_names(dumps, &text, end - first);
    buffer_free(&text);

    dump->place = (struct text_place){parser->place.file, run->list[first].line};
    dump->file = dumps->file_count;
    dump->info = -1;
    dump->date_line = parser->date_count;
    text_copy(dump->interface, sizeof dump->interface, turns_take(&parser->command.stats));
    text_copy(dump->host, sizeof dump->host, parser->command.host);
}

/* vmxnet3 repeats its names for each queue, under a row whose value is the queue's number. */
static bool repeats(const struct run_of_counters *run, size_t earlier, size_t at)
{
    const char *name = name_at(run, at);
    return strcmp(name_at(run, earlier), name) == 0 &&
           (!text_glob("*Queue#", name) || run->list[earlier].value == run->list[at].value);
}

/* With no header to part them, a dump ends where its first two names come round again. */
static bool starts_over(const struct run_of_counters *run, size_t first, size_t at)
{
    return repeats(run, first, at) &&
           (at + 1 < run->count ? repeats(run, first + 1, at + 1) : at == first + 1);
}

static void end_run(struct parser *parser)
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

static int add_counter(struct parser *parser, const struct dump_line *line, struct error *error)
{
    struct run_of_counters *run = &parser->run;
    if (run->count == MAX_COUNTERS)
        return text_fail(error, parser->place, "over %d counters follow with no header or date",
                         MAX_COUNTERS);
    *APPEND(run->list, run->count, run->capacity) =
        (struct counter){run->text.length, line->value, parser->place.line};
    buffer_append(&run->text, line->name, line->name_length);
    buffer_append(&run->text, "", 1);
    return 0;
}

static void begin_info(struct parser *parser)
{
    struct dumps *dumps = parser->dumps;
    end_run(parser);
    struct pasted_info *info = APPEND(dumps->infos, dumps->info_count, dumps->info_capacity);
    info->next_dump = dumps->count;
    text_copy(info->interface, sizeof info->interface, turns_take(&parser->command.info));
    if (parser->command.stats.count == 0)
        parser->command.stats = parser->command.info;
    parser->in_info = true;
    parser->skipping = false;
}

/* False unless the line is part of what `ethtool -i` prints. */
static bool take_info(struct parser *parser, const struct dump_line *line)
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

static void take_heading(struct parser *parser, const struct dump_line *line)
{
    if (line->interface[0]) {
        turns_set_one(&parser->command.stats, line->interface);
        turns_set_one(&parser->command.info, line->interface);
    }
    if (line->has_date) {
        *APPEND(parser->dates, parser->date_count, parser->date_capacity) = line->date;
        parser->run.is_one_dump = parser->command.stats.count <= 1;
    }
}

static int refuse(const struct parser *parser, const struct dump_line *line, struct error *error)
{
    const char *reason = "is not a counter, a header, a date, a prompt or `ethtool -i` output";
    const char *last = strrchr(line->text, ':');
    const char *figure = last ? last + 1 + strspn(last + 1, " \t") : "";
    if (line->kind == LINE_UNCLEAR_DATE)
        reason = "is no date that can be read in just one way; `date -Ins` prints one";
    else if (last && figure > last + 1 && *figure && strchr("-0123456789", *figure))
        reason = "does not end in a whole number from 0 to 2^64-1";
    return text_fail(error, parser->place, "'%.*s%s' %s", SHOWN_LENGTH, line->text,
                     strlen(line->text) > SHOWN_LENGTH ? "..." : "", reason);
}

static int take_line(void *context, char *text, struct text_place place, struct error *error)
{
    struct parser *parser = context;
    struct shell_command command;
    struct dump_line line = dump_line_read(text, &command);
    parser->place = place;
    if (line.kind == LINE_IGNORED)
        return 0;
    bool is_info = take_info(parser, &line);
    bool begins_dump = is_info || line.has_date || line.kind == LINE_HEADER ||
                       line.kind == LINE_NO_STATS || line.kind == LINE_COMMAND;
    parser->skipping &= !begins_dump;
    if (parser->unfollowed.text[0] && !begins_dump) {
        *error = parser->unfollowed;
        return -1;
    }
    parser->unfollowed.text[0] = '\0';
    if (is_info || parser->skipping)
        return 0;
    if (line.kind == LINE_COUNTER)
        return add_counter(parser, &line, error);

    bool heads_counters = parser->run.count == 0 && text_glob("*:", line.text);
    end_run(parser);
    switch (line.kind) {
    case LINE_HEADER:
        parser->run.is_one_dump = true;
        return 0;
    case LINE_NO_STATS:
        turns_take(&parser->command.stats);
        return 0;
    case LINE_COMMAND:
        parser->command = command;
        parser->skipping = command.gives_other_output;
        parser->run.is_one_dump = command.gives_one_dump;
        break;
    case LINE_WORD:
        if (!heads_counters)
            refuse(parser, &line, &parser->unfollowed);
        break;
    case LINE_HEADING:
        break;
    default:
        return refuse(parser, &line, error);
    }
    take_heading(parser, &line);
    return 0;
}

/* A date belongs to the dumps after it, unless the file begins with a dump and ends with a date. */
static void attach_dates(const struct parser *parser)
{
    struct dump *first = parser->dumps->list + parser->first_dump;
    struct dump *end = parser->dumps->list + parser->dumps->count;
    bool dates_follow = first->date_line == 0 && end[-1].date_line < parser->date_count;
    for (struct dump *dump = first; dump < end; dump++) {
        dump->date_line += dates_follow;
        if (dump->date_line)
            dump->date = parser->dates[dump->date_line - 1];
    }
}

/* The same goes for `ethtool -i` output that names no interface. */
static void attach_infos(const struct parser *parser)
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

/* sosreport saves each command's output under a name such as ethtool_-S_eth0. */
static void name_from_path(struct parser *parser, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!text_glob("ethtool_-?_?*", name))
        return;
    turns_set_one(&parser->command.stats, name + strlen("ethtool_-S_"));
    char *interface = parser->command.stats.names[0];
    if (text_glob("*.txt", interface))
        *strrchr(interface, '.') = '\0';
    parser->command.info = parser->command.stats;
}

int dumps_read(struct dumps *dumps, const char *path, struct error *error)
{
    struct parser parser = {
        .dumps = dumps, .first_dump = dumps->count, .first_info = dumps->info_count};
    name_from_path(&parser, path);
    int result = text_file_read(path, take_line, &parser, error);
    end_run(&parser);
    if (result == 0 && parser.unfollowed.text[0]) {
        *error = parser.unfollowed;
        result = -1;
    } else if (result == 0 && dumps->count > parser.first_dump) {
        attach_dates(&parser);
        attach_infos(&parser);
    } else if (result == 0 && dumps->info_count == parser.first_info) {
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
