#include "util/text.h"

#include <ctype.h>
#include <string.h>

size_t text_decode(const char *text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

bool text_is_control(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
        {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof ranges[0] && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1])
            return true;
    return false;
}

void text_append_escaped(struct buffer *out, const char *text, enum text_charset charset)
{
    const char *plain = text;
    while (*text) {
        uint32_t character;
        size_t length = text_decode(text, &character);
        if (length && !text_is_control(character) && (length == 1 || charset == TEXT_UTF8)) {
            text += length;
            continue;
        }
        buffer_append(out, plain, (size_t)(text - plain));
        buffer_printf(out, "\\x%02x", (unsigned char)*text);
        plain = ++text;
    }
    buffer_append(out, plain, (size_t)(text - plain));
}

void text_copy(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    memcpy(to, from, length);
    to[length] = '\0';
}

void text_copy_ends(char *to, size_t size, const char *from)
{
    size_t length = strlen(from);
    text_copy(to, size, from);
    if (length < size)
        return;
    size_t head = size / 3;
    to[head] = '~';
    text_copy(to + head + 1, size - head - 1, from + length - (size - head - 2));
}

bool text_is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

bool text_glob(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' ||
                   tolower((unsigned char)*pattern) == tolower((unsigned char)*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

/* Matches the one alternative that `pattern` begins with. */
static bool matches_first(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    for (;;) {
        bool at_end = !*pattern || *pattern == '|';
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '%') {
            pattern++;
            while (*text >= '0' && *text <= '9')
                text++;
        } else if (!*text) {
            return at_end;
        } else if (!at_end && *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
}

bool text_matches(const char *pattern, const char *text)
{
    while (!matches_first(pattern, text)) {
        pattern = strchr(pattern, '|');
        if (!pattern)
            return false;
        pattern++;
    }
    return true;
}
