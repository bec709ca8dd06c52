#include "cli/compare_command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "output/compare/comparison_formats.h"

int comparison_print(const struct comparison *comparison, const struct options *options,
                     struct error *error)
{
    struct buffer text = {0};
    comparison_write(&text, comparison, options->format ? options->format : &text_format,
                     options->all);
    bool failed = fputs(buffer_text(&text), stdout) < 0 || fflush(stdout);
    int result = failed ? FAIL(error, "%s: cannot write to standard output", strerror(errno)) : 0;
    buffer_free(&text);
    return result;
}
