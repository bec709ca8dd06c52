#include "import/lines/markup.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "import/lines/words.h"
#include "util/alloc.h"
#include "util/scan.h"
#include "util/text.h"

/* No replacement is longer than what it replaces. */
static const struct {
    const char *from, *to;
} replacements[] = {
    {"<b>", ""},     {"</b>", ""},     {"<strong>", ""}, {"</strong>", ""}, {"<pre>", ""},
    {"</pre>", ""},  {"<code>", ""},   {"</code>", ""},  {"<br>", ""},      {"<br/>", ""},
    {"<br />", ""},  {"<p>", ""},      {"</p>", ""},     {"&nbsp;", " "},   {"&lt;", "<"},
    {"&gt;", ">"},   {"&quot;", "\""}, {"&amp;", "&"},   {"\\_", "_"},      {"[code]", ""},
    {"[/code]", ""},
};

/* Each begins a line or a word, and closes later in the line. */
static const struct {
    const char *open, *close;
    bool only_first; /* elsewhere it means something to a shell */
} emphases[] = {{"```", "```", true}, {"**", "**", false}, {"__", "__", true},
                {"`", "`", true},     {"*", "*", true},    {"{{", "}}", true}};

/* Terminal logs colour their prompts and set the window's title, and typing is corrected. */
void markup_remove_escapes(char *text)
{
    char *out = text;
    const char *start = text;
    while (*text) {
        if (text[0] == '\033' && text[1] == '[') {
            text += 2 + strspn(text + 2, DIGITS ";?");
            text += *text != '\0';
        } else if (text[0] == '\033' && text[1] == ']') {
            text += strcspn(text, "\a");
            text += *text != '\0';
        } else if (*text == '\b' || *text == '\a') {
            out -= *text++ == '\b' && out > start;
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
}

static void cut(char *at, size_t length)
{
    memmove(at, at + length, strlen(at + length) + 1);
}

static void replace_tags(char *text)
{
    char *out = text;
    while (*text) {
        size_t i = strchr("<&\\[", *text) ? 0 : COUNT_OF(replacements);
        while (i < COUNT_OF(replacements) &&
               strncmp(text, replacements[i].from, strlen(replacements[i].from)) != 0)
            i++;
        if (i == COUNT_OF(replacements)) {
            *out++ = *text++;
            continue;
        }
        text += strlen(replacements[i].from);
        out = mempcpy(out, replacements[i].to, strlen(replacements[i].to));
    }
    *out = '\0';
}

static void remove_emphasis(char *text)
{
    char *first = text + strspn(text, BLANKS);
    for (size_t i = 0; i < COUNT_OF(emphases); i++) {
        size_t length = strlen(emphases[i].open);
        for (char *open = first; (open = strstr(open, emphases[i].open));) {
            char next = open[length];
            char *close = next ? strstr(open + length + 1, emphases[i].close) : NULL;
            if (!close || next == *open || (emphases[i].only_first && open != first) ||
                (next == ' ' && length == 1))
                break;
            cut(close, length);
            cut(open, length);
        }
    }
    /* A fence may share its line with the first or the last line of what it holds. */
    size_t length = strlen(first);
    if (length > 3 && strcmp(first + length - 3, "```") == 0 && first[length - 4] != '`')
        first[length - 3] = '\0';
    if (strncmp(first, "```", 3) == 0 && strpbrk(first, ":$#"))
        cut(first, 3);
}

/* "| name | 5 |" becomes a counter. */
static void read_table_row(char *text)
{
    struct words cells = words_of(text, BLANKS "|:");
    if (cells.count == 2 && words_count_numbers(&cells, 1) == 1)
        snprintf(text, strlen(text) + 1, "%s: %s", cells.list[0], cells.list[1]);
    words_free(&cells);
}

char *markup_remove(char *text)
{
    /* An escape in a name is kept, as text, unless it is colouring that ends again. */
    if (strstr(text, "m\033[K") || strstr(text, "\033[0m") || strstr(text, "\033[m"))
        markup_remove_escapes(text);
    if (strpbrk(text, "<&\\["))
        replace_tags(text);
    /* The blank after the last sign is left, and goes with the dump's own indent. */
    while (text[0] == '>' || (text[0] == ' ' && text[1] == '>'))
        text += 1 + (text[0] == ' ');
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    char *first = text + strspn(text, BLANKS);
    if ((*first == '-' || *first == '*') && first[1] == ' ' &&
        (first[2] != *first || first[3] != ' '))
        *first = ' ';
    /* An arrow that points at the line. `head` puts one at each end of a file's name. */
    size_t arrow = strncmp(first, "→", strlen("→")) == 0 ? strlen("→") : strspn(first, "-=>!");
    if (arrow > 1 && first[arrow] == ' ' && !strchr("-=", first[arrow - 1]) && !strstr(first, "<="))
        memset(first, ' ', arrow);
    if (strpbrk(text, "*`{") || strstr(text, "__"))
        remove_emphasis(text);
    first = text + strspn(text, BLANKS);
    if (*first == '|' && strrchr(first, '|') != first)
        read_table_row(first);
    return text;
}
