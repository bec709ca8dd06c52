#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sources/roster.h"
#include "util/alloc.h"
#include "util/text.h"

enum { OPERAND = 1, FIRST_LONG_CODE = 256 };

static int take_interval(struct options *options, const char *text, struct error *error)
{
    if (!parse_duration(text, &options->interval))
        return FAIL(error, "'%s' is no time such as 2, 0.5, 250ms or 5m", text);
    if (options->interval < SHORTEST_INTERVAL || options->interval > LONGEST_INTERVAL)
        return FAIL(error, "'%s' is not between %s and %s", text,
                    format_duration(SHORTEST_INTERVAL).text,
                    format_duration(LONGEST_INTERVAL).text);
    options->interval_was_given = true;
    return 0;
}

static int take_count(struct options *options, const char *text, struct error *error)
{
    char *end;
    errno = 0;
    options->count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno || options->count == 0)
        return FAIL(error, "'%s' is not a whole number above 0", text);
    return 0;
}

static int take_format(struct options *options, const char *text, struct error *error)
{
    options->format = report_format_named(text, error);
    return options->format ? 0 : -1;
}

static bool source_exists(const char *glob)
{
    for (size_t i = 0; source_registry[i]; i++)
        if (text_glob(glob, source_registry[i]->name))
            return true;
    return false;
}

/* Words must all match, so a second filter simply adds its words. */
static int extend_filter(struct filter **filter, const char *text, struct error *error)
{
    struct buffer all = {0};
    buffer_printf(&all, "%s%s%s", filter_text(*filter), *filter ? " " : "", text);
    filter_free(*filter);
    *filter = filter_parse(buffer_text(&all), error);
    buffer_free(&all);
    if (!*filter)
        return -1;
    const char *unknown = filter_unknown_source(*filter, source_exists);
    return unknown ? FAIL(error, "no source '%s'", unknown) : 0;
}

static int take_filter(struct options *options, const char *text, struct error *error)
{
    return extend_filter(&options->filter, text, error);
}

/* A second one would be taken to mean "or", and an empty one would match everything. */
static int take_fail_if(struct options *options, const char *text, struct error *error)
{
    if (options->fail_if)
        return FAIL(error, "give one filter; commas separate a field's alternatives");
    if (!text[strspn(text, " \t")])
        return FAIL(error, "the filter is empty");
    return extend_filter(&options->fail_if, text, error);
}

static int take_sort(struct options *options, const char *text, struct error *error)
{
    return sort_parse(text, &options->order, error);
}

static size_t count_sources(void)
{
    size_t count = 0;
    while (source_registry[count])
        count++;
    return count;
}

static int choose_source(struct options *options, const char *name, size_t length,
                         struct error *error)
{
    struct buffer known = {0};
    bool found = false;
    for (size_t i = 0; source_registry[i]; i++) {
        const char *candidate = source_registry[i]->name;
        if (source_registry[i]->summary)
            buffer_printf(&known, "%s%s", i ? ", " : "", candidate);
        if (strlen(candidate) == length && strncmp(candidate, name, length) == 0) {
            options->sources[i] = source_registry[i];
            found = true;
        }
    }
    if (!found)
        error_set(error, "no source '%.*s' (there are %s)", (int)length, name, buffer_text(&known));
    buffer_free(&known);
    return found ? 0 : -1;
}

static int take_sources(struct options *options, const char *text, struct error *error)
{
    do {
        size_t length = strcspn(text, ",");
        if (choose_source(options, text, length, error))
            return -1;
        text += length;
    } while (*text++);
    return 0;
}

