/* Marks, hi-wmarks and snapshots of an object. */
#ifndef LIB_READ_H
#define LIB_READ_H

#include "lib/object.h"

void marks_free(struct nicstat_object *object);

#endif
