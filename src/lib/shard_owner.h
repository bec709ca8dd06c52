/* Stands for a thread that has shards, and outlives it for as long as any shard points here. */
#ifndef LIB_SHARD_OWNER_H
#define LIB_SHARD_OWNER_H

#include <stdbool.h>

struct shard_owner;

/* The calling thread's, borrowed. NULL when out of memory. */
struct shard_owner *shard_owner_self(void);
/* If true, all that the thread wrote is visible to the caller. */
bool shard_owner_has_exited(struct shard_owner *owner);
struct shard_owner *shard_owner_ref(struct shard_owner *owner);
void shard_owner_unref(struct shard_owner *owner);

#endif
