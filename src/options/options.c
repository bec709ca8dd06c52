/* The steps from a command line to options. The options themselves are in options/table.c. */
#include "options/options.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/mark_commands.h"
#include "options/combinations.h"
#include "options/command_line.h"
#include "options/defaults.h"
#include "options/targets.h"
#include "util/alloc.h"

static size_t count_sources(void)
{
    size_t count = 0;
    while (source_registry[count])
        count++;
    return count;
}

void options_init(struct options *options)
{
    *options = (struct options){.interval = DEFAULT_INTERVAL};
    options->sources = xcalloc(count_sources() + 1, sizeof(struct source *));
    options->fast_sources = xcalloc(count_sources() + 1, sizeof(struct source *));
    options->has_flag = xcalloc(option_spec_count, sizeof *options->has_flag);
}

static int take_flags(struct options *options, const struct flags *flags, bool of_filters,
                      struct error *error)
{
    struct error reason;
    for (size_t i = 0; i < flags->count; i++) {
        const struct flag *flag = &flags->given[i];
        if ((flag->spec->kind == VALUE_FILTER) == of_filters &&
            option_take(options, flag->spec, flag->text, &reason))
            return FAIL(error, "--%s: %.900s", flag->spec->name, reason.text);
    }
    return 0;
}

int options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    options_init(options);
    struct flags flags = {0};
    /* The other flags say which settings are read, and filters may use names from those. */
    bool failed = command_line_read(options, &flags, argc, argv, error) ||
                  take_flags(options, &flags, false, error) ||
                  defaults_read(options, &flags, error) || take_flags(options, &flags, true, error);
    if (!failed)
        defaults_take(options, &flags);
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
    free(options->fast_sources);
    free(options->logs);
    free(options->has_flag);
    for (size_t i = 0; i < options->named_filters.count; i++)
        filter_free(options->named_filters.list[i].filter);
    free(options->named_filters.list);
    settings_free(&options->settings);
}

bool options_want_screen(const struct options *options)
{
    return !options->format && !options->quiet && !options->list && !options->summary &&
           !options->command && !marks_are_asked_for(options) && isatty(STDOUT_FILENO);
}

bool options_has_flag(const struct options *options, const char *name)
{
    const struct option_spec *spec = option_named(name);
    return spec && options->has_flag && options->has_flag[spec - option_specs];
}

bool options_takes_from_screen(const char *name)
{
    const struct option_spec *spec = option_named(name);
    return spec && spec->place == FLAG_OR_FILE;
}
