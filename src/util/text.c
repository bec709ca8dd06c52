#include "util/text.h"

#include <ctype.h>
#include <string.h>

#include "base/utf8.h"

bool text_is_control(uint32_t character)
{
    bool has_no_width = character >= 0x200b && character <= 0x200d;
    return has_no_width || unicode_is_control(character);
}

void text_append_escaped(struct buffer *out, const char *text, enum text_charset charset)
{
    const char *plain = text;
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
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
