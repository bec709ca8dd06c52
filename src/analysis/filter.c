#include "analysis/filter.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

enum term_type { TERM_SUBSTRING, TERM_GLOB, TERM_REGEX, TERM_FIELD, TERM_COMPARISON };

enum field {
    FIELD_DEVICE,
    FIELD_SOURCE,
    FIELD_NAME,
    FIELD_DIR,
    FIELD_TROUBLE,
    FIELD_KIND,
    FIELD_UNIT,
    FIELD_QUEUE, /* this and those after it are numbers */
    FIELD_CPU,
    FIELD_PRIORITY,
};

enum order { BELOW = 1, EQUAL = 2, ABOVE = 4 };

static const struct {
    const char *name;
    const char *choices[5]; /* if its values are few and known */
} fields[] = {
    [FIELD_DEVICE] = {"dev", {NULL}},
    [FIELD_SOURCE] = {"source", {NULL}},
    [FIELD_NAME] = {"name", {NULL}},
    [FIELD_DIR] = {"dir", {"rx", "tx"}},
    [FIELD_TROUBLE] = {"trouble", {"drop", "error"}},
    [FIELD_KIND] = {"kind", {"counter", "gauge", "min", "max"}},
    [FIELD_UNIT] = {"unit", {NULL}},
    [FIELD_QUEUE] = {"queue", {NULL}},
    [FIELD_CPU] = {"cpu", {NULL}},
    [FIELD_PRIORITY] = {"priority", {NULL}},
};

/* Longer signs first. */
static const struct {
    const char *sign;
    unsigned orders;
} operators[] = {
    {">=", ABOVE | EQUAL}, {"<=", BELOW | EQUAL}, {"!=", BELOW | ABOVE}, {"==", EQUAL},
    {">", ABOVE},          {"<", BELOW},          {"=", EQUAL},
};

/* One of a field's comma-separated values. */
struct choice {
    const char *glob;
    long low, high;
};

struct term {
    enum term_type type;
    bool negated;
    char *text;
    regex_t *regex;
    enum field field;
    struct choice *choices;
    size_t choice_count, choice_capacity;
    enum row_measure measure;
    unsigned orders;
    long double number;
};

struct filter {
    char *text;
    struct term *terms;
    size_t count, capacity;
};

static bool parse_range(struct choice *choice)
{
    if (strcmp(choice->glob, "*") == 0) {
        choice->high = INT32_MAX;
        return true;
    }
    char *end;
    choice->low = choice->high = strtol(choice->glob, &end, 10);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        choice->high = strtol(end + 1, &end, 10);
    return isdigit((unsigned char)choice->glob[0]) && !*end && choice->low <= choice->high;
}

static int check_choice(enum field field, struct choice *choice, struct error *error)
{
    const char *name = fields[field].name;
    if (!choice->glob[0])
        return FAIL(error, "'%s:' needs a value", name);
    if (field >= FIELD_QUEUE && !parse_range(choice))
        return FAIL(error, "'%s:' takes a number or a range such as 0-3, not '%s'", name,
                    choice->glob);
    struct buffer known = {0};
    bool matches = !fields[field].choices[0];
    for (const char *const *value = fields[field].choices; *value; value++) {
        matches |= text_glob(choice->glob, *value);
        buffer_printf(&known, "%s%s", known.length ? " or " : "", *value);
    }
    if (!matches)
        error_set(error, "'%s:' takes %s, not '%s'", name, buffer_text(&known), choice->glob);
    buffer_free(&known);
    return matches ? 0 : -1;
}

static int parse_field(struct term *term, size_t name_length, struct error *error)
{
    size_t field = 0;
    while (field < COUNT_OF(fields) && !text_is_word(term->text, name_length, fields[field].name))
        field++;
    if (text_is_word(term->text, name_length, "device"))
        field = FIELD_DEVICE;
    if (field == COUNT_OF(fields))
        return FAIL(error,
                    "no field '%.*s:' (there are dev, source, name, dir, trouble, kind, unit, "
                    "queue, cpu and priority; put plain text in double quotes)",
                    (int)name_length, term->text);
    term->type = TERM_FIELD;
    term->field = (enum field)field;
    for (char *rest = term->text + name_length + 1; rest;) {
        struct choice *choice = APPEND(term->choices, term->choice_count, term->choice_capacity);
        choice->glob = strsep(&rest, ",");
        if (check_choice(term->field, choice, error))
            return -1;
    }
    return 0;
}

static int parse_comparison(struct term *term, size_t name_length, size_t sign, struct error *error)
{
    size_t measure = 0;
    while (measure < MEASURE_COUNT &&
           !text_is_word(term->text, name_length, row_measure_names[measure]))
        measure++;
    if (measure == MEASURE_COUNT)
        return FAIL(error, "'%s' must compare value, delta, rate or peak, as in rate>1k",
                    term->text);
    if (!parse_si(term->text + name_length + strlen(operators[sign].sign), &term->number))
        return FAIL(error, "'%s' must end in a number, such as 0, 1.5k or 10M", term->text);
    term->type = TERM_COMPARISON;
    term->measure = (enum row_measure)measure;
    term->orders = operators[sign].orders;
    return 0;
}

/* `bare` characters came before the first quote, and only those can be syntax. */
static int classify_word(struct term *term, size_t bare, struct error *error)
{
    size_t letters = 0;
    while (isalpha((unsigned char)term->text[letters]))
        letters++;
    const char *after = term->text + letters;
    if (letters > 0 && letters < bare && *after == ':')
        return parse_field(term, letters, error);
    for (size_t i = 0; letters < bare && i < COUNT_OF(operators); i++)
        if (strncmp(after, operators[i].sign, strlen(operators[i].sign)) == 0)
            return parse_comparison(term, letters, i, error);
    term->type = strpbrk(term->text, "*?") ? TERM_GLOB : TERM_SUBSTRING;
    return 0;
}

