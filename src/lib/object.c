#include "lib/object.h"

void object_name_value(const struct nicstat_object *object, const uint64_t *value, const char *stat,
                       const char *suffix)
{
    char name[2 * NAME_SIZE];
    snprintf(name, sizeof name, "%s/%s%s", object->path, stat, suffix);
    value_arena_name(&object->tree->arena, value, name);
}
