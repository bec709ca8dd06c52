#include "options/command_line.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

enum { OPERAND = 1, FIRST_LONG_CODE = 256 };

/* The codes of --no-NAME come after those of all the names. */
static bool is_negation(int code)
{
    return code >= FIRST_LONG_CODE + (int)option_spec_count;
}

static const struct option_spec *spec_of_code(int code)
{
    if (code >= FIRST_LONG_CODE)
        return &option_specs[(size_t)(code - FIRST_LONG_CODE) -
                             (is_negation(code) ? option_spec_count : 0)];
    return option_with_letter(code);
}

/* Abbreviations are refused, since a later option could change what one means to a script. */
static bool spelt_in_full(const struct option_spec *spec, const char *prefix, const char *word)
{
    return strncmp(word, "--", 2) != 0 ||
           strcspn(word + 2, "=") == strlen(prefix) + strlen(spec->name);
}

static void drop_flags(struct flags *flags, const struct option_spec *spec)
{
    size_t kept = 0;
    for (size_t i = 0; i < flags->count; i++)
        if (flags->given[i].spec != spec)
            flags->given[kept++] = flags->given[i];
    flags->count = kept;
}

static int add_flag(struct options *options, struct flags *flags, int code, const char *word,
                    struct error *error)
{
    int meant = code == '?' || code == ':' ? optopt : code;
    const struct option_spec *spec = spec_of_code(meant);
    const char *prefix = is_negation(meant) ? "no-" : "";
    if (!spec && optopt && word[1] != '-')
        return FAIL(error, "unknown option '-%c'", optopt);
    if (!spec || !spelt_in_full(spec, prefix, word))
        return FAIL(error, "unknown option '%.*s'", (int)strcspn(word, "="), word);
    if (code == ':' || code == '?')
        return FAIL(error, "--%s%s %s", prefix, spec->name,
                    code == ':' ? "needs a value" : "takes no value");
    options->has_flag[spec - option_specs] = true;
    if (is_negation(code))
        drop_flags(flags, spec);
    else
        *APPEND(flags->given, flags->count, flags->capacity) =
            (struct flag){spec, spec->take ? optarg : NULL};
    return 0;
}

int command_line_read(struct options *options, struct flags *flags, int argc, char **argv,
                      struct error *error)
{
    struct option *longs = xcalloc(2 * option_spec_count + 1, sizeof *longs);
    struct short_text *negations = xcalloc(option_spec_count, sizeof *negations);
    struct buffer letters = {0};
    /* Operands come in order, and getopt itself prints nothing. */
    buffer_puts(&letters, "-:");
    for (size_t i = 0, end = option_spec_count; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        longs[i] = (struct option){spec->name, spec->take ? required_argument : no_argument, NULL,
                                   FIRST_LONG_CODE + (int)i};
        negations[i] = format_short("no-%s", spec->name);
        if (spec->place != FLAG_ONLY)
            longs[end++] = (struct option){negations[i].text, no_argument, NULL,
                                           FIRST_LONG_CODE + (int)(option_spec_count + i)};
        if (spec->letter)
            buffer_printf(&letters, "%c%s", spec->letter, spec->take ? ":" : "");
    }
    int status = 0;
    int word = 1;
    optind = 0;
    for (int code; !status && (code = getopt_long(argc, argv, letters.data, longs, NULL)) != -1;
         word = optind) {
        if (code == OPERAND)
            *APPEND(options->targets, options->target_count, options->target_capacity) = optarg;
        else
            status = add_flag(options, flags, code, argv[word], error);
    }
    if (!status && word < argc)
        options->command = argv + word + 1;
    buffer_free(&letters);
    free(negations);
    free(longs);
    return status;
}
