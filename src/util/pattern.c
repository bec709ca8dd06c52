/* Thompson's construction. What one character matches is still left to the C library. */
#include "util/pattern.h"

#include <ctype.h>
#include <limits.h>
#include <regex.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "util/alloc.h"

enum { ASCII_COUNT = 128, ENDLESS = INT_MAX, NO_PIECE = -1, UNLINKED = 0 };
enum answer { UNASKED, FITS, MISFITS };

/* What matches one character: a literal, a dot, a class or a list in brackets. */
struct atom {
    regex_t regex;
    uint8_t answers[ASCII_COUNT];
};

struct pattern_step {
    enum { STEP_ATOM, STEP_ANCHOR, STEP_FORK, STEP_JUMP } type;
    int argument; /* the atom's index, the anchor's sign, or how far to go */
};

struct pattern {
    struct pattern_step steps[MAX_PATTERN_STEPS];
    int count;
    struct atom *atoms[MAX_PATTERN_STEPS];
    int atom_count;
};

struct pattern_builder {
    struct pattern *pattern;
    const char *at;
    struct group {
        int start, branch;
    } groups[MAX_PATTERN_DEPTH + 1];
    int depth;
    int piece; /* where the steps begin that a repetition would apply to */
    bool is_too_large;
};

/* A byte that begins no character stands for itself. */
static size_t character_at(const char *text, wint_t *character)
{
    *character = (unsigned char)*text;
    if (*character < ASCII_COUNT)
        return 1;
    wchar_t wide;
    size_t length = mbrtowc(&wide, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
    *character = length <= MB_LEN_MAX ? (wint_t)wide : WEOF;
    return length <= MB_LEN_MAX ? length : 1;
}

static void insert(struct pattern_builder *builder, int at, const struct pattern_step *steps,
                   int count)
{
    struct pattern *pattern = builder->pattern;
    builder->is_too_large |= pattern->count + count > MAX_PATTERN_STEPS;
    if (builder->is_too_large)
        return;
    memmove(pattern->steps + at + count, pattern->steps + at,
            (size_t)(pattern->count - at) * sizeof *steps);
    memcpy(pattern->steps + at, steps, (size_t)count * sizeof *steps);
    pattern->count += count;
}

static void append(struct pattern_builder *builder, struct pattern_step step)
{
    insert(builder, builder->pattern->count, &step, 1);
}

static void repeat(struct pattern_builder *builder, int least, int most)
{
    struct pattern *pattern = builder->pattern;
    struct pattern_step piece[MAX_PATTERN_STEPS];
    int size = pattern->count - builder->piece;
    memcpy(piece, pattern->steps + builder->piece, (size_t)size * sizeof *piece);
    pattern->count = builder->piece;
    int copies = most == ENDLESS ? least + !least : most;
    for (int copy = 0; size && copy < copies && !builder->is_too_large; copy++) {
        if (copy >= least)
            append(builder, (struct pattern_step){STEP_FORK, 1 + size + (most == ENDLESS)});
        insert(builder, pattern->count, piece, size);
    }
    if (size && most == ENDLESS)
        append(builder, (struct pattern_step){STEP_FORK, -size});
}

static int read_count(struct pattern_builder *builder, int otherwise)
{
    if (!isdigit((unsigned char)*builder->at))
        return otherwise;
    char *end;
    long count = strtol(builder->at, &end, 10);
    builder->at = end;
    return count < ENDLESS ? (int)count : ENDLESS - 1;
}

static int take_repetition(struct pattern_builder *builder, struct error *error)
{
    char sign = *builder->at++;
    if (builder->piece == NO_PIECE)
        return FAIL(error, "its %c has nothing to repeat", sign);
    int least = sign == '+';
    int most = sign == '?' ? 1 : ENDLESS;
    if (sign == '{') {
        const char *start = builder->at;
        most = least = read_count(builder, 0);
        if (*builder->at == ',') {
            builder->at++;
            most = read_count(builder, ENDLESS);
        }
        if (builder->at == start || *builder->at != '}' || least > most)
            return FAIL(error, "a { must begin a count, such as {2}, {2,} or {2,5}");
        builder->at++;
    }
    repeat(builder, least, most);
    return 0;
}

static void end_branch(struct pattern_builder *builder)
{
    struct group *group = &builder->groups[builder->depth];
    append(builder, (struct pattern_step){STEP_JUMP, UNLINKED});
    insert(builder, group->branch,
           &(struct pattern_step){STEP_FORK, builder->pattern->count - group->branch + 1}, 1);
    group->branch = builder->pattern->count;
    builder->piece = NO_PIECE;
}

static void end_group(struct pattern_builder *builder)
{
    struct pattern *pattern = builder->pattern;
    builder->piece = builder->groups[builder->depth--].start;
    for (int at = builder->piece; at < pattern->count; at++)
        if (pattern->steps[at].type == STEP_JUMP && pattern->steps[at].argument == UNLINKED)
            pattern->steps[at].argument = pattern->count - at;
}

/* What is not closed runs to the end, and regcomp() refuses it. */
static size_t length_of_brackets(const char *text)
{
    const char *at = text + 1;
    at += *at == '^';
    at += *at == ']';
    while (*at && *at != ']') {
        bool opens_name = at[0] == '[' && at[1] && strchr(":.=", at[1]);
        const char *end = opens_name ? strstr(at + 2, (char[]){at[1], ']', '\0'}) : NULL;
        at = end ? end + 2 : at + 1;
    }
    return (size_t)(at - text) + (*at != '\0');
}

static int take_atom(struct pattern_builder *builder, struct error *error)
{
    struct pattern *pattern = builder->pattern;
    const char *at = builder->at;
    size_t escape = at[0] == '\\' && at[1];
    if (escape && at[1] >= '1' && at[1] <= '9')
        return FAIL(error, "a back-reference such as \\%c could take too long", at[1]);
    builder->is_too_large |= pattern->atom_count == MAX_PATTERN_STEPS;
    if (builder->is_too_large)
        return 0;
    wint_t unused;
    size_t length =
        *at == '[' ? length_of_brackets(at) : escape + character_at(at + escape, &unused);
    char *text = must_have(strndup(at, length));
    struct atom *atom = xcalloc(1, sizeof *atom);
    int fault = regcomp(&atom->regex, text, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    free(text);
    if (fault) {
        regerror(fault, &atom->regex, error->text, sizeof error->text);
        free(atom);
        return -1;
    }
    builder->at += length;
    builder->piece = pattern->count;
    append(builder, (struct pattern_step){STEP_ATOM, pattern->atom_count});
    pattern->atoms[pattern->atom_count++] = atom;
    return 0;
}

static int take_next(struct pattern_builder *builder, struct error *error)
{
    const char *at = builder->at;
    if (strchr("*+?{", *at))
        return take_repetition(builder, error);
    if (*at == '(') {
        if (builder->depth == MAX_PATTERN_DEPTH)
            return FAIL(error, "its groups are nested more than %d deep", MAX_PATTERN_DEPTH);
        int start = builder->pattern->count;
        builder->groups[++builder->depth] = (struct group){start, start};
        builder->piece = NO_PIECE;
    } else if (*at == ')' && builder->depth) {
        end_group(builder);
    } else if (*at == '|') {
        end_branch(builder);
    } else if (strchr("^$", *at) || (*at == '\\' && at[1] && strchr("`'<>bB", at[1]))) {
        builder->at += *at == '\\';
        append(builder, (struct pattern_step){STEP_ANCHOR, *builder->at});
        builder->piece = NO_PIECE;
    } else {
        return take_atom(builder, error);
    }
    builder->at++;
    return 0;
}

struct pattern *pattern_new(const char *text, struct error *error)
{
    struct pattern_builder builder = {
        .pattern = xcalloc(1, sizeof *builder.pattern), .at = text, .piece = NO_PIECE};
    int result = 0;
    while (result == 0 && *builder.at && !builder.is_too_large)
        result = take_next(&builder, error);
    if (builder.is_too_large)
        result = FAIL(error, "with its repetitions written out, it has more than %d steps",
                      MAX_PATTERN_STEPS);
    else if (result == 0 && builder.depth)
        result = FAIL(error, "a ( is not closed");
    if (result) {
        pattern_free(builder.pattern);
        return NULL;
    }
    end_group(&builder);
    return builder.pattern;
}

void pattern_free(struct pattern *pattern)
{
    for (int i = 0; pattern && i < pattern->atom_count; i++) {
        regfree(&pattern->atoms[i]->regex);
        free(pattern->atoms[i]);
    }
    free(pattern);
}

/* A place in the text, and the character after it. The one before is 0 at the start. */
struct place {
    const char *at;
    size_t length;
    wint_t before, after;
};

static bool is_of_word(wint_t character)
{
    return character == '_' || iswalnum(character);
}

static bool anchor_holds(int sign, const struct place *place)
{
    switch (sign) {
    case '^':
    case '`':
        return !place->before;
    case '$':
    case '\'':
        return !place->after;
    case '<':
        return !is_of_word(place->before) && is_of_word(place->after);
    case '>':
        return is_of_word(place->before) && !is_of_word(place->after);
    default:
        return (is_of_word(place->before) != is_of_word(place->after)) == (sign == 'b');
    }
}

static bool atom_fits(struct atom *atom, const struct place *place)
{
    if (place->after < ASCII_COUNT && atom->answers[place->after] != UNASKED)
        return atom->answers[place->after] == FITS;
    char character[MB_LEN_MAX + 1] = {0};
    memcpy(character, place->at, place->length);
    bool fits = place->after && regexec(&atom->regex, character, 0, NULL, 0) == 0;
    if (place->after < ASCII_COUNT)
        atom->answers[place->after] = fits ? FITS : MISFITS;
    return fits;
}

/* The steps that some attempt has reached. A fork adds one more, and so does the start. */
struct attempts {
    int steps[2 * MAX_PATTERN_STEPS + 1];
    size_t count;
};

/* Follows every attempt over one character. True if one reaches the end. */
static bool advance(struct pattern *pattern, const struct place *place, struct attempts *open,
                    struct attempts *next)
{
    uint64_t seen[MAX_PATTERN_STEPS / 64 + 1] = {0};
    while (open->count) {
        for (int at = open->steps[--open->count]; !(seen[at / 64] >> at % 64 & 1);) {
            if (at == pattern->count)
                return true;
            seen[at / 64] |= UINT64_C(1) << at % 64;
            const struct pattern_step step = pattern->steps[at];
            if (step.type == STEP_FORK)
                open->steps[open->count++] = at++ + step.argument;
            else if (step.type == STEP_JUMP)
                at += step.argument;
            else if (step.type == STEP_ANCHOR)
                at += anchor_holds(step.argument, place);
            else if (atom_fits(pattern->atoms[step.argument], place))
                next->steps[next->count++] = at + 1;
        }
    }
    return false;
}

bool pattern_matches(struct pattern *pattern, const char *text)
{
    struct attempts attempts[2];
    attempts[0].count = attempts[1].count = 0;
    struct place place = {.at = text};
    for (int turn = 0;; turn = !turn) {
        struct attempts *open = &attempts[turn];
        open->steps[open->count++] = 0;
        place.length = character_at(place.at, &place.after);
        if (advance(pattern, &place, open, &attempts[!turn]))
            return true;
        if (!place.after)
            return false;
        place.before = place.after;
        place.at += place.length;
    }
}
