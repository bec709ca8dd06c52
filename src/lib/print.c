/* Snapshots as text and JSON. */
#include <inttypes.h>

#include "lib/snapshot.h"

static const struct style {
    const char *opening, *between, *before_name, *after_name, *absent, *after_value, *closing;
    const char *escape; /* before the two hex digits of a byte */
    char quote;
} styles[] = {
    [NICSTAT_TEXT] = {"", "", "", " ", "-", "\n", "", "\\x", '\0'},
    [NICSTAT_JSON] = {"{", ",", "\"", "\":", "null", "", "}\n", "\\\\x", '"'},
};

/* Characters that a terminal acts on, or that reorder or break a line; then what is not Unicode. */
static const struct {
    uint32_t first, last;
} unprintable[] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200e, 0x200f},
                   {0x2028, 0x202e}, {0x2066, 0x2069}, {0xd800, 0xdfff}, {0x110000, UINT32_MAX}};

/* The length of the UTF-8 character here, or 0 unless there is a printable one. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t ones = 0;
    while (ones < 5 && (text[0] << ones & 0x80))
        ones++;
    if (ones == 1 || ones == 5)
        return 0;
    uint32_t character = text[0] & 0x7fU >> ones;
    for (size_t i = 1; i < ones; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        character = character << 6 | (text[i] & 0x3fU);
    }
    for (size_t i = 0; i < sizeof unprintable / sizeof unprintable[0]; i++)
        if (character >= unprintable[i].first && character <= unprintable[i].last)
            return 0;
    return character < least[ones] ? 0 : ones + !ones;
}

static bool print_name(const struct style *style, const char *name, FILE *out)
{
    bool ok = true;
    while (ok && *name) {
        /* A backslash is escaped too, so that two names never print alike. */
        size_t length = *name == '\\' ? 0 : printable_length((const unsigned char *)name);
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
