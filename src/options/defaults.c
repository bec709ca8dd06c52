#include "options/defaults.h"

#include <stdlib.h>
#include <string.h>

#include "options/combinations.h"
#include "options/targets.h"
#include "util/alloc.h"

struct default_candidate {
    struct flag flag;
    const struct setting *entry;
    bool is_kept;
};

struct candidates {
    struct default_candidate *list;
    size_t count, capacity;
};

/* What a program reads, or acts on, must not depend on whose account it runs in. */
static bool takes_defaults(const struct options *options)
{
    return options->config ||
           ((!options->format || options->format == &text_format) && !options->quiet &&
            !options->log_count && !options_ask_for_mark_command(options) &&
            !options_has_flag(options, "fail-if") && !options_has_flag(options, "fail-on-loss"));
}

static bool needs_file(const struct options *options, const struct flags *flags)
{
    for (size_t i = 0; i < flags->count; i++)
        if (flags->given[i].spec->kind == VALUE_FILTER &&
            strcasestr(flags->given[i].text, NAMED_FILTER_FIELD ":"))
            return true;
    return !options->help && !options->version &&
           (takes_defaults(options) || options_want_screen(options));
}

/* An empty value, like a switch set to no, leaves the option as it is without a file. */
static bool turns_on(const struct option_spec *spec, const struct setting *entry)
{
    bool is_on = entry->value[0];
    struct error unused;
    if (!spec->take)
        (void)settings_parse_switch(entry->value, &is_on, &unused);
    return is_on;
}

static struct candidates list_candidates(const struct options *options, bool from_defaults,
                                         bool on_screen)
{
    struct candidates found = {0};
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        const struct setting *entry = NULL;
        if (on_screen && spec->place == FLAG_OR_FILE)
            entry = settings_find(&options->settings, SECTION_SCREEN, spec->name);
        if (!entry && from_defaults)
            entry = settings_find(&options->settings, SECTION_DEFAULTS, spec->name);
        /* A default interval would give saved dumps times that they never had. */
        bool applies = !options->replay || spec->place != FLAG_OR_FILE;
        /* A grouping would bring the tree back. */
        applies &=
            spec->kind != VALUE_GROUPING || options->tree || !options_has_flag(options, "tree");
        if (entry && applies && turns_on(spec, entry) && !options_has_flag(options, spec->name))
            *APPEND(found.list, found.count, found.capacity) =
                (struct default_candidate){{spec, entry->value}, entry, true};
    }
    return found;
}

/* Tries the flags and the kept candidates on options of its own. */
static int try_together(const struct options *options, const struct flags *flags,
                        const struct candidates *candidates, struct error *error)
{
    struct options trial;
    options_init(&trial);
    trial.named_filters = options->named_filters;
    trial.command = options->command;
    for (size_t i = 0; i < options->target_count; i++)
        *APPEND(trial.targets, trial.target_count, trial.target_capacity) = options->targets[i];
    bool failed = false;
    for (size_t i = 0; i < flags->count; i++)
        failed = failed || option_take(&trial, flags->given[i].spec, flags->given[i].text, error);
    for (size_t i = 0; i < candidates->count; i++) {
        const struct flag *flag = &candidates->list[i].flag;
        if (candidates->list[i].is_kept)
            failed = failed || option_take(&trial, flag->spec, flag->text, error);
    }
    options_settle_targets(&trial);
    failed = failed || options_check_combinations(&trial, error);
    trial.named_filters = (struct named_filters){0};
    options_free(&trial);
    return failed ? -1 : 0;
}

/* Returns one that had to go, with the reason; or NULL. */
static const struct setting *drop_conflicts(const struct options *options,
                                            const struct flags *flags,
                                            struct candidates *candidates, struct error *reason)
{
    if (candidates->count == 0 || try_together(options, flags, candidates, reason) == 0)
        return NULL;
    for (size_t i = 0; i < candidates->count; i++)
        candidates->list[i].is_kept = false;
    const struct setting *dropped = NULL;
    /* Twice, as one may need another that comes after it. */
    for (size_t turn = 0; turn < 2 * candidates->count; turn++) {
        struct default_candidate *candidate = &candidates->list[turn % candidates->count];
        if (candidate->is_kept)
            continue;
        candidate->is_kept = true;
        struct error conflict;
        candidate->is_kept = try_together(options, flags, candidates, &conflict) == 0;
        if (!candidate->is_kept) {
            dropped = candidate->entry;
            *reason = conflict;
        }
    }
    return dropped;
}

