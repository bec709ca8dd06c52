#include "options/combinations.h"

#include <string.h>
#include <unistd.h>

#include "options/table.h"
#include "output/formats.h"
#include "sources/api/found_devices.h"
#include "util/alloc.h"
#include "util/text.h"

static bool reads_source(const struct options *options, const char *name)
{
    for (const struct source *const *source = options->sources; *source; source++)
        if (strcmp((*source)->name, name) == 0)
            return true;
    return false;
}

/* Each of these is a run by itself, and writes no report. */
static int check_mark_actions(const struct options *options, struct error *error)
{
    static const char *const flags[] = {"mark",  "unmark",  "marks", "since",   "replay",
                                        "count", "summary", "list",  "fail-if", "fail-on-loss",
                                        "log",   "filter",  "output"};
    enum { ACTIONS = 3 };
    for (size_t action = 0; action < ACTIONS; action++) {
        if (!options_has_flag(options, flags[action]))
            continue;
        if (options->command)
            return FAIL(error, "--%s cannot go with a command", flags[action]);
        for (size_t i = action + 1; i < COUNT_OF(flags) - options->marks; i++)
            if (options_has_flag(options, flags[i]))
                return FAIL(error, "--%s cannot go with --%s", flags[action], flags[i]);
    }
    return 0;
}

static int check_marks(const struct options *options, struct error *error)
{
    const struct report_format *format = options->format;
    if (options->replay && options->since &&
        !text_matches(BOOT_MARK "|" START_MARK, options->since))
        return FAIL(error, "--replay can go with --since boot, but with no saved baseline");
    if (options->marks && format && format != &text_format && format != &json_format)
        return FAIL(error, "--marks is written as text or json");
    if ((options->marks || options->unmark) &&
        options->target_count + options->userspace_target_count)
        return FAIL(error, "--marks and --unmark take no target");
    if (options->mark && options->take_counts)
        return FAIL(
            error,
            "--mark cannot go with --take-counts, as reading would clear the counts for nothing");
    return check_mark_actions(options, error);
}

static int check_sources(const struct options *options, struct error *error)
{
    for (const struct source *const *fast = options->fast_sources; *fast; fast++)
        if (!reads_source(options, (*fast)->name))
            return FAIL(error, "--sample-sources names %s, which is not being read", (*fast)->name);
    for (size_t i = 0; i < options->userspace_target_count; i++) {
        const struct target *target = &options->userspace_targets[i];
        if (!reads_source(options, target->source->name))
            return FAIL(error, "--sources leaves out %s, which is all that %s:%.256s has",
                        target->source->name, target->source->name, target->text);
    }
    return 0;
}

static int check_comparison(const struct options *options, struct error *error)
{
    static const char *const others[] = {
        "mark",    "unmark", "marks", "since",     "count",   "list",
        "tree",    "group",  "log",   "quiet",     "fail-if", "fail-on-loss",
        "sources", "driver", "netns", "all-netns", "sort",    "profile",
    };
    if (!options->compare)
        return options->pair_count ? FAIL(error, "--pair goes only with --compare") : 0;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (options_has_flag(options, others[i]))
            return FAIL(error, "--compare cannot go with --%s", others[i]);
    if (options->target_count != 2 || options->command)
        return FAIL(error, "--compare takes two recordings, BEFORE and AFTER");
    return options->format == &raw_format ? FAIL(error, "--compare cannot be written as raw") : 0;
}

static bool names_recording(const struct options *options)
{
    struct error no_such_format;
    return options->target_count && strchr(options->targets[0], '.') &&
           report_format_of_file(options->targets[0], &no_such_format) == &recording_format &&
           access(options->targets[0], F_OK) == 0;
}

struct combination {
    bool wrong;
    const char *reason;
};

static int refuse_first_wrong(const struct combination *rules, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (rules[i].wrong)
            return FAIL(error, "%s", rules[i].reason);
    return 0;
}

static int check_input(const struct options *options, struct error *error)
{
    const struct combination rules[] = {
        {options->command && !options->command[0], "'--' must be followed by a command"},
        {options->command && options->count,
         "--count cannot go with a command, which sets the end"},
        {options->command && options->list, "--list cannot go with a command"},
        {options->list && options->format && options->format->is_document,
         "--list cannot be written as a document"},
        {options->summary && options->list, "--list cannot go with --summary"},
        {options->replay && !options->target_count,
         "--replay needs a file, or - for standard input"},
        {options->replay && options->command, "--replay cannot go with a command"},
        {options->replay && options->namespace_count, "--replay cannot go with --netns"},
        {options->replay && options->all_namespaces, "--replay cannot go with --all-netns"},
        {options->all_namespaces && options->namespace_count, "--all-netns cannot go with --netns"},
        {options->replay && !reads_source(options, "ethtool"),
         "--sources leaves out ethtool, which is all that saved text holds"},
        {options->sample > options->interval, "--sample cannot be longer than the interval"},
        {options->replay &&
             (options->sample || *options->fast_sources || options->burst_threshold > 0),
         "--replay reads no device, so --sample and --burst cannot go with it"},
        {!options->replay && names_recording(options), "a recording is opened with --replay"},
        {(options->from.kind || options->to.kind) && !options->replay,
         "--from and --to go only with --replay"},
    };
    return refuse_first_wrong(rules, COUNT_OF(rules), error);
}

int options_check_combinations(const struct options *options, struct error *error)
{
    if (check_comparison(options, error) || check_marks(options, error) ||
        check_input(options, error))
        return -1;
    const struct combination rules[] = {
        {options->log_limit && options->log_count == options->records_to_stdout,
         "--log-limit needs --log and a file"},
        {options->records_to_stdout && options->format,
         "--log - takes standard output, so it cannot go with --output"},
        {options->driver && !options->replay, "--driver goes only with --replay"},
        {options->userspace_target_count > MAX_DISCOVERERS,
         "there are too many targets that are no interfaces"},
        {options->format == &raw_format && options->tree, "--tree cannot be written as raw"},
        {options->format == &prometheus_format && options_has_flag(options, "tree") &&
             options->tree,
         "--tree cannot be written as prometheus"},
        {options->strict && !options->loss_limit.text, "--strict goes only with --fail-on-loss"},
        {options->config && options->no_config, "--config cannot go with --no-config"},
        {options->quiet && options->format, "--quiet cannot go with --output"},
        {options->quiet && !options->mark && !options->log_count && !options->command &&
             !options->fail_if && !options->loss_limit.text,
         "--quiet needs --log, or nothing would be written"},
    };
    if (refuse_first_wrong(rules, COUNT_OF(rules), error))
        return -1;
    return check_sources(options, error);
}
