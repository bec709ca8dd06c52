#include "settings/edit.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/replace_own_file.h"
#include "util/text.h"

static void insert_line(struct settings *settings, size_t at, const char *text)
{
    (void)APPEND(settings->lines, settings->line_count, settings->line_capacity);
    char **lines = settings->lines;
    memmove(lines + at + 1, lines + at, (settings->line_count - 1 - at) * sizeof *lines);
    lines[at] = xstrdup(text);
}

/* Adds the section if there is none. */
static size_t end_of_section(struct settings *settings, enum section section)
{
    for (size_t i = settings->count; i-- > 0;)
        if (settings->entries[i].section == section)
            return settings->entries[i].line + 1;
    struct short_text heading = format_short("[%s]", settings_section_name(section));
    for (size_t i = 0; i < settings->line_count; i++)
        if (text_is_word(settings->lines[i], settings_length_before_comment(settings->lines[i]),
                         heading.text))
            return i + 1;
    if (settings->line_count && settings->lines[settings->line_count - 1][0])
        insert_line(settings, settings->line_count, "");
    insert_line(settings, settings->line_count, heading.text);
    return settings->line_count;
}

int settings_set(struct settings *settings, enum section section, const char *name,
                 const char *value, struct error *error)
{
    const struct setting *entry = settings_find(settings, section, name);
    if (entry && strcmp(entry->value, value) == 0)
        return 0;
    const char *old = entry ? settings->lines[entry->line] : "";
    const char *quote = value[0] == '"' || value[0] == '\'' ? "'" : "";
    struct buffer line = {0};
    buffer_printf(&line, "%.*s%s =%s%s%s%s%s", (int)strspn(old, " \t"), old, name,
                  value[0] ? " " : "", quote, value, quote,
                  old + settings_length_before_comment(old));
    if (entry) {
        free(settings->lines[entry->line]);
        settings->lines[entry->line] = xstrdup(line.data);
    } else {
        insert_line(settings, end_of_section(settings, section), line.data);
    }
    buffer_free(&line);

    struct error unused;
    entry = settings_parse(settings, &unused) ? NULL : settings_find(settings, section, name);
    if (!entry || strcmp(entry->value, value) != 0)
        return FAIL(error, "the %s is too long for a line, or has a # or ; after a blank", name);
    return 0;
}

int settings_write(const struct settings *settings, struct error *error)
{
    struct buffer text = {0};
    for (size_t i = 0; i < settings->line_count; i++)
        buffer_printf(&text, "%s\n", settings->lines[i]);
    int result = replace_own_file(settings->path, &text, error);
    buffer_free(&text);
    return result;
}