static bool ends_word(char character)
{
    return !character || isspace((unsigned char)character);
}

/* The parsers of terms return what follows the term, or NULL. */
static const char *parse_word(struct term *term, const char *text, struct error *error)
{
    size_t bare = strcspn(text, "\"");
    term->text = xcalloc(1, strlen(text) + 1);
    bool quoted = false;
    for (char *out = term->text; *text && (quoted || !ends_word(*text)); text++) {
        if (*text == '"')
            quoted = !quoted;
        else
            *out++ = *text;
    }
    if (quoted)
        error_set(error, "a double quote is not closed");
    return quoted || classify_word(term, bare, error) ? NULL : text;
}

static const char *parse_regex(struct term *term, const char *text, struct error *error)
{
    const char *end = text + 1;
    while (*end && !(*end == '/' && ends_word(end[1])))
        end++;
    if (!*end) {
        error_set(error, "the regular expression '%s' has no closing /", text);
        return NULL;
    }
    term->type = TERM_REGEX;
    term->text = must_have(strndup(text + 1, (size_t)(end - text - 1)));
    regex_t *regex = xcalloc(1, sizeof *regex);
    int fault = regcomp(regex, term->text, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    if (fault == 0) {
        term->regex = regex;
        return end + 1;
    }
    char reason[128];
    regerror(fault, regex, reason, sizeof reason);
    free(regex);
    error_set(error, "the regular expression '/%s/' is wrong: %s", term->text, reason);
    return NULL;
}

static const char *parse_term(struct term *term, const char *text, struct error *error)
{
    for (; *text == '!'; text++)
        term->negated = !term->negated;
    if (ends_word(*text)) {
        error_set(error, "'!' needs a word straight after it");
        return NULL;
    }
    return *text == '/' ? parse_regex(term, text, error) : parse_word(term, text, error);
}

struct filter *filter_parse(const char *text, struct error *error)
{
    struct filter *filter = xcalloc(1, sizeof *filter);
    filter->text = xstrdup(text);
    while (text && *text) {
        if (ends_word(*text))
            text++;
        else
            text = parse_term(APPEND(filter->terms, filter->count, filter->capacity), text, error);
    }
    if (text)
        return filter;
    filter_free(filter);
    return NULL;
}

void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->count; i++) {
        if (filter->terms[i].regex)
            regfree(filter->terms[i].regex);
        free(filter->terms[i].regex);
        free(filter->terms[i].choices);
        free(filter->terms[i].text);
    }
    free(filter->terms);
    free(filter->text);
    free(filter);
}

const char *filter_text(const struct filter *filter)
{
    return filter ? filter->text : "";
}

struct candidate {
    const char *text, *device;
    const struct row *row; /* or NULL */
    bool ignores_figures;
};

static bool has_word(const struct term *term, const char *word)
{
    for (size_t i = 0; word && i < term->choice_count; i++)
        if (text_glob(term->choices[i].glob, word))
            return true;
    return false;
}

static bool has_number(const struct term *term, int32_t number)
{
    for (size_t i = 0; i < term->choice_count; i++)
        if (number >= term->choices[i].low && number <= term->choices[i].high)
            return true;
    return false;
}

static bool field_matches(const struct term *term, const struct candidate *candidate)
{
    if (term->field == FIELD_DEVICE)
        return has_word(term, candidate->device);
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
static bool has_substring(const struct term *term, const struct candidate *candidate)
{
    if (!candidate->row || !strchr(term->text, '='))
        return strcasestr(candidate->text, term->text) != NULL;
    struct buffer label = {0};
    row_append_label(&label, candidate->row);
    bool found = strcasestr(buffer_text(&label), term->text) != NULL;
    buffer_free(&label);
    return found;
}

static bool term_matches(const struct term *term, const struct candidate *candidate)
{
    switch (term->type) {
    case TERM_SUBSTRING:
        return has_substring(term, candidate);
    case TERM_GLOB:
        return text_glob(term->text, candidate->text);
    case TERM_REGEX:
        return regexec(term->regex, candidate->text, 0, NULL, 0) == 0;
    case TERM_FIELD:
        return field_matches(term, candidate);
    default:
        return candidate->ignores_figures ? !term->negated : comparison_holds(term, candidate->row);
    }
}

static bool passes(const struct filter *filter, struct candidate candidate)
{
    for (size_t i = 0; filter && i < filter->count; i++)
        if (term_matches(&filter->terms[i], &candidate) == filter->terms[i].negated)
            return false;
    return true;
}

static bool passes_row(const struct filter *filter, const struct row *row, bool ignores_figures)
{
    const char *device = subject_name(row->subject) ? row->subject->device.name : NULL;
    return passes(filter, (struct candidate){row->decl->name, device, row, ignores_figures});
}

bool filter_passes(const struct filter *filter, const struct row *row)
{
    return passes_row(filter, row, false);
}

bool filter_could_pass(const struct filter *filter, const struct row *row)
{
    return passes_row(filter, row, true);
}

bool filter_passes_text(const struct filter *filter, const char *text, const char *device)
{
    return passes(filter, (struct candidate){.text = text, .device = device});
}

bool filter_names_devices(const struct filter *filter)
{
    for (size_t i = 0; filter && i < filter->count; i++)
        if (filter->terms[i].type == TERM_FIELD && filter->terms[i].field == FIELD_DEVICE)
            return true;
    return false;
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
