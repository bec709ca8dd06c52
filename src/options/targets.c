#include "options/targets.h"

#include <string.h>

#include "util/alloc.h"
#include "util/paths.h"

static const struct source *source_of_target(const char *text)
{
    size_t length = strcspn(text, ":");
    for (const struct source *const *source = source_registry; text[length] && *source; source++)
        if ((*source)->needs_target && strlen((*source)->name) == length &&
            strncmp((*source)->name, text, length) == 0)
            return *source;
    return NULL;
}

/* A command may be yet to make the file, so its name in its directory is compared too. */
static bool is_same_path(const char *path, const char *other)
{
    const char *const paths[] = {path, other};
    const char *names[2];
    struct buffer directories[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        const char *slash = strrchr(paths[i], '/');
        names[i] = slash ? slash + 1 : paths[i];
        buffer_printf(&directories[i], "%.*s.", (int)(names[i] - paths[i]), paths[i]);
    }
    bool is_same = paths_are_same_file(path, other) ||
                   (strcmp(names[0], names[1]) == 0 &&
                    paths_are_same_file(directories[0].data, directories[1].data));
    buffer_free(&directories[0]);
    buffer_free(&directories[1]);
    return is_same;
}

static bool includes(const struct source *source, const char *text, const char *other)
{
    return strcmp(text, other) == 0 ||
           (source->includes ? source->includes : is_same_path)(text, other);
}

/* A device that two targets found would be counted twice. */
static void add_userspace_target(struct options *options, const struct source *source,
                                 const char *text)
{
    struct target *targets = options->userspace_targets;
    for (size_t i = 0; i < options->userspace_target_count; i++)
        if (targets[i].source == source && includes(source, targets[i].text, text))
            return;
    size_t kept = 0;
    for (size_t i = 0; i < options->userspace_target_count; i++)
        if (targets[i].source != source || !includes(source, text, targets[i].text))
            targets[kept++] = targets[i];
    options->userspace_target_count = kept;
    *APPEND(options->userspace_targets, options->userspace_target_count,
            options->userspace_target_capacity) =
        (struct target){source, text, options->command != NULL, options->take_counts};
}

static void separate_targets(struct options *options)
{
    size_t links = 0;
    for (size_t i = 0; i < options->target_count; i++) {
        char *text = options->targets[i];
        const struct source *source = options->replay ? NULL : source_of_target(text);
        if (source)
            add_userspace_target(options, source, strchr(text, ':') + 1);
        else
            options->targets[links++] = text;
    }
    options->target_count = links;
}

/* The chosen ones stand at their places in the registry, with gaps between. */
static size_t close_gaps(const struct source **sources)
{
    size_t chosen = 0;
    for (size_t i = 0; source_registry[i]; i++)
        if (sources[i])
            sources[chosen++] = sources[i];
    sources[chosen] = NULL;
    return chosen;
}

static size_t add_source(const struct source **sources, size_t count, const struct source *source)
{
    for (size_t i = 0; i < count; i++)
        if (sources[i] == source)
            return count;
    sources[count] = source;
    return count + 1;
}

static void settle_sources(struct options *options)
{
    close_gaps(options->fast_sources);
    size_t chosen = close_gaps(options->sources);
    /* The kernel's network stack has nothing to say of a device that bypasses it. */
    bool by_default = chosen == 0;
    bool with_kernel = options->target_count || !options->userspace_target_count;
    for (size_t i = 0; by_default && source_registry[i]; i++)
        if (source_registry[i]->needs_target ||
            (with_kernel && !source_registry[i]->off_by_default))
            options->sources[chosen++] = source_registry[i];
    /* Its counts begin with each run, so a saved baseline has no use for them. */
    if (options->reasons && !options->mark)
        chosen = add_source(options->sources, chosen, &reasons_source);
    if (options->optics)
        chosen = add_source(options->sources, chosen, &optics_source);
    options->sources[chosen] = NULL;
}

void options_settle_targets(struct options *options)
{
    separate_targets(options);
    settle_sources(options);
}
