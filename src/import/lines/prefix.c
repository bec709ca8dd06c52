#include "import/lines/prefix.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "import/lines/labels.h"
#include "import/lines/words.h"
#include "util/scan.h"
#include "util/text.h"

enum { MOST_DATE_WORDS = 6, WORD_SIZE = 64 };

/* Copies the next word, and returns its end. */
static char *next_word(char *text, char word[WORD_SIZE])
{
    text += strspn(text, BLANKS);
    size_t length = strcspn(text, BLANKS);
    snprintf(word, WORD_SIZE, "%.*s", (int)length, text);
    return text + length;
}

/* A time ends in its clock, but for a zone and a year. */
static char *end_of_time(char *text)
{
    char word[WORD_SIZE];
    char *end = next_word(text, word);
    if (strspn(word + (word[0] == '['), DIGITS) >= 10)
        return end;
    for (int words = 1; !text_glob("*?:??:??*", word); words++) {
        if (words == MOST_DATE_WORDS || !word[0] || strpbrk(word, ":$#"))
            return NULL;
        end = next_word(end, word);
    }
    for (char *next; next = next_word(end, word), word[0]; end = next)
        if (!text_matches("AM|PM|UTC*|GMT*|CET|CEST|EST|EDT|PST|PDT|+0*|-0*|+1*|20%]|20%:", word) &&
            !(text_glob("20??", word) && end[0] == ' ' && end[1] != ' '))
            break;
    return end;
}

static char *remove_time(char *text, struct line_prefix *prefix, const struct line_prefix *previous)
{
    char *end = prefix->has_date || !strpbrk(text, DIGITS) ? NULL : end_of_time(text);
    if (!end)
        return NULL;
    /* Otherwise it is a date on a line of its own, perhaps with a label. */
    if (!previous->has_date && !strchr(end, ':') && !text_glob("* * * *", end))
        return NULL;
    char stamp[2 * WORD_SIZE];
    text += strspn(text, BLANKS "[");
    snprintf(stamp, sizeof stamp, "%.*s", (int)(end - text), text);
    for (size_t length = strlen(stamp); length && strchr("]:,", stamp[length - 1]);)
        stamp[--length] = '\0';
    if (date_line_read(stamp, &prefix->date) != DATE_READ)
        return NULL;
    prefix->has_date = true;
    /* A system log goes on with the host and the program. */
    char word[WORD_SIZE];
    char *after_tag = next_word(next_word(end, word), word);
    bool is_tag = text_matches("*[%]:", word) && word[0] != '[';
    end = is_tag ? after_tag : end;
    return end + (*end == ' ');
}

static char *remove_line_number(char *text)
{
    text += strspn(text, " ");
    size_t digits = strspn(text, DIGITS);
    char *rest = text + digits + 1;
    if (digits == 0 || digits > 7 || !text[digits])
        return NULL;
    if (text[digits] == '\t')
        return rest;
    bool is_of_grep =
        strchr(":-", text[digits]) && (isalpha((unsigned char)*rest) || *rest == '#' ||
                                       strspn(rest, BLANKS) > 1 || text_glob("*: <*>*", rest));
    return is_of_grep ? rest : NULL;
}

static char *remove_origin(char *text, struct line_prefix *prefix,
                           const struct line_prefix *previous)
{
    char origin[PREFIX_ORIGIN_SIZE];
    size_t length = strlen(previous->origin);
    bool is_same = length && strncmp(text, previous->origin, length) == 0 &&
                   (text[length] == ':' || (text[length] == '-' && previous->is_file));
    if (!is_same)
        length = strcspn(text, BLANKS ":@$#");
    if (prefix->origin[0] || !length || length >= sizeof origin ||
        (!is_same && text[length] != ':'))
        return NULL;
    snprintf(origin, sizeof origin, "%.*s", (int)length, text);
    char *rest = text + length + 1;
    const char *payload = rest + strspn(rest, BLANKS);
    bool is_file = text_matches("*/*|*_-*|*.txt|*.log|*.out", origin);
    /* Drivers name their queues in the same way. */
    bool is_label = !text_matches("[*|*xq%|*queue*|*Queue*", origin) &&
                    ((payload - rest >= 4 && text_glob("*: *", payload)) ||
                     text_glob("NIC statistics:", payload));
    if (!is_same && (!payload[strspn(payload, DIGITS)] || !(is_file || is_label)))
        return NULL;
    text_copy(prefix->origin, sizeof prefix->origin, origin);
    prefix->is_file = is_file;
    return rest;
}

/* As a loop over the interfaces prints it: "eth0 rx_dropped: 5". */
static char *remove_interface(char *text, struct line_prefix *prefix)
{
    char word[WORD_SIZE];
    char *rest = next_word(text, word);
    const struct label label = label_of_prose(word);
    size_t length = strlen(label.interface);
    if (prefix->origin[0] || !length || strncmp(word, label.interface, length) != 0 ||
        !text_matches("|:", word + length) || !text_matches("*_*: %", rest))
        return NULL;
    text_copy(prefix->origin, sizeof prefix->origin, label.interface);
    return rest;
}

char *prefix_remove(char *text, struct line_prefix *prefix, const struct line_prefix *previous)
{
    char *rest = remove_time(text, prefix, previous);
    rest = rest ? rest : remove_line_number(text);
    rest = rest ? rest : remove_origin(text, prefix, previous);
    return rest ? rest : remove_interface(text, prefix);
}
