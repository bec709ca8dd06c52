/* The devices that a counter block holds, and the slots that each stat is read from. */
#ifndef SOURCES_SHM_SHM_OBJECTS_H
#define SOURCES_SHM_SHM_OBJECTS_H

#include "sources/shm/shm_file.h"

/* One value that goes into one stat. */
struct shm_tap {
    uint32_t stat, slot;
    uint64_t last; /* of a plain block: the value at the previous reading */
};

struct shm_object {
    uint64_t key, parent_key; /* from the name, so that they last across a restart */
    uint64_t serial;          /* its writer's number for it */
    char *name, *category;
    struct buffer properties;
    bool lacks_properties; /* some were past the limit */
    struct stat_layout *layout;
    struct shm_tap *taps;
    size_t tap_count, tap_capacity;
};

struct shm_objects {
    struct shm_object *list; /* parents first */
    size_t count, capacity;
    size_t slots_used; /* no tap is at or past this one */
    size_t last_found;
};

/* Takes the name. The result lasts until the next is added. */
struct shm_object *shm_objects_add(struct shm_objects *objects, char *name, const char *category);
void shm_objects_tap(struct shm_objects *objects, int stat, size_t slot);
struct shm_object *shm_objects_find(struct shm_objects *objects, uint64_t key);
void shm_objects_free(struct shm_objects *objects);

/* These two fill in an empty list. */
void shm_objects_of_plain(struct shm_objects *objects, const struct shm_file *file);
/* shm_records.c. False, with the reason, if the records cannot be used. */
bool shm_objects_of_records(struct shm_objects *objects, const struct shm_file *file,
                            struct error *error);

#endif
