/* The steps from a command line to options. The options themselves are in options/table.c. */
#include "options.h"

#include <stdlib.h>

#include "options/combinations.h"
#include "options/command_line.h"
#include "options/targets.h"
#include "util/alloc.h"

static size_t count_sources(void)
{
    size_t count = 0;
    while (source_registry[count])
        count++;
    return count;
}

static int take_flags(struct options *options, const struct flags *flags, struct error *error)
{
    struct error reason;
    for (size_t i = 0; i < flags->count; i++)
        if (option_take(options, flags->given[i].spec, flags->given[i].text, &reason))
            return FAIL(error, "--%s: %.900s", flags->given[i].spec->name, reason.text);
    return 0;
}

int options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){.interval = SECOND};
    options->sources = xcalloc(count_sources() + 1, sizeof(struct source *));

    struct flags flags = {0};
    bool failed =
        command_line_read(options, &flags, argc, argv, error) || take_flags(options, &flags, error);
    free(flags.given);
    if (failed)
        return -1;
    options_settle_targets(options);
    if (options->help || options->version)
        return 0;
    if (options_check_combinations(options, error))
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
