#include "query/filter.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "query/filter_internal.h"
#include "util/text.h"

static bool has_term(const struct filter *filter, enum term_type type, enum filter_field field)
{
    for (size_t i = 0; filter && i < filter->count; i++)
        if (filter->terms[i].type == type && filter->terms[i].field == field)
            return true;
    return false;
}

const char *filter_text(const struct filter *filter)
{
    return filter ? filter->text : "";
}

struct filter_candidate {
    const char *text, *device;
    const struct row *row; /* or NULL */
    bool ignores_figures;
    const struct device_state *owner; /* or NULL */
};

static bool has_word(const struct term *term, const char *word)
{
    for (size_t i = 0; word && i < term->choice_count; i++)
        if (text_glob(term->choices[i].glob, word))
            return true;
    return false;
}

/* The targets dpdk: and dpdk:rte both take in dpdk:rte/0, and a second application's dpdk:rte:1. */
static bool target_includes(const char *target, const char *name)
{
    const char *colon = strchr(target, ':');
    size_t length = strlen(target);
    return colon && strncmp(target, name, length) == 0 &&
           (!colon[1] || strchr("/:#", name[length]));
}

/* As a target is matched too: letter for letter, or as the shell would. */
static bool has_device_name(const struct term *term, const char *name)
{
    for (size_t i = 0; name && i < term->choice_count; i++) {
        const char *glob = term->choices[i].glob;
        if (target_includes(glob, name) || (strpbrk(glob, "[\\") && fnmatch(glob, name, 0) == 0))
            return true;
    }
    return has_word(term, name);
}

static bool has_device(const struct term *term, const struct filter_candidate *candidate)
{
    if (has_device_name(term, candidate->device))
        return true;
    if (!candidate->owner || !device_state_name(candidate->owner))
        return false;
    if (device_state_netns(candidate->owner) && has_device_name(term, candidate->owner->label))
        return true;
    if (!candidate->owner->device->altnames[0])
        return false;
    struct device device = *candidate->owner->device;
    for (char *rest = device.altnames; rest;)
        if (has_device_name(term, strsep(&rest, "\n")))
            return true;
    return false;
}

/* A pod is known by its name alone too. */
static bool has_netns(const struct term *term, const struct filter_candidate *candidate)
{
    const char *name = candidate->owner ? device_state_netns(candidate->owner) : NULL;
    const char *slash = name ? strchr(name, '/') : NULL;
    return has_device_name(term, name) || (slash && has_device_name(term, slash + 1));
}

static bool has_number(const struct term *term, int32_t number)
{
    for (size_t i = 0; i < term->choice_count; i++)
        if (number >= term->choices[i].low && number <= term->choices[i].high)
            return true;
    return false;
}

static bool field_matches(const struct term *term, const struct filter_candidate *candidate)
{
    if (term->field == FIELD_DEVICE)
        return has_device(term, candidate);
    if (term->field == FIELD_NETNS)
        return has_netns(term, candidate);
    if (!candidate->row)
        return false;
    const struct stat_decl *decl = candidate->row->decl;
    const char *const words[] = {
        [FIELD_SOURCE] = candidate->row->track->block->source,
        [FIELD_NAME] = decl->name,
        [FIELD_DIR] = stat_dir_name(decl->dir),
        [FIELD_TROUBLE] = stat_trouble_name(decl->trouble),
        [FIELD_KIND] = stat_kind_name(decl->kind),
        [FIELD_UNIT] = stat_unit_name(decl->unit),
        [FIELD_NAMED] = NULL,
    };
    const int32_t numbers[] = {decl->queue, decl->cpu, decl->priority};
    return term->field < FIELD_QUEUE ? has_word(term, words[term->field])
                                     : has_number(term, numbers[term->field - FIELD_QUEUE]);
}

static bool comparison_holds(const struct term *term, const struct row *row)
{
    long double number = row ? row_measure(row, term->measure) : NAN;
    return ((term->orders & BELOW) && number < term->number) ||
           ((term->orders & EQUAL) && number == term->number) ||
           ((term->orders & ABOVE) && number > term->number);
}

/* Text with an = may be a name as it is displayed, such as processed[cpu=3]. */
static bool has_substring(const struct term *term, const struct filter_candidate *candidate)
{
    if (!candidate->row || !strchr(term->text, '='))
        return strcasestr(candidate->text, term->text) != NULL;
    struct buffer label = {0};
    row_append_label(&label, candidate->row);
    bool found = strcasestr(buffer_text(&label), term->text) != NULL;
    buffer_free(&label);
    return found;
}

static bool term_matches(const struct term *term, const struct filter_candidate *candidate)
{
    switch (term->type) {
    case TERM_SUBSTRING:
        return has_substring(term, candidate);
    case TERM_GLOB:
        return text_glob(term->text, candidate->text);
    case TERM_REGEX:
        return pattern_matches(term->regex, candidate->text);
    case TERM_FIELD:
        return field_matches(term, candidate);
    default:
        return candidate->ignores_figures ? !term->negated : comparison_holds(term, candidate->row);
    }
}

