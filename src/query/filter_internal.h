/* A filter as filter_parse.c builds it and filter.c applies it. */
#ifndef QUERY_FILTER_INTERNAL_H
#define QUERY_FILTER_INTERNAL_H

#include "query/filter.h"
#include "util/pattern.h"

enum term_type { TERM_SUBSTRING, TERM_GLOB, TERM_REGEX, TERM_FIELD, TERM_COMPARISON };

enum filter_field {
    FIELD_DEVICE,
    FIELD_NETNS,
    FIELD_SOURCE,
    FIELD_NAME,
    FIELD_DIR,
    FIELD_TROUBLE,
    FIELD_KIND,
    FIELD_UNIT,
    FIELD_NAMED,
    FIELD_QUEUE, /* this and those after it are numbers */
    FIELD_CPU,
    FIELD_PRIORITY,
};

enum order { BELOW = 1, EQUAL = 2, ABOVE = 4 };

/* One of a field's comma-separated values. */
struct choice {
    const char *glob;
    long low, high;
    const struct filter *named;
};

struct term {
    enum term_type type;
    bool negated;
    char *text;
    char *whole_value; /* of a `dev:` with commas; or NULL */
    struct pattern *regex;
    enum filter_field field;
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

static inline size_t named_count(const struct term *term)
{
    return term->field == FIELD_NAMED ? term->choice_count : 0;
}

#endif
