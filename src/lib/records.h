/* Describes the tree of objects in the file. */
#ifndef LIB_RECORDS_H
#define LIB_RECORDS_H

#include "lib/object.h"

/*
 * Ends value_arena_begin_change(), after a change to this object or, given the root, only to which
 * objects there are. Returns 0 or -errno.
 */
int records_publish(struct nicstat_object *changed);

#endif
