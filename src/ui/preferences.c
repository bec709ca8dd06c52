#include "ui/preferences.h"

#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "options/defaults.h"
#include "options/table.h"
#include "settings/edit.h"
#include "ui/column_names.h"
#include "ui/files.h"
#include "ui/panes/registry.h"
#include "ui/toolkit/palette.h"
#include "util/alloc.h"
#include "util/io_thread.h"

/* A setting of [screen]. `which` is a pane, a filter's slot or a switch's offset in the view. */
struct preference {
    const char *name;
    const struct preference_type *type;
    size_t which;
};

struct preference_type {
    int (*take)(struct view *view, size_t which, const char *text, struct error *error);
    void (*show)(const struct view *view, size_t which, struct buffer *out);
};

static int take_switch(struct view *view, size_t offset, const char *text, struct error *error)
{
    return settings_parse_switch(text, (bool *)view + offset, error);
}

static void show_switch(const struct view *view, size_t offset, struct buffer *out)
{
    buffer_puts(out, *((const bool *)view + offset) ? "yes" : "no");
}

static int take_filter(struct view *view, size_t slot, const char *text, struct error *error)
{
    struct filter *filter = options_parse_filter(text, &view->run->options->named_filters, error);
    view_set_filter(view, (enum filter_slot)slot, filter);
    return filter ? 0 : -1;
}

static void show_filter(const struct view *view, size_t slot, struct buffer *out)
{
    const char *text = filter_text(view->filters[slot]);
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    buffer_append(out, text, length);
}

static int take_sort(struct view *view, size_t pane, const char *text, struct error *error)
{
    return columns_parse_sort(panes[pane], text, &view->tables[pane], error);
}

static void show_sort(const struct view *view, size_t pane, struct buffer *out)
{
    buffer_puts(out, columns_format_sort(panes[pane], &view->tables[pane]).text);
}

static int take_group(struct view *view, size_t unused, const char *text, struct error *error)
{
    (void)unused;
    view->grouping = GROUP_BY_NOTHING;
    for (enum tree_grouping by = GROUP_BY_DRIVER; by < GROUPING_COUNT; by++)
        if (strcasecmp(text, tree_grouping_name(by)) == 0)
            view->grouping = by;
    if (view->grouping || strcasecmp(text, "none") == 0)
        return 0;
    return FAIL(error, "'%s' is neither driver, type nor none", text);
}

static void show_group(const struct view *view, size_t unused, struct buffer *out)
{
    (void)unused;
    buffer_puts(out, view->grouping ? tree_grouping_name(view->grouping) : "none");
}

static void append_pane_name(struct buffer *out, enum pane_id id)
{
    for (const char *letter = panes[id]->title; *letter; letter++)
        buffer_printf(out, "%c", tolower((unsigned char)*letter));
}

/* Returns its id, or -1. */
static int find_pane(const char *name, bool with_columns, struct error *error)
{
    struct buffer known = {0};
    int found = -1;
    for (enum pane_id id = 0; id < PANE_DETAILS; id++) {
        if (with_columns && !panes[id]->columns)
            continue;
        buffer_puts(&known, known.length ? ", " : "");
        append_pane_name(&known, id);
        if (strcasecmp(name, panes[id]->title) == 0)
            found = (int)id;
    }
    if (found < 0)
        error_set(error, "no pane '%s'%s (there are %s)", name,
                  with_columns ? " with a choice of columns" : "", buffer_text(&known));
    buffer_free(&known);
    return found;
}

static int take_pane(struct view *view, size_t unused, const char *text, struct error *error)
{
    (void)unused;
    int id = find_pane(text, false, error);
    if (id < 0)
        return -1;
    if (!view->from.monitor || pane_has_tab(view, (enum pane_id)id))
        view->pane = (enum pane_id)id;
    return 0;
}

static void show_pane(const struct view *view, size_t unused, struct buffer *out)
{
    (void)unused;
    append_pane_name(out, view->pane < PANE_DETAILS ? view->pane : view->covered_pane);
}

static void show_interval(const struct view *view, size_t unused, struct buffer *out)
{
    (void)unused;
    buffer_puts(out, format_duration(view->interval).text);
}

static void show_sample(const struct view *view, size_t unused, struct buffer *out)
{
    (void)unused;
    if (view->sample && view->sample < view->interval)
        buffer_puts(out, format_duration(view->sample).text);
}

