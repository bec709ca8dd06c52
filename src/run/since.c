#include "run/since.h"

#include <string.h>

#include "marks/mark_store.h"

int since_load(struct since *since, struct error *error)
{
    const char *name = since->options->since;
    if (!name || strcmp(name, BOOT_MARK) == 0 || strcmp(name, START_MARK) == 0)
        return 0;
    if (mark_store_load(name, &since->saved, error))
        return -1;
    struct host_identity now = host_identity_now();
    if (host_identity_is_other_machine(&since->saved.host, &now))
        return FAIL(error, "baseline '%s' was saved on another machine", name);
    return 0;
}

struct frame *since_baseline_frame(struct since *since, struct frame *first)
{
    const struct options *options = since->options;
    const char *name = options->since;
    if (!name || strcmp(name, START_MARK) == 0)
        return NULL;
    if (options->replay)
        return baseline_frame_from_zero(first, name, 0);
    struct host_identity now = host_identity_of(first);
    if (strcmp(name, BOOT_MARK) == 0)
        return baseline_frame_from_zero(first, name, now.uptime);
    struct frame *baseline =
        baseline_frame_from_mark(first, name, &since->saved, &now, &since->context);
    saved_mark_free(&since->saved);
    /* No report will say why the counts that --fail-if judges are short. */
    for (size_t i = 0; options->quiet && i < first->events.count; i++)
        log_error("%s", event_line(&first->events.events[i]).text);
    return baseline;
}

void since_free(struct since *since)
{
    saved_mark_free(&since->saved);
}
