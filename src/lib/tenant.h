/* Stands for a thread that has shards, and outlives it for as long as any shard points here. */
#ifndef LIB_TENANT_H
#define LIB_TENANT_H

#include <stdbool.h>

struct tenant;

/* The calling thread's, borrowed. NULL when out of memory. */
struct tenant *tenant_self(void);
/* If true, all that the thread wrote is visible to the caller. */
bool tenant_has_left(struct tenant *tenant);
struct tenant *tenant_ref(struct tenant *tenant);
void tenant_unref(struct tenant *tenant);

#endif
