/* Attaches the program in drops.bpf.c, and reads its maps. */
#ifndef SOURCES_DROPS_TRACER_H
#define SOURCES_DROPS_TRACER_H

#include <stddef.h>
#include <stdint.h>

#include "sources/drops/maps.h"
#include "util/error.h"

struct tracer;

/* NULL, with an error that says what is lacking. Only descriptors keep the program attached. */
struct tracer *tracer_attach(struct error *error);
void tracer_detach(struct tracer *tracer);

/* These return 0 or -errno. Drops are counted only in the namespaces that are watched. */
int tracer_watch(struct tracer *tracer, uint64_t netns_cookie);
void tracer_unwatch(struct tracer *tracer, uint64_t netns_cookie);

/* A site's count is since it was first seen, and a flow's is since the reading before. */
typedef void site_visitor(void *context, const struct site_key *site, struct site_count count);
typedef void flow_visitor(void *context, const struct flow_key *flow, uint64_t buffers);

/* Visits all sites, and then the flows, which hold no buffer that the sites do not. */
int tracer_read(struct tracer *tracer, site_visitor *on_site, flow_visitor *on_flow, void *context);
/* Makes room. The site counts from zero if it is seen again. */
void tracer_forget(struct tracer *tracer, const struct site_key *site);

struct tracer_misses {
    uint64_t skipped;  /* in any namespace, as the program was already running on that CPU */
    uint64_t unlisted; /* in this one, as the map of sites was full */
    uint64_t unplaced; /* the buffer no longer told its namespace */
};

int tracer_read_misses(struct tracer *tracer, uint64_t netns_cookie, struct tracer_misses *misses);

/* As the running kernel names them; a reason that it does not name is REASON_ and its number. */
void tracer_name_reason(struct tracer *tracer, uint32_t reason, char name[REASON_SIZE]);
void tracer_name_function(struct tracer *tracer, uint64_t location, char name[FUNCTION_SIZE]);

#endif
