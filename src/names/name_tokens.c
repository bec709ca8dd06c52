#include "names/name_tokens.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 6, LONGEST_PHRASE = 3, SHORTEST_PART = 3 };

/* Explicit ranges, as the locale must not change what a name means. */
static bool is_lower(char character)
{
    return character >= 'a' && character <= 'z';
}

static bool is_upper(char character)
{
    return character >= 'A' && character <= 'Z';
}

static bool is_letter(char character)
{
    return is_lower(character) || is_upper(character);
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static size_t token_length(const char *text)
{
    size_t length = 1;
    if (is_digit(text[0])) {
        while (is_digit(text[length]))
            length++;
        return length;
    }
    /* InPackets and RxCRCErrors split where a new word begins. */
    for (; is_letter(text[length]); length++)
        if (is_upper(text[length]) && (is_lower(text[length - 1]) || is_lower(text[length + 1])))
            break;
    return length;
}

/* Short words turn up inside others by chance, except for these. */
static uint32_t part_classes(const char *letters, size_t length)
{
    bool can_be_part = length >= SHORTEST_PART ||
                       (length == 2 && (letters[1] == 'x' || memcmp(letters, "to", 2) == 0));
    return can_be_part ? word_classes(letters, length) : 0;
}

/*
 * The length of the first part of a word that is run together: of two known words (latecol), after
 * a direction (rxbds), or before a unit or a trouble (hderr). Otherwise the whole length.
 */
static size_t first_part(const char *letters, size_t length)
{
    for (size_t cut = length - 1; cut > 1; cut--)
        if (part_classes(letters, cut) && part_classes(letters + cut, length - cut))
            return cut;
    if (length > 2 && (word_classes(letters, 2) & (WORD_RX | WORD_TX)) && letters[1] == 'x')
        return 2;
    const uint32_t endings = WORD_PACKETS | WORD_BYTES | WORD_DROP | WORD_SHORTAGE | WORD_ERROR;
    for (size_t cut = 1; cut + SHORTEST_PART <= length; cut++)
        if (word_classes(letters + cut, length - cut) & endings)
            return cut;
    return length;
}

/* Returns how many characters the token took. */
static size_t read_token(struct token *token, const char *at)
{
    size_t length = token_length(at);
    size_t kept = length < TOKEN_SIZE ? length : TOKEN_SIZE - 1;
    for (size_t i = 0; i < kept; i++)
        token->text[i] = (char)(is_upper(at[i]) ? at[i] - 'A' + 'a' : at[i]);
    if (is_digit(*at)) {
        if (length <= MOST_DIGITS) {
            token->classes = WORD_NUMBER;
            token->number = (uint32_t)strtoul(token->text, NULL, 10);
        }
    } else if (kept == length) {
        token->classes = word_classes(token->text, length);
        if (!token->classes) {
            length = first_part(token->text, length);
            token->text[length] = '\0';
            token->classes = word_classes(token->text, length);
        }
    }
    token->after = at[length];
    return length;
}

/* Makes the first token the longest phrase that begins with it; returns how many tokens that is. */
static int join_phrase(struct token *first, int available)
{
    char letters[LONGEST_PHRASE * TOKEN_SIZE];
    size_t length = 0;
    int taken = 1;
    for (int i = 0; i < available && i < LONGEST_PHRASE && !is_digit(first[i].text[0]); i++) {
        size_t more = strlen(first[i].text);
        memcpy(letters + length, first[i].text, more + 1);
        length += more;
        uint32_t classes = i && length < TOKEN_SIZE ? word_classes(letters, length) : 0;
        if (classes) {
            memcpy(first->text, letters, length + 1);
            first->classes = classes;
            first->after = first[i].after;
            taken = i + 1;
        }
    }
    return taken;
}

void tokens_split(struct tokens *tokens, const char *name)
{
    int count = 0;
    for (const char *at = name; *at && count < MAX_TOKENS;) {
        if (!is_letter(*at) && !is_digit(*at)) {
            at++;
            continue;
        }
        struct token *token = &tokens->list[count++];
        *token = (struct token){0};
        if (at > name)
            token->before = at[-1];
        at += read_token(token, at);
    }
    tokens->count = 0;
    tokens->classes = 0;
    for (int from = 0; from < count;) {
        int taken = join_phrase(&tokens->list[from], count - from);
        tokens->classes |= tokens->list[from].classes;
        tokens->list[tokens->count++] = tokens->list[from];
        from += taken;
    }
}

bool token_has(const struct tokens *tokens, int index, uint32_t classes)
{
    return index >= 0 && index < tokens->count && (tokens->list[index].classes & classes);
}

bool token_is(const struct tokens *tokens, int index, const char *words)
{
    if (index < 0 || index >= tokens->count)
        return false;
    for (const char *at = words; *at; at += *at == ' ') {
        const char *text = tokens->list[index].text;
        while (*text && *text == *at)
            text++, at++;
        if (!*text && (!*at || *at == ' '))
            return true;
        while (*at && *at != ' ')
            at++;
    }
    return false;
}

bool token_is_free_number(const struct tokens *tokens, int index)
{
    return token_has(tokens, index, WORD_NUMBER) && !tokens->list[index].used;
}

bool tokens_include(const struct tokens *tokens, const char *words)
{
    for (int i = 0; i < tokens->count; i++)
        if (token_is(tokens, i, words))
            return true;
    return false;
}