static int refuse_name(const struct option_spec *spec, struct error *error)
{
    if (spec)
        return FAIL(error, "this can be given only as a flag, --%s", spec->name);
    struct buffer known = {0};
    for (size_t i = 0; i < option_spec_count; i++)
        if (option_specs[i].place != FLAG_ONLY)
            buffer_printf(&known, "%s%s", known.length ? ", " : "", option_specs[i].name);
    error_set(error, "[defaults] has no such setting (there are %s)", buffer_text(&known));
    buffer_free(&known);
    return -1;
}

static int check_option(const struct options *options, const struct setting *entry,
                        struct error *error)
{
    const struct option_spec *spec = option_named(entry->name);
    /* The screen checks its own. */
    if (entry->section == SECTION_SCREEN && (!spec || spec->place == FLAG_OR_VIEW))
        return 0;
    if (!spec || spec->place == FLAG_ONLY)
        return refuse_name(spec, error);
    if (spec->place == FLAG_OR_NAMED_FILE && (!options->config || entry->section == SECTION_SCREEN))
        return FAIL(error, "give this as --%s, or under [defaults] in a file that --config names",
                    spec->name);
    if (!entry->value[0])
        return 0;
    if (!spec->take)
        return settings_parse_switch(entry->value, &(bool){false}, error);
    struct options trial;
    options_init(&trial);
    trial.named_filters = options->named_filters;
    int result = option_take(&trial, spec, entry->value, error);
    trial.named_filters = (struct named_filters){0};
    options_free(&trial);
    return result;
}

static int check_together(const struct options *options, bool on_screen, struct error *error)
{
    const struct options file_alone = {.settings = options->settings,
                                       .named_filters = options->named_filters};
    struct candidates candidates = list_candidates(&file_alone, true, on_screen);
    struct error reason;
    const struct setting *dropped =
        drop_conflicts(&file_alone, &(struct flags){0}, &candidates, &reason);
    free(candidates.list);
    return dropped ? settings_fail(&options->settings, dropped, reason.text, error) : 0;
}

static int add_named_filter(struct options *options, const struct setting *entry,
                            struct error *error)
{
    const char *name = entry->name;
    if (!name[0] || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return FAIL(error, "a filter's name is letters, digits, - and _");
    if (!entry->value[0])
        return FAIL(error, "the filter is empty");
    struct filter *filter = options_parse_filter(entry->value, NULL, error);
    struct named_filters *named = &options->named_filters;
    if (filter)
        *APPEND(named->list, named->count, named->capacity) = (struct named_filter){name, filter};
    return filter ? 0 : -1;
}

int options_check_settings(struct options *options, struct error *error)
{
    const struct settings *settings = &options->settings;
    struct error reason;
    for (size_t i = 0; i < settings->count; i++)
        if (settings->entries[i].section == SECTION_FILTERS &&
            add_named_filter(options, &settings->entries[i], &reason))
            return settings_fail(settings, &settings->entries[i], reason.text, error);
    for (size_t i = 0; i < settings->count; i++)
        if (settings->entries[i].section <= SECTION_SCREEN &&
            check_option(options, &settings->entries[i], &reason))
            return settings_fail(settings, &settings->entries[i], reason.text, error);
    return check_together(options, false, error) ? -1 : check_together(options, true, error);
}

int defaults_read(struct options *options, const struct flags *flags, struct error *error)
{
    if (options->no_config || !needs_file(options, flags))
        return 0;
    char *usual = settings_usual_path();
    const char *path = options->config ? options->config : usual;
    bool failed = path && (settings_read(&options->settings, path, !options->config, error) ||
                           options_check_settings(options, error));
    free(usual);
    return failed ? -1 : 0;
}

void defaults_take(struct options *options, const struct flags *flags)
{
    struct candidates candidates =
        list_candidates(options, takes_defaults(options), options_want_screen(options));
    struct error unused;
    (void)drop_conflicts(options, flags, &candidates, &unused);
    for (size_t i = 0; i < candidates.count; i++)
        if (candidates.list[i].is_kept)
            (void)option_take(options, candidates.list[i].flag.spec, candidates.list[i].flag.text,
                              &unused);
    free(candidates.list);
}
