#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "query/filter_internal.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

enum { LONGEST_FILTER = 16384, MAX_REGEXES = 16 };

static const struct {
    const char *name;
    const char *choices[5]; /* if its values are few and known */
} fields[] = {
    [FIELD_DEVICE] = {"dev", {NULL}},
    [FIELD_NETNS] = {"netns", {NULL}},
    [FIELD_SOURCE] = {"source", {NULL}},
    [FIELD_NAME] = {"name", {NULL}},
    [FIELD_DIR] = {"dir", {"rx", "tx"}},
    [FIELD_TROUBLE] = {"trouble", {"drop", "error"}},
    [FIELD_KIND] = {"kind", {"counter", "gauge", "min", "max"}},
    [FIELD_UNIT] = {"unit", {NULL}},
    [FIELD_NAMED] = {NAMED_FILTER_FIELD, {NULL}},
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

static int check_choice(enum filter_field field, struct choice *choice, struct error *error)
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

static int parse_field(struct term *term, size_t name_length, bool is_quoted, struct error *error)
{
    size_t field = 0;
    while (field < COUNT_OF(fields) && !text_is_word(term->text, name_length, fields[field].name))
        field++;
    if (text_is_word(term->text, name_length, "device"))
        field = FIELD_DEVICE;
    if (field == COUNT_OF(fields))
        return FAIL(error,
                    "no field '%.*s:' (there are dev, source, name, dir, trouble, kind, unit, "
                    "queue, cpu, priority and is; put plain text in double quotes)",
                    (int)name_length, term->text);
    term->type = TERM_FIELD;
    term->field = (enum filter_field)field;
    char *rest = term->text + name_length + 1;
    /* A device's name or glob may hold commas itself. */
    if (field == FIELD_DEVICE && strchr(rest, ',')) {
        term->whole_value = xstrdup(rest);
        APPEND(term->choices, term->choice_count, term->choice_capacity)->glob = term->whole_value;
    }
    while (rest) {
        const char *glob = strsep(&rest, ",");
        if (!glob[0] && is_quoted && term->whole_value)
            continue;
        struct choice *choice = APPEND(term->choices, term->choice_count, term->choice_capacity);
        choice->glob = glob;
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
        return parse_field(term, letters, bare == letters + 1, error);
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
        if (text[0] == '\\' && text[1] == '"')
            *out++ = *++text;
        else if (*text == '"')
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
    struct error reason;
    term->regex = pattern_new(term->text, &reason);
    if (!term->regex)
        error_set(error, "the regular expression '/%.200s/' is wrong: %.200s", term->text,
                  reason.text);
    return term->regex ? end + 1 : NULL;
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

static int find_named(struct choice *choice, const struct named_filters *named, struct error *error)
{
    if (!named)
        return FAIL(error, "a named filter cannot be used here");
    struct buffer known = {0};
    for (size_t i = 0; i < named->count; i++) {
        buffer_printf(&known, "%s%s", i ? ", " : "there are ", named->list[i].name);
        if (strcasecmp(choice->glob, named->list[i].name) == 0)
            choice->named = named->list[i].filter;
    }
    if (!choice->named)
        error_set(error, "no filter is named '%s' (%s)", choice->glob,
                  known.length ? known.data : "[filters] in the settings file names them");
    buffer_free(&known);
    return choice->named ? 0 : -1;
}

static bool parse_terms(struct filter *filter, const char *text, struct error *error)
{
    for (size_t regexes = 0; text && *text;) {
        if (ends_word(*text)) {
            text++;
            continue;
        }
        struct term *term = APPEND(filter->terms, filter->count, filter->capacity);
        text = parse_term(term, text, error);
        if (term->regex && ++regexes > MAX_REGEXES) {
            error_set(error, "a filter has %d regular expressions at most", MAX_REGEXES);
            return false;
        }
    }
    return text != NULL;
}

struct filter *filter_parse_with(const char *text, const struct named_filters *named,
                                 struct error *error)
{
    if (strlen(text) > LONGEST_FILTER) {
        error_set(error, "a filter has %d bytes at most", LONGEST_FILTER);
        return NULL;
    }
    struct filter *filter = xcalloc(1, sizeof *filter);
    filter->text = xstrdup(text);
    bool is_sound = parse_terms(filter, text, error);
    for (size_t at = 0; is_sound && at < filter->count; at++)
        for (size_t i = 0; is_sound && i < named_count(&filter->terms[at]); i++)
            is_sound = find_named(&filter->terms[at].choices[i], named, error) == 0;
    if (is_sound)
        return filter;
    filter_free(filter);
    return NULL;
}

void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->count; i++) {
        pattern_free(filter->terms[i].regex);
        free(filter->terms[i].choices);
        free(filter->terms[i].text);
        free(filter->terms[i].whole_value);
    }
    free(filter->terms);
    free(filter->text);
    free(filter);
}

const char *filter_field_name(size_t field)
{
    return field < COUNT_OF(fields) ? fields[field].name : NULL;
}

const char *const *filter_field_values(size_t field)
{
    return fields[field].choices;
}
