#include "settings/file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/paths.h"
#include "util/text.h"
#include "util/text_file.h"

enum { MOST_LINES = 2000 };

#define BLANKS " \t"

static const char *const section_names[SECTION_COUNT] = {
    [SECTION_DEFAULTS] = "defaults", [SECTION_SCREEN] = "screen",   [SECTION_COLUMNS] = "columns",
    [SECTION_COLOURS] = "colours",   [SECTION_FILTERS] = "filters",
};

struct settings_parser {
    struct settings *settings;
    size_t lines_given;
    struct error *error;
    bool failed;
};

const char *settings_section_name(enum section section)
{
    return section_names[section];
}

char *settings_usual_path(void)
{
    struct buffer path = {0};
    if (append_xdg_directory(&path, "XDG_CONFIG_HOME", getenv("HOME"), ".config"))
        buffer_puts(&path, "config");
    return path.data;
}

size_t settings_length_before_comment(const char *line)
{
    size_t length = 0;
    bool quoted = false;
    for (size_t at = 0; line[at]; at++) {
        if (!quoted && strchr("#;", line[at]) && (at == 0 || strchr(BLANKS, line[at - 1])))
            break;
        quoted ^= line[at] == '"';
        if (!strchr(BLANKS, line[at]))
            length = at + 1;
    }
    return length;
}

static int fail_at(const struct settings *settings, size_t line, const char *reason,
                   struct error *error)
{
    return text_fail(error, (struct text_place){.file = settings->path, .line = line + 1}, "%s",
                     reason);
}

int settings_fail(const struct settings *settings, const struct setting *entry, const char *reason,
                  struct error *error)
{
    struct error named;
    error_set(&named, "%.64s: %.900s", entry->name, reason);
    return fail_at(settings, entry->line, named.text, error);
}

static void refuse_line(struct settings_parser *parser, const char *reason)
{
    parser->failed = true;
    fail_at(parser->settings, parser->lines_given - 1, reason, parser->error);
}

/* inih would take an indented line to continue a value, and would cut a long one in two. */
static char *give_line(char *to, int size, void *context)
{
    struct settings_parser *parser = context;
    if (parser->failed || parser->lines_given == parser->settings->line_count)
        return NULL;
    const char *line = parser->settings->lines[parser->lines_given++];
    line += strspn(line, BLANKS);
    size_t length = settings_length_before_comment(line);
    size_t longest = (size_t)size - sizeof "\r\n";
    if (length > longest)
        refuse_line(parser, format_short("a setting can be %zu bytes long at most", longest).text);
    else if (line[0] == '[' && strcspn(line, "]") + 1 < length)
        refuse_line(parser, "a section's name needs a line to itself");
    else
        text_copy(to, length + 1, line);
    return parser->failed ? NULL : to;
}

static enum section section_named(const char *name)
{
    name += strspn(name, BLANKS);
    size_t length = settings_length_before_comment(name);
    if (length == 0)
        return SECTION_DEFAULTS;
    if (text_is_word(name, length, "colors"))
        return SECTION_COLOURS;
    enum section section = 0;
    while (section < SECTION_COUNT && !text_is_word(name, length, section_names[section]))
        section++;
    return section;
}

static bool is_enclosed(const char *text, char quote)
{
    size_t length = strlen(text);
    return length >= 2 && text[0] == quote && text[length - 1] == quote &&
           (quote == '\'' || strchr(text + 1, quote) == text + length - 1);
}

static bool holds_filter(const struct setting *entry)
{
    return entry->section == SECTION_FILTERS || text_matches("filter|*-filter", entry->name);
}