static void show_burst(const struct view *view, size_t unused, struct buffer *out)
{
    (void)unused;
    if (view->burst_threshold > 0)
        buffer_printf(out, "%.15g", view->burst_threshold);
}

static const struct preference_type switch_type = {take_switch, show_switch};
static const struct preference_type filter_type = {take_filter, show_filter};
static const struct preference_type sort_type = {take_sort, show_sort};
static const struct preference_type group_type = {take_group, show_group};
static const struct preference_type pane_type = {take_pane, show_pane};
/* These are taken with the options, since the sampler starts before the screen. */
static const struct preference_type interval_type = {NULL, show_interval};
static const struct preference_type sample_type = {NULL, show_sample};
static const struct preference_type burst_type = {NULL, show_burst};

static const struct preference preferences[] = {
    {"pane", &pane_type, 0},
    {"interval", &interval_type, 0},
    {"sample", &sample_type, 0},
    {"burst", &burst_type, 0},
    {"filter", &filter_type, FILTER_STATS},
    {"sort", &sort_type, PANE_COUNTERS},
    {"all", &switch_type, offsetof(struct view, show_idle)},
    {"wire", &switch_type, offsetof(struct view, wire)},
    {"bytes", &switch_type, offsetof(struct view, units.bytes)},
    {"exact", &switch_type, offsetof(struct view, units.exact)},
    {"group", &group_type, 0},
    {"every-queue", &switch_type, offsetof(struct view, every_queue)},
    {"queues-sort", &sort_type, PANE_QUEUES},
    {"cpus-sort", &sort_type, PANE_CPUS},
    {"devices-sort", &sort_type, PANE_DEVICES},
    {"events-sort", &sort_type, PANE_EVENTS},
    {"bursts-sort", &sort_type, PANE_BURSTS},
    {"devices-filter", &filter_type, FILTER_DEVICES},
    {"bursts-filter", &filter_type, FILTER_BURSTS},
    {"events-filter", &filter_type, FILTER_EVENTS},
    {"spans-filter", &filter_type, FILTER_SPANS},
};

static int refuse_name(struct error *error)
{
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(preferences); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", preferences[i].name);
    error_set(error, "[screen] has no such setting (besides options, there are %s)",
              buffer_text(&known));
    buffer_free(&known);
    return -1;
}

static int take_preference(struct view *view, const struct setting *entry, struct error *error)
{
    for (const struct preference *at = preferences; at < preferences + COUNT_OF(preferences); at++)
        if (strcmp(entry->name, at->name) == 0 && at->type->take)
            return entry->value[0] || at->type == &filter_type
                       ? at->type->take(view, at->which, entry->value, error)
                       : 0;
    return options_takes_from_screen(entry->name) ? 0 : refuse_name(error);
}

static int take_entry(struct view *view, struct palette *palette, const struct setting *entry,
                      struct error *error)
{
    if (entry->section == SECTION_SCREEN)
        return take_preference(view, entry, error);
    if (entry->section == SECTION_COLOURS)
        return palette_choose(palette, entry->name, entry->value, error);
    if (entry->section != SECTION_COLUMNS)
        return 0;
    int id = find_pane(entry->name, true, error);
    return id < 0 ? -1 : columns_parse_choice(panes[id], entry->value, &view->tables[id], error);
}

int preferences_check(const struct options *options, struct error *error)
{
    const struct settings *settings = &options->settings;
    struct run run = {.options = options};
    struct view trial = {.run = &run};
    struct palette palette = {0};
    struct error reason;
    int result = 0;
    for (size_t i = 0; result == 0 && i < settings->count; i++)
        if (take_entry(&trial, &palette, &settings->entries[i], &reason))
            result = settings_fail(settings, &settings->entries[i], reason.text, error);
    view_free(&trial);
    return result;
}

static bool is_overridden(const struct options *options, const struct setting *entry)
{
    if (entry->section != SECTION_SCREEN)
        return false;
    if (strcmp(entry->name, "pane") == 0)
        return options_has_flag(options, "tree") || options_has_flag(options, "group");
    return options_has_flag(options, entry->name);
}

void preferences_apply(struct view *view)
{
    const struct options *options = view->run->options;
    struct palette palette = {0};
    struct error impossible;
    for (size_t i = 0; i < options->settings.count; i++)
        if (!is_overridden(options, &options->settings.entries[i]))
            (void)take_entry(view, &palette, &options->settings.entries[i], &impossible);
    theme_init(&view->theme, &palette);
}

