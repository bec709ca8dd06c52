/* The settings file as lines and entries. What an entry means is left to whoever uses it. */
#ifndef SETTINGS_FILE_H
#define SETTINGS_FILE_H

#include <stdbool.h>

#include "util/buffer.h"
#include "util/error.h"

enum section {
    SECTION_DEFAULTS,
    SECTION_SCREEN,
    SECTION_COLUMNS,
    SECTION_COLOURS,
    SECTION_FILTERS,
    SECTION_COUNT,
};

struct setting {
    enum section section;
    char *name;  /* in lower case */
    char *value; /* without enclosing quotes */
    size_t line; /* an index into the lines */
};

/* All zeros is no file. */
struct settings {
    char *path; /* where it is, or would be */
    char **lines;
    size_t line_count, line_capacity;
    struct setting *entries;
    size_t count, capacity;
};

/* To be freed; NULL if the environment names no home. */
char *settings_usual_path(void);

/* These return 0 or -1. Either way, settings_free() must follow. */
int settings_read(struct settings *settings, const char *path, bool may_be_missing,
                  struct error *error);
/* For editing: it may be missing, but may not be a pipe, which could block. */
int settings_read_regular(struct settings *settings, const char *path, struct error *error);
/* Makes the entries anew from the lines. */
int settings_parse(struct settings *settings, struct error *error);
void settings_free(struct settings *settings);

const char *settings_section_name(enum section section);
const struct setting *settings_find(const struct settings *settings, enum section section,
                                    const char *name);
/* The length of a line without its comment and the blanks before that. */
size_t settings_length_before_comment(const char *line);
/* Sets the error as "FILE:LINE: NAME: reason", and yields -1. */
int settings_fail(const struct settings *settings, const struct setting *entry, const char *reason,
                  struct error *error);
/* Reads yes or no, and their like. Returns 0 or -1. */
int settings_parse_switch(const char *text, bool *is_on, struct error *error);

#endif