static const struct source *source_of_target(const char *text)
{
    size_t length = strcspn(text, ":");
    for (const struct source *const *source = source_registry; text[length] && *source; source++)
        if ((*source)->attach && strlen((*source)->name) == length &&
            strncmp((*source)->name, text, length) == 0)
            return *source;
    return NULL;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat ours;
    struct stat theirs;
    return stat(path, &ours) == 0 && stat(other, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

/* A command may be yet to make the file, so its name in its directory is compared too. */
static bool is_same_path(const char *path, const char *other)
{
    const char *const paths[] = {path, other};
    const char *names[2];
    struct buffer directories[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        const char *slash = strrchr(paths[i], '/');
        names[i] = slash ? slash + 1 : paths[i];
        buffer_printf(&directories[i], "%.*s.", (int)(names[i] - paths[i]), paths[i]);
    }
    bool is_same =
        is_same_file(path, other) ||
        (strcmp(names[0], names[1]) == 0 && is_same_file(directories[0].data, directories[1].data));
    buffer_free(&directories[0]);
    buffer_free(&directories[1]);
    return is_same;
}

static bool includes(const struct source *source, const char *text, const char *other)
{
    return strcmp(text, other) == 0 ||
           (source->includes ? source->includes : is_same_path)(text, other);
}

/* A device that two targets found would be counted twice. */
static void add_userspace_target(struct options *options, const struct source *source,
                                 const char *text)
{
    struct target *targets = options->userspace_targets;
    for (size_t i = 0; i < options->userspace_target_count; i++)
        if (targets[i].source == source && includes(source, targets[i].text, text))
            return;
    size_t kept = 0;
    for (size_t i = 0; i < options->userspace_target_count; i++)
        if (targets[i].source != source || !includes(source, text, targets[i].text))
            targets[kept++] = targets[i];
    options->userspace_target_count = kept;
    *APPEND(options->userspace_targets, options->userspace_target_count,
            options->userspace_target_capacity) =
        (struct target){source, text, options->command != NULL, options->take_counts};
}

static void settle_targets(struct options *options)
{
    size_t links = 0;
    for (size_t i = 0; i < options->target_count; i++) {
        char *text = options->targets[i];
        const struct source *source = options->replay ? NULL : source_of_target(text);
        if (source)
            add_userspace_target(options, source, strchr(text, ':') + 1);
        else
            options->targets[links++] = text;
    }
    options->target_count = links;
}

/* The chosen ones stand at their places in the registry, with gaps between. */
static void settle_sources(struct options *options)
{
    size_t chosen = 0;
    for (size_t i = 0; source_registry[i]; i++)
        if (options->sources[i])
            options->sources[chosen++] = options->sources[i];
    /* The kernel's network stack has nothing to say of a device that bypasses it. */
    bool by_default = chosen == 0;
    bool with_kernel = options->target_count || !options->userspace_target_count;
    for (size_t i = 0; by_default && source_registry[i]; i++)
        if (with_kernel || source_registry[i]->attach)
            options->sources[chosen++] = source_registry[i];
    options->sources[chosen] = NULL;
}

static int take_log(struct options *options, const char *text, struct error *error)
{
    *APPEND(options->logs, options->log_count, options->log_capacity) = text;
    return report_format_of_file(text, error) ? 0 : -1;
}

static int take_speed(struct options *options, const char *text, struct error *error)
{
    long double bits;
    if (!parse_si(text, &bits) || bits < 1e6L || bits > 1e15L || fmodl(bits, 1e6L) != 0)
        return FAIL(error, "'%s' is not whole megabits a second, such as 100M or 2.5G", text);
    options->speed_mbit = (uint32_t)(bits / 1e6L);
    return 0;
}

static int take_netns(struct options *options, const char *text, struct error *error)
{
    if (options->netns)
        return FAIL(error, "only one namespace can be watched");
    options->netns = text;
    return text[0] ? 0 : FAIL(error, "give a name, a PID or a path");
}

static int take_driver(struct options *options, const char *text, struct error *error)
{
    options->driver = text;
    if (!text[0] || strlen(text) >= DEVICE_WORD_SIZE)
        return FAIL(error, "'%.64s' is no driver's name as `ethtool -i` prints it", text);
    return 0;
}

static int take_grouping(struct options *options, const char *text, struct error *error)
{
    options->tree = true;
    for (options->grouping = GROUP_BY_DRIVER; options->grouping < GROUPING_COUNT;
         options->grouping++)
        if (strcmp(text, tree_grouping_name(options->grouping)) == 0)
            return 0;
    return FAIL(error, "'%s' is neither driver nor type", text);
}

#define SWITCH(field) NULL, NULL, offsetof(struct options, field)

static const struct option_spec {
    char letter;
    const char *name;
    const char *argument;
    int (*take)(struct options *options, const char *text, struct error *error);
    size_t switch_offset;
    const char *help;
} specs[] = {
    {'i', "interval", "T", take_interval, 0, "time between reports: 2, 250ms, 5m (default 1s)"},
    {'n', "count", "N", take_count, 0, "stop after N reports"},
    {'o', "output", "FORMAT", take_format, 0, "no screen; print text, json, csv or raw"},
    {'a', "all", SWITCH(all), "also show stats unchanged since the baseline"},
    {'l', "list", SWITCH(list), "list every stat with its meaning, and exit"},
    {0, "summary", SWITCH(summary), "print one report, from the baseline to the end"},
    {0, "tree", SWITCH(tree), "report devices as a tree, with a total"},
    {0, "group", "BY", take_grouping, 0, "the same, grouped by driver or type"},
    {'f', "filter", "EXPR", take_filter, 0, "show only the stats that match"},
    {0, "fail-if", "EXPR", take_fail_if, 0, "exit 3 if any stat matches this filter"},
    {0, "sort", "KEY", take_sort, 0, "source, device, name, queue, value, delta, rate, peak"},
    {0, "sources", "A,B", take_sources, 0, "read only these sources"},
    {'w', "log", "FILE", take_log, 0, "also append to FILE.csv, .jsonl or .txt; repeatable"},
    {'q', "quiet", SWITCH(quiet), "no screen and no reports, only logs"},
    {0, "wire", SWITCH(wire), "show rates on the wire, with Ethernet's overhead"},
    {0, "speed", "BITS", take_speed, 0, "the links' true speed, such as 100M or 25G"},
    {'N', "netns", "NS", take_netns, 0, "watch another namespace: a name, a PID or a path"},
    {'r', "replay", SWITCH(replay), "open saved ethtool statistics; - is standard input"},
    {0, "driver", "NAME", take_driver, 0, "the driver that such text came from"},
    {0, "take-counts", SWITCH(take_counts), "let pci: read, which clears a NIC's registers"},
    {'h', "help", SWITCH(help), "show this help"},
    {'V', "version", SWITCH(version), "show the version"},
};

static const struct option_spec *spec_of_code(int code)
{
    if (code >= FIRST_LONG_CODE)
        return &specs[code - FIRST_LONG_CODE];
    for (size_t i = 0; code && i < COUNT_OF(specs); i++)
        if (specs[i].letter == code)
            return &specs[i];
    return NULL;
}

/* Abbreviations are refused, since a later option could change what one means to a script. */
static bool spelt_in_full(const struct option_spec *spec, const char *word)
{
    return strncmp(word, "--", 2) != 0 || strcspn(word + 2, "=") == strlen(spec->name);
}

static int take_option(struct options *options, int code, const char *word, struct error *error)
{
    const struct option_spec *spec = spec_of_code(code == '?' || code == ':' ? optopt : code);
    if (!spec && optopt && word[1] != '-')
        return FAIL(error, "unknown option '-%c'", optopt);
    if (!spec || !spelt_in_full(spec, word))
        return FAIL(error, "unknown option '%.*s'", (int)strcspn(word, "="), word);
    if (code == ':' || code == '?')
        return FAIL(error, "--%s %s", spec->name, code == ':' ? "needs a value" : "takes no value");
    if (!spec->take) {
        *((bool *)options + spec->switch_offset) = true;
        return 0;
    }
    struct error reason;
    if (spec->take(options, optarg, &reason))
        return FAIL(error, "--%s: %.900s", spec->name, reason.text);
    return 0;
}

static bool reads_source(const struct options *options, const char *name)
{
    for (const struct source *const *source = options->sources; *source; source++)
        if (strcmp((*source)->name, name) == 0)
            return true;
    return false;
}

static int check_combinations(const struct options *options, struct error *error)
{
    const struct {
        bool wrong;
        const char *reason;
    } rules[] = {
        {options->command && !options->command[0], "'--' must be followed by a command"},
        {options->command && options->count,
         "--count cannot go with a command, which sets the end"},
        {options->command && options->list, "--list cannot go with a command"},
        {options->summary && options->list, "--list cannot go with --summary"},
        {options->replay && !options->target_count,
         "--replay needs a file, or - for standard input"},
        {options->replay && options->command, "--replay cannot go with a command"},
        {options->replay && options->netns, "--replay cannot go with --netns"},
        {options->replay && !reads_source(options, "ethtool"),
         "--sources leaves out ethtool, which is all that saved text holds"},
        {options->driver && !options->replay, "--driver goes only with --replay"},
        {options->userspace_target_count > MAX_ROSTERS,
         "there are too many targets that are no interfaces"},
        {options->format == &raw_format && options->tree, "--tree cannot be written as raw"},
        {options->quiet && options->format, "--quiet cannot go with --output"},
        {options->quiet && !options->log_count && !options->command && !options->fail_if,
         "--quiet needs --log, or nothing would be written"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].wrong)
            return FAIL(error, "%s", rules[i].reason);
    for (size_t i = 0; i < options->userspace_target_count; i++) {
        const struct target *target = &options->userspace_targets[i];
        if (!reads_source(options, target->source->name))
            return FAIL(error, "--sources leaves out %s, which is all that %s:%.256s has",
                        target->source->name, target->source->name, target->text);
    }
    return 0;
}

int options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){.interval = SECOND};
    options->sources = xcalloc(count_sources() + 1, sizeof(struct source *));

    struct option longs[COUNT_OF(specs) + 1] = {{0}};
    /* Operands come in order, and getopt itself prints nothing. */
    char letters[2 * COUNT_OF(specs) + 3] = "-:";
    for (size_t i = 0, end = 2; i < COUNT_OF(specs); i++) {
        longs[i] = (struct option){specs[i].name, specs[i].take ? required_argument : no_argument,
                                   NULL, FIRST_LONG_CODE + (int)i};
        if (specs[i].letter)
            letters[end++] = specs[i].letter;
        if (specs[i].letter && specs[i].take)
            letters[end++] = ':';
    }
    int word = 1;
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1; word = optind) {
        if (code == OPERAND)
            *APPEND(options->targets, options->target_count, options->target_capacity) = optarg;
        else if (take_option(options, code, argv[word], error))
            return -1;
    }
    if (word < argc)
        options->command = argv + word + 1;
    settle_targets(options);
    settle_sources(options);
    if (options->help || options->version)
        return 0;
    if (check_combinations(options, error))
        return -1;
    options->summary |= options->command != NULL;
    return 0;
}