void preferences_apply_theme(struct theme *theme, const struct options *options)
{
    struct palette palette = {0};
    struct error impossible;
    for (size_t i = 0; i < options->settings.count; i++) {
        const struct setting *entry = &options->settings.entries[i];
        if (entry->section == SECTION_COLOURS)
            (void)palette_choose(&palette, entry->name, entry->value, &impossible);
    }
    theme_init(theme, &palette);
}

/* What the screen would start with, were there no flags and no [screen]. */
static void start_as_usual(struct view *usual, const struct view *view)
{
    const struct settings *settings = &view->run->options->settings;
    *usual = (struct view){.run = view->run, .interval = DEFAULT_INTERVAL};
    usual->tables[PANE_EVENTS].descending = usual->tables[PANE_BURSTS].descending = true;
    counters_set_order(usual, (struct sort_order){0});
    if (!view_input_has(view, KNOWS_SYSTEM))
        devices_sort_by_name(usual);
    struct error impossible;
    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *entry = &settings->entries[i];
        if (entry->section != SECTION_DEFAULTS || !entry->value[0])
            continue;
        if (strcmp(entry->name, "interval") == 0)
            (void)parse_duration(entry->value, &usual->interval);
        else if (strcmp(entry->name, "sample") == 0)
            (void)parse_duration(entry->value, &usual->sample);
        else if (strcmp(entry->name, "burst") == 0)
            (void)options_parse_burst(entry->value, &usual->burst_threshold, &impossible);
        else
            (void)take_preference(usual, entry, &impossible);
    }
}

/* What is as usual stays out of the file, so that [defaults] still applies. */
static int set_preferences(const struct view *view, struct settings *settings, struct error *error)
{
    struct view usual;
    start_as_usual(&usual, view);
    struct buffer now = {0};
    struct buffer before = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(preferences); i++) {
        const struct preference *at = &preferences[i];
        if (!at->type->take && !view_input_has(view, CAN_SET_INTERVAL))
            continue;
        buffer_clear(&now);
        buffer_clear(&before);
        at->type->show(view, at->which, &now);
        if (at->type != &pane_type)
            at->type->show(&usual, at->which, &before);
        if (settings_find(settings, SECTION_SCREEN, at->name) ||
            strcmp(buffer_text(&now), buffer_text(&before)) != 0)
            result = settings_set(settings, SECTION_SCREEN, at->name, buffer_text(&now), error);
    }
    buffer_free(&now);
    buffer_free(&before);
    view_free(&usual);
    return result;
}

/* Each step runs on a thread of its own, which keeps all this if the mount does not answer. */
struct settings_job {
    char *path;
    struct options edited;
    int result;
    struct error error;
};

static void read_settings(void *argument)
{
    struct settings_job *job = argument;
    job->result = settings_read_regular(&job->edited.settings, job->path, &job->error);
}

static void write_settings(void *argument)
{
    struct settings_job *job = argument;
    job->result = settings_write(&job->edited.settings, &job->error);
}

static void free_job(void *argument)
{
    struct settings_job *job = argument;
    options_free(&job->edited);
    free(job->path);
    free(job);
}

static int save_in(const char *path, const struct view *view, struct error *error)
{
    struct settings_job *job = xcalloc(1, sizeof *job);
    job->path = xstrdup(path);
    /* It is read again, as it may have been edited since we started. */
    if (!io_thread_call(read_settings, free_job, job, LONGEST_FILE_WAIT))
        return FAIL(error, "%.800s is not answering", path);
    if (job->result || set_preferences(view, &job->edited.settings, &job->error) ||
        options_check_settings(&job->edited, &job->error) ||
        preferences_check(&job->edited, &job->error))
        job->result = -1;
    else if (!io_thread_call(write_settings, free_job, job, LONGEST_FILE_WAIT))
        return FAIL(error, "%.800s is not answering", path);
    int result = job->result;
    *error = job->error;
    free_job(job);
    return result;
}

void preferences_save(struct view *view)
{
    const struct options *options = view->run->options;
    const char *path = options->settings.path;
    if (!path) {
        view_notify(view, ROLE_BAD, "Not saved. %s",
                    options->no_config ? "--no-config leaves no file to save in."
                                       : "Neither XDG_CONFIG_HOME nor HOME is set.");
        return;
    }
    struct error error;
    if (save_in(path, view, &error))
        view_notify(view, ROLE_BAD, "Not saved. %s", error.text);
    else
        view_notify(view, ROLE_GOOD, "Saved the view in %s", path);
}
