/* The one table of options, which the command line, the settings file, help and completion read. */
#ifndef OPTIONS_TABLE_H
#define OPTIONS_TABLE_H

#include "options/options.h"

/* What a shell offers for the value. */
enum value_kind {
    VALUE_NONE, /* a switch */
    VALUE_TEXT, /* nothing to offer */
    VALUE_TIME,
    VALUE_FILE,
    VALUE_FILTER,
    VALUE_FORMAT,
    VALUE_SORT_KEY,
    VALUE_GROUPING,
    VALUE_SOURCES,
    VALUE_NETNS,
    VALUE_MARK,
};

/* How to watch may be a default in the settings file; what to do, and where to write, may not. */
enum option_place {
    FLAG_ONLY,
    FLAG_OR_FILE,       /* it is about reading devices, so a replay takes no default for it */
    FLAG_OR_VIEW,       /* it is about what is shown, and the screen can keep its own value */
    FLAG_OR_NAMED_FILE, /* it sets the exit status, so only a file that --config names may have it
                         */
};

struct option_spec {
    char letter; /* or 0 */
    const char *name;
    const char *argument; /* as help calls it */
    int (*take)(struct options *options, const char *text, struct error *error);
    size_t switch_offset;
    enum value_kind kind;
    enum option_place place;
    const char *help;
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

/* These give NULL if there is none. */
const struct option_spec *option_with_letter(int letter);
const struct option_spec *option_named(const char *name);
/* Sets the built-in defaults; options_free() must follow. */
void options_init(struct options *options);
/* The text, which a switch does not have, must last as long as the options. */
int option_take(struct options *options, const struct option_spec *spec, const char *text,
                struct error *error);

/* Whether the command line has --NAME or --no-NAME. */
bool options_has_flag(const struct options *options, const char *name);
/* Whether a setting of that name under [screen] is an option, rather than part of the view. */
bool options_takes_from_screen(const char *name);
/* Reads what --burst takes. Returns 0 or -1. */
int options_parse_burst(const char *text, double *threshold, struct error *error);
/* As filter_parse_with(), but it also refuses sources that do not exist. */
struct filter *options_parse_filter(const char *text, const struct named_filters *named,
                                    struct error *error);

#endif
