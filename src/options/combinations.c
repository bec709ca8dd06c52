#include "options/combinations.h"

#include <string.h>

#include "sources/roster.h"
#include "util/alloc.h"

static bool reads_source(const struct options *options, const char *name)
{
    for (const struct source *const *source = options->sources; *source; source++)
        if (strcmp((*source)->name, name) == 0)
            return true;
    return false;
}

int options_check_combinations(const struct options *options, struct error *error)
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
        {options->config && options->no_config, "--config cannot go with --no-config"},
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
