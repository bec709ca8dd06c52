/* Takes the place of tracer.c in a build without libbpf or clang. Nothing follows its refusal. */
#include <errno.h>

#include "sources/drops/tracer.h"

/* NOLINTBEGIN(readability-non-const-parameter, misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct tracer *tracer_attach(struct error *error)
{
    error_set(error, "this build has no drop reasons: install clang and libbpf's headers (make "
                     "deps), and build it again");
    return NULL;
}

void tracer_detach(struct tracer *tracer)
{
}

int tracer_watch(struct tracer *tracer, uint64_t netns_cookie)
{
    return -ENOSYS;
}

void tracer_unwatch(struct tracer *tracer, uint64_t netns_cookie)
{
}

int tracer_read(struct tracer *tracer, site_visitor *on_site, flow_visitor *on_flow, void *context)
{
    return -ENOSYS;
}

void tracer_forget(struct tracer *tracer, const struct site_key *site)
{
}

int tracer_read_misses(struct tracer *tracer, uint64_t netns_cookie, struct tracer_misses *misses)
{
    return -ENOSYS;
}

void tracer_name_reason(struct tracer *tracer, uint32_t reason, char name[REASON_SIZE])
{
}

void tracer_name_function(struct tracer *tracer, uint64_t location, char name[FUNCTION_SIZE])
{
}
/* NOLINTEND(readability-non-const-parameter, misc-unused-parameters) */
