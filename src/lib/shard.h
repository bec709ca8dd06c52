/* Each thread's own copy of an object's values. */
#ifndef LIB_SHARD_H
#define LIB_SHARD_H

#include "lib/object.h"

/* With `from_arena`, their values are given back to the arena too. */
void shards_free(struct nicstat_object *object, bool from_arena);

#endif
