#include "output/formats.h"

#include <string.h>

#include "recording/records.h"
#include "util/alloc.h"

static const struct report_format *const formats[] = {
    &text_format, &json_format,     &csv_format, &prometheus_format,
    &raw_format,  &markdown_format, &html_format};

const struct report_format *report_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const struct report_format *report_format_named(const char *name, struct error *error)
{
    struct buffer choices = {0};
    const struct report_format *found = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        buffer_printf(&choices, "%s%s", i ? ", " : "", formats[i]->name);
        if (strcmp(name, formats[i]->name) == 0)
            found = formats[i];
    }
    if (!found)
        error_set(error, "no format '%s' (there are %s)", name, buffer_text(&choices));
    buffer_free(&choices);
    return found;
}

const struct report_format *report_format_of_file(const char *path, struct error *error)
{
    const char *dot = strrchr(path, '.');
    if (strcmp(path, "-") == 0 || (dot && strcasecmp(dot, RECORDING_EXTENSION) == 0))
        return &recording_format;
    struct buffer choices = {0};
    const struct report_format *found = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        for (const char *const *extension = formats[i]->extensions; *extension; extension++) {
            buffer_printf(&choices, "%s%s", choices.length ? ", " : "", *extension);
            if (dot && strcasecmp(dot, *extension) == 0)
                found = formats[i];
        }
    }
    if (!found)
        error_set(error, "'%s' must end in one of %s, " RECORDING_EXTENSION, path,
                  buffer_text(&choices));
    buffer_free(&choices);
    return found;
}
