/* Snapshots as text and JSON. */
#include <inttypes.h>

#include "base/utf8.h"
#include "lib/snapshot.h"

static const struct style {
    const char *opening, *between, *before_name, *after_name, *absent, *after_value, *closing;
    const char *escape; /* before the two hex digits of a byte */
    char quote;
} styles[] = {
    [NICSTAT_TEXT] = {"", "", "", " ", "-", "\n", "", "\\x", '\0'},
    [NICSTAT_JSON] = {"{", ",", "\"", "\":", "null", "", "}\n", "\\\\x", '"'},
};

/* The length of the UTF-8 character here, or 0 unless there is a printable one. */
static size_t printable_length(const char *text)
{
    uint32_t character;
    size_t length = utf8_decode(text, &character);
    return unicode_is_control(character) ? 0 : length;
}

static bool print_name(const struct style *style, const char *name, FILE *out)
{
    bool ok = true;
    while (ok && *name) {
        /* A backslash is escaped too, so that two names never print alike. */
        size_t length = *name == '\\' ? 0 : printable_length(name);
        if (length)
            ok = fprintf(out, "%s%.*s", *name == style->quote ? "\\" : "", (int)length, name) >= 0;
        else
            ok = fprintf(out, "%s%02x", style->escape, (unsigned char)*name) >= 0;
        name += length + !length;
    }
    return ok;
}

static bool print_value(const struct style *style, const struct nicstat_snapshot *snapshot,
                        size_t id, FILE *out)
{
    int64_t value;
    if (!snapshot_value(snapshot, id, &value))
        return fputs(style->absent, out) >= 0;
    if (stat_accumulates(snapshot->set->layout->stats[id].kind))
        return fprintf(out, "%" PRIu64, (uint64_t)value) >= 0;
    return fprintf(out, "%" PRId64, value) >= 0;
}

int nicstat_print(const struct nicstat_snapshot *snapshot, enum nicstat_format format, FILE *out)
{
    if (!snapshot || !out || (format != NICSTAT_TEXT && format != NICSTAT_JSON))
        return -EINVAL;
    const struct style *style = &styles[format];
    const struct stat_layout *layout = snapshot->set->layout;
    errno = 0;
    flockfile(out);
    bool ok = fputs(style->opening, out) >= 0;
    for (size_t id = 0; ok && id < layout->count; id++)
        ok = fprintf(out, "%s%s", id ? style->between : "", style->before_name) >= 0 &&
             print_name(style, layout->stats[id].name, out) && fputs(style->after_name, out) >= 0 &&
             print_value(style, snapshot, id, out) && fputs(style->after_value, out) >= 0;
    ok = ok && fputs(style->closing, out) >= 0 && fflush(out) == 0;
    int error = errno ? -errno : -EIO;
    funlockfile(out);
    return ok ? 0 : error;
}