void options_free(struct options *options)
{
    filter_free(options->filter);
    filter_free(options->fail_if);
    free(options->targets);
    free(options->userspace_targets);
    free(options->sources);
    free(options->logs);
}

void options_print_help(FILE *out)
{
    fputs("Usage: nicstat-tui [OPTION...] [TARGET...] [-- COMMAND [ARG...]]\n"
          "       nicstat-tui --replay [OPTION...] FILE...\n"
          "Watch network interface counters against a baseline.\n\n"
          "A TARGET is an interface's name, altname or glob; none means all of them. For a\n"
          "NIC driven from userspace it is dpdk:PREFIX, shm:PATH or pci:ADDRESS. With a\n"
          "COMMAND, run it and report what it added to every counter.\n\n"
          "Options:\n",
          out);
    for (const struct option_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++)
        fprintf(out, "  %-4s%-17s%s\n", spec->letter ? format_short("-%c,", spec->letter).text : "",
                format_short("--%s %s", spec->name, spec->argument ? spec->argument : "").text,
                spec->help);
    fputs("\nSources:\n", out);
    for (const struct source *const *source = source_registry; *source; source++)
        if ((*source)->summary)
            fprintf(out, "  %-10s%s\n", (*source)->name, (*source)->summary);
    fputs("\nA filter is words that must all match: text, glob*, /regex/, !word, dev:eth0,\n"
          "source:ethtool, queue:3, dir:rx, trouble:drop, rate>1k, delta>0.\n\n"
          "On screen, r marks a baseline, / filters, ? lists the keys and q quits.\n",
          out);
}
