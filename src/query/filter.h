/* The filter language: words that must all match, ignoring case. */
#ifndef QUERY_FILTER_H
#define QUERY_FILTER_H

#include "query/row.h"

struct filter;

/* A word such as is:drops stands for the filter of that name. */
#define NAMED_FILTER_FIELD "is"

struct named_filter {
    const char *name;
    struct filter *filter;
};

struct named_filters {
    struct named_filter *list;
    size_t count, capacity;
};

/*
 * NULL, with the fault named, if the text is no filter. `named` may be NULL; those filters must
 * outlast this one, and use no names themselves.
 */
struct filter *filter_parse_with(const char *text, const struct named_filters *named,
                                 struct error *error);
void filter_free(struct filter *filter);
/* The first value of a `source:` field that fits no source, or NULL. */
const char *filter_unknown_source(const struct filter *filter, bool (*exists)(const char *glob));

/* The fields from 0 on, and then NULL; the values of one, if they are few, end with NULL too. */
const char *filter_field_name(size_t field);
const char *const *filter_field_values(size_t field);

/* In all of these a NULL filter is the empty one, which passes everything. */
const char *filter_text(const struct filter *filter);
bool filter_passes(const struct filter *filter, const struct row *row);
/* Whether it would pass with other figures. */
bool filter_could_pass(const struct filter *filter, const struct row *row);
/* False if the row lacks a figure that the filter compares, as an undated dump lacks rates. */
bool filter_has_its_figures(const struct filter *filter, const struct row *row);
/* It compares a value, rate or peak, which no later reading makes up for as it does for a delta. */
bool filter_needs_every_reading(const struct filter *filter);
/* False if its `dev:` and `source:` leave out all that this source, or any if NULL, lists. */
bool filter_covers_source(const struct filter *filter, const struct device_state *device,
                          const char *source);
/* For what is no stat: words look at `text`, `dev:` at `device`, and no other term matches. */
bool filter_passes_text(const struct filter *filter, const char *text, const char *device);
/* The same with its label as the text. */
bool filter_passes_device(const struct filter *filter, const struct device_state *device);
bool filter_names_devices(const struct filter *filter);

#endif
