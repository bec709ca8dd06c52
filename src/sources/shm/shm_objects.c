#include "sources/shm/shm_objects.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "names/name_tokens.h"
#include "names/names.h"
#include "util/alloc.h"

struct shm_object *shm_objects_add(struct shm_objects *objects, char *name, const char *category)
{
    struct shm_object *object = APPEND(objects->list, objects->count, objects->capacity);
    object->key = hash_bytes(HASH_START, name, strlen(name)) | UINT64_C(1) << 63;
    object->name = name;
    object->category = xstrdup(category);
    object->layout = must_have(stat_layout_new());
    return object;
}

void shm_objects_tap(struct shm_objects *objects, int stat, size_t slot)
{
    struct shm_object *object = &objects->list[objects->count - 1];
    *APPEND(object->taps, object->tap_count, object->tap_capacity) =
        (struct shm_tap){.stat = (uint32_t)stat, .slot = (uint32_t)slot};
    if (slot >= objects->slots_used)
        objects->slots_used = slot + 1;
}

struct shm_object *shm_objects_find(struct shm_objects *objects, uint64_t key)
{
    /* They are mostly asked for in order. */
    for (size_t i = 0; i < objects->count; i++) {
        size_t at = (objects->last_found + i) % objects->count;
        if (objects->list[at].key == key) {
            objects->last_found = at;
            return &objects->list[at];
        }
    }
    return NULL;
}

void shm_objects_free(struct shm_objects *objects)
{
    for (size_t i = 0; i < objects->count; i++) {
        struct shm_object *object = &objects->list[i];
        free(object->name);
        free(object->category);
        buffer_free(&object->properties);
        stat_layout_unref(object->layout);
        free(object->taps);
    }
    free(objects->list);
    *objects = (struct shm_objects){0};
}

/* Unlike a NIC's, a program's max_x or x_min is seldom a count, and a level invents no growth. */
static void recognize_extreme(struct stat_decl *decl)
{
    struct tokens tokens;
    tokens_split(&tokens, decl->name);
    if (decl->kind != STAT_COUNTER || decl->bucket.present || decl->trouble ||
        tokens_include(&tokens, "exceeded reached hit hits above below over under count cnt"))
        return;
    int last = tokens.count - 1;
    if (token_is(&tokens, 0, "max maximum") || token_is(&tokens, last, "max maximum"))
        decl->kind = STAT_MAX;
    else if (token_is(&tokens, 0, "min minimum") || token_is(&tokens, last, "min minimum"))
        decl->kind = STAT_MIN;
    else
        return;
    decl->coverage = STAT_COVERS_SOME;
    decl->meaning = NULL;
}

void shm_objects_of_plain(struct shm_objects *objects, const struct shm_file *file)
{
    const struct shm_geometry *geometry = &file->geometry;
    const char *slash = strrchr(file->path, '/');
    struct buffer name = {0};
    buffer_printf(&name, "shm:%s", slash ? slash + 1 : file->path);
    struct stat_layout *layout = shm_objects_add(objects, name.data, "")->layout;

    struct name_reader reader = name_reader_start(layout, "");
    for (size_t slot = 0; slot < geometry->slots; slot++) {
        const char *text = (const char *)file->description + slot * geometry->name_size;
        if (!*text)
            continue;
        shm_objects_tap(objects, (int)layout->count, slot);
        name_reader_add(&reader, text, strnlen(text, geometry->name_size), file->values[slot]);
        recognize_extreme(&layout->stats[layout->count - 1]);
    }
    name_reader_finish(&reader);
    for (size_t i = 0; i < layout->count; i++)
        layout->stats[i].width = (uint8_t)(8 * geometry->value_size);
    /* Any slot may come into use. */
    objects->slots_used = geometry->slots;
}
