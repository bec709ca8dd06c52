#include "options/parse.h"

#include <stdlib.h>

#include "options/combinations.h"
#include "options/command_line.h"
#include "options/defaults.h"
#include "options/targets.h"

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
    options->replay |= options->compare;
    options_settle_targets(options);
    if (options->help || options->version)
        return 0;
    if (options_check_combinations(options, error))
        return -1;
    options->summary |= options->command || (options->format && options->format->is_document);
    return 0;
}