/* Double quotes mean something in a filter, where they may also be a habit from the shell. */
static int take_value(struct setting *entry, const char *text, struct error *error)
{
    bool is_double = is_enclosed(text, '"');
    bool unquotes = is_enclosed(text, '\'') || (is_double && !holds_filter(entry));
    entry->value = must_have(strndup(text + unquotes, strlen(text) - (unquotes ? 2 : 0)));
    if (text_matches("“*|‘*|„*", text))
        return FAIL(error, "these are a word processor's quotes; leave them out");
    if (is_double && !unquotes && strpbrk(text, BLANKS ":<>=!/"))
        return FAIL(error,
                    "in a filter, double quotes mean plain text; leave them out, or if you mean "
                    "that, write '%s'",
                    text);
    return 0;
}

static int add_entry(struct settings_parser *parser, const char *section, const char *name,
                     const char *value, struct error *error)
{
    struct settings *settings = parser->settings;
    if (section_named(section) == SECTION_COUNT)
        return FAIL(error,
                    "no section [%s] (there are defaults, screen, columns, colours and filters)",
                    section);
    const struct setting *earlier = settings_find(settings, section_named(section), name);
    if (earlier)
        return FAIL(error, "%s was set already, in line %zu", name, earlier->line + 1);
    struct setting *entry = APPEND(settings->entries, settings->count, settings->capacity);
    *entry = (struct setting){section_named(section), xstrdup(name), NULL, parser->lines_given - 1};
    for (char *letter = entry->name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return take_value(entry, value, error);
}

static int take_entry(void *context, const char *section, const char *name, const char *value)
{
    struct error reason;
    /* Some builds of inih also announce sections, and names without a value. */
    if (name && value && add_entry(context, section, name, value, &reason))
        refuse_line(context, reason.text);
    return !name || value;
}

static void forget_entries(struct settings *settings)
{
    for (; settings->count > 0; settings->count--) {
        free(settings->entries[settings->count - 1].name);
        free(settings->entries[settings->count - 1].value);
    }
}

int settings_parse(struct settings *settings, struct error *error)
{
    forget_entries(settings);
    struct settings_parser parser = {.settings = settings, .error = error};
    int wrong_line = must_succeed(ini_parse_stream(give_line, &parser, take_entry, &parser));
    if (wrong_line)
        return fail_at(settings, (size_t)wrong_line - 1,
                       "this is neither NAME = VALUE, a [section] nor a comment after #", error);
    return parser.failed ? -1 : 0;
}

static int keep_line(void *context, char *line, struct text_place place, struct error *error)
{
    struct settings *settings = context;
    if (settings->line_count == MOST_LINES)
        return text_fail(error, place, "a settings file has %d lines at most", MOST_LINES);
    *APPEND(settings->lines, settings->line_count, settings->line_capacity) = xstrdup(line);
    return 0;
}

int settings_read(struct settings *settings, const char *path, bool may_be_missing,
                  struct error *error)
{
    *settings = (struct settings){.path = xstrdup(path)};
    /* After su or setpriv, HOME may be a directory that we cannot look into. */
    if (may_be_missing && stat(path, &(struct stat){0}) &&
        (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
        return 0;
    return text_file_read(path, keep_line, settings, error) ? -1 : settings_parse(settings, error);
}

int settings_read_regular(struct settings *settings, const char *path, struct error *error)
{
    *settings = (struct settings){0};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, "%s is no regular file", path);
    return settings_read(settings, path, true, error);
}

void settings_free(struct settings *settings)
{
    forget_entries(settings);
    for (size_t i = 0; i < settings->line_count; i++)
        free(settings->lines[i]);
    free(settings->lines);
    free(settings->entries);
    free(settings->path);
}

const struct setting *settings_find(const struct settings *settings, enum section section,
                                    const char *name)
{
    for (size_t i = 0; i < settings->count; i++)
        if (settings->entries[i].section == section &&
            strcasecmp(settings->entries[i].name, name) == 0)
            return &settings->entries[i];
    return NULL;
}

int settings_parse_switch(const char *text, bool *is_on, struct error *error)
{
    static const char *const words[] = {"no", "yes", "off", "on", "false", "true", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *is_on = i % 2;
            return 0;
        }
    }
    return FAIL(error, "'%s' is neither yes nor no", text);
}