static bool named_term_holds(const struct term *term, const struct filter_candidate *candidate)
{
    for (size_t i = 0; i < term->choice_count; i++) {
        const struct filter *named = term->choices[i].named;
        /* Other figures could fail it. */
        if (term->negated && candidate->ignores_figures && has_term(named, TERM_COMPARISON, 0))
            continue;
        size_t at = 0;
        while (at < named->count &&
               term_matches(&named->terms[at], candidate) != named->terms[at].negated)
            at++;
        if (at == named->count)
            return !term->negated;
    }
    return term->negated;
}

static bool passes(const struct filter *filter, struct filter_candidate candidate)
{
    for (size_t i = 0; filter && i < filter->count; i++) {
        const struct term *term = &filter->terms[i];
        if (named_count(term) ? !named_term_holds(term, &candidate)
                              : term_matches(term, &candidate) == term->negated)
            return false;
    }
    return true;
}

static bool passes_row(const struct filter *filter, const struct row *row, bool ignores_figures)
{
    const char *device =
        device_state_name(row->device_state) ? row->device_state->device->name : NULL;
    return passes(filter, (struct filter_candidate){row->decl->name, device, row, ignores_figures,
                                                    row->device_state});
}

bool filter_passes(const struct filter *filter, const struct row *row)
{
    return passes_row(filter, row, false);
}

bool filter_could_pass(const struct filter *filter, const struct row *row)
{
    return passes_row(filter, row, true);
}

static bool has_figures(const struct filter *filter, const struct row *row)
{
    for (size_t i = 0; i < filter->count; i++)
        if (filter->terms[i].type == TERM_COMPARISON &&
            isnan(row_measure(row, filter->terms[i].measure)))
            return false;
    return true;
}

bool filter_has_its_figures(const struct filter *filter, const struct row *row)
{
    for (size_t at = 0; filter && at < filter->count; at++) {
        const struct term *term = &filter->terms[at];
        size_t lacking = 0;
        for (size_t i = 0; i < named_count(term); i++)
            lacking += !has_figures(term->choices[i].named, row);
        if (lacking && lacking == named_count(term))
            return false;
    }
    return !filter || has_figures(filter, row);
}

static bool compares_beyond_deltas(const struct filter *filter)
{
    for (size_t i = 0; i < filter->count; i++)
        if (filter->terms[i].type == TERM_COMPARISON && filter->terms[i].measure != MEASURE_DELTA)
            return true;
    return false;
}

bool filter_needs_every_reading(const struct filter *filter)
{
    for (size_t at = 0; filter && at < filter->count; at++)
        for (size_t i = 0; i < named_count(&filter->terms[at]); i++)
            if (compares_beyond_deltas(filter->terms[at].choices[i].named))
                return true;
    return filter && compares_beyond_deltas(filter);
}

bool filter_covers_source(const struct filter *filter, const struct device_state *device,
                          const char *source)
{
    const struct filter_candidate candidate = {
        .device = device_state_name(device) ? device->device->name : NULL, .owner = device};
    for (size_t i = 0; filter && i < filter->count; i++) {
        const struct term *term = &filter->terms[i];
        if (term->type == TERM_FIELD && term->field <= (source ? FIELD_SOURCE : FIELD_NETNS) &&
            (term->field == FIELD_SOURCE ? has_word(term, source)
                                         : field_matches(term, &candidate)) == term->negated)
            return false;
    }
    return true;
}

bool filter_passes_text(const struct filter *filter, const char *text, const char *device)
{
    return passes(filter, (struct filter_candidate){.text = text, .device = device});
}

bool filter_passes_device(const struct filter *filter, const struct device_state *device)
{
    return passes(filter, (struct filter_candidate){.text = device->label,
                                                    .device = device_state_bare_name(device),
                                                    .owner = device});
}

bool filter_names_devices(const struct filter *filter)
{
    for (size_t at = 0; filter && at < filter->count; at++)
        for (size_t i = 0; i < named_count(&filter->terms[at]); i++)
            if (has_term(filter->terms[at].choices[i].named, TERM_FIELD, FIELD_DEVICE))
                return true;
    return has_term(filter, TERM_FIELD, FIELD_DEVICE);
}

const char *filter_unknown_source(const struct filter *filter, bool (*exists)(const char *glob))
{
    for (size_t at = 0; at < filter->count; at++) {
        const struct term *term = &filter->terms[at];
        for (size_t i = 0; term->field == FIELD_SOURCE && i < term->choice_count; i++)
            if (!exists(term->choices[i].glob))
                return term->choices[i].glob;
    }
    return NULL;
}
