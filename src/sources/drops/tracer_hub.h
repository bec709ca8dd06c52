/* One program in the kernel serves all namespaces. This hands each its own part of the counts. */
#ifndef SOURCES_DROPS_TRACER_HUB_H
#define SOURCES_DROPS_TRACER_HUB_H

#include "sources/drops/tracer.h"
#include "stats/meter.h"

struct tracer_user;

/* Watches the calling thread's namespace. The first to join attaches the program. NULL on failure.
 */
struct tracer_user *tracer_hub_join(struct error *error);
void tracer_hub_leave(struct tracer_user *user);

/* Gives the tracer, which is the caller's alone until it unlocks. The last two need that. */
struct tracer *tracer_hub_lock(void);
void tracer_hub_unlock(void);
/* As tracer_read(), for one namespace. */
int tracer_hub_read(struct tracer_user *user, site_visitor *on_site, flow_visitor *on_flow,
                    void *context);
/* Also gives when the counts that it had last were read. */
int tracer_hub_misses(const struct tracer_user *user, struct tracer_misses *misses,
                      struct read_window *window);

#endif
