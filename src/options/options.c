#include "options/options.h"

#include <stdlib.h>
#include <unistd.h>

void options_free(struct options *options)
{
    filter_free(options->filter);
    filter_free(options->fail_if);
    free(options->targets);
    free(options->userspace_targets);
    free(options->sources);
    free(options->fast_sources);
    free(options->logs);
    free(options->namespaces);
    free(options->pairs);
    free(options->has_flag);
    for (size_t i = 0; i < options->named_filters.count; i++)
        filter_free(options->named_filters.list[i].filter);
    free(options->named_filters.list);
    settings_free(&options->settings);
}

bool options_want_screen(const struct options *options)
{
    return !options->format && !options->quiet && !options->list && !options->summary &&
           !options->command && !options_ask_for_mark_command(options) && isatty(STDOUT_FILENO);
}

bool options_ask_for_mark_command(const struct options *options)
{
    return options->mark || options->unmark || options->marks;
}
