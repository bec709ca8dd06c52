#include "run/overlap.h"

#include <string.h>
#include <unistd.h>

#include "frame/source_role.h"
#include "marks/mark_store.h"
#include "output/rotation.h"
#include "util/paths.h"

static int check_input(const struct options *options, const char *path, struct error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    struct stat input;
    struct stat output;
    if ((is_stdin ? fstat(STDIN_FILENO, &input) : stat(path, &input)) || !S_ISREG(input.st_mode))
        return 0;
    if (fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&input, &output))
        return FAIL(error, "standard output would write to %.400s, which this run reads", name);
    for (size_t i = 0; i < options->log_count; i++)
        if (rotation_reaches(options->logs[i], options->log_limit != 0, &input))
            return FAIL(error, "the log %.400s would write to %.400s, which this run reads",
                        options->logs[i], name);
    return 0;
}

int overlap_check(const struct options *options, struct error *error)
{
    for (size_t i = 0; options->replay && i < options->target_count; i++)
        if (check_input(options, options->targets[i], error))
            return -1;
    for (size_t i = 0; i < options->userspace_target_count; i++)
        if (source_role_of(options->userspace_targets[i].source->name) == SOURCE_ROLE_PUBLISHED &&
            check_input(options, options->userspace_targets[i].text, error))
            return -1;
    if (options->settings.line_count && check_input(options, options->settings.path, error))
        return -1;
    struct buffer baseline = {0};
    struct error said_on_loading;
    int result = 0;
    if (options->since && mark_check_name(options->since, &said_on_loading) == 0 &&
        mark_store_append_path(&baseline, options->since, &said_on_loading) == 0)
        result = check_input(options, baseline.data, error);
    buffer_free(&baseline);
    return result;
}
