/* Opening and closing a tree, and adding, removing and describing its objects. */
#include <stdlib.h>
#include <string.h>

#include "lib/read.h"
#include "lib/records.h"
#include "lib/shard.h"
#include "lib/span.h"

#define LONGEST_SUFFIX "@4095"

struct nicstat_object *nicstat_open(const char *path, unsigned slots)
{
    struct nicstat_object *root = calloc(1, sizeof *root);
    struct object_tree *tree = calloc(1, sizeof *tree);
    /* A thread cancelled halfway would leave the file locked. */
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    int error = root && tree ? value_arena_open(&tree->arena, path, slots) : -ENOMEM;
    pthread_setcancelstate(state, &state);
    if (error) {
        free(root);
        free(tree);
        return fail_with(error);
    }
    pthread_mutex_init(&tree->lock, NULL);
    pthread_mutex_init(&root->lock, NULL);
    root->tree = tree;
    tree->root = root;
    return root;
}

static void property_free(struct property *property)
{
    if (!property)
        return;
    free(property->key);
    free(property->value);
    free(property);
}

static void object_free(struct nicstat_object *object, bool from_arena)
{
    spans_free(object, from_arena);
    shards_free(object, from_arena);
    marks_free(object);
    if (from_arena)
        value_arena_give_back(&object->tree->arena, object->hiwmarks, object->hiwmark_count);
    while (object->properties) {
        struct property *property = object->properties;
        object->properties = property->next;
        property_free(property);
    }
    nicstat_schema_free(object->schema);
    stat_layout_unref(object->with_spans);
    free(object->description.bytes);
    free(object->hiwmark_ids);
    free(object->category);
    pthread_mutex_destroy(&object->lock);
    free(object);
}

void nicstat_close(struct nicstat_object *root)
{
    if (!root || root->parent)
        return;
    struct object_tree *tree = root->tree;
    for (struct nicstat_object *object = root, *next; object; object = next) {
        next = object->next;
        object_free(object, false);
    }
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    value_arena_close(&tree->arena);
    pthread_setcancelstate(state, &state);
    pthread_mutex_destroy(&tree->lock);
    free(tree);
}

static bool is_within(const struct nicstat_object *object, const struct nicstat_object *top)
{
    while (object && object != top)
        object = object->parent;
    return object;
}

static int take_schema(struct nicstat_object *object, const struct nicstat_schema *schema)
{
    if (schema && schema->failure)
        return schema->failure;
    if (!(object->schema = schema_copy(schema)))
        return -ENOMEM;
    const struct stat_layout *layout = object->schema->layout;
    if (!(object->hiwmark_ids = calloc(layout->count + 1, sizeof *object->hiwmark_ids)))
        return -ENOMEM;
    for (size_t id = 0; id < layout->count; id++) {
        const char *name = layout->stats[id].name;
        if (strncmp(name, "span.", strlen("span.")) == 0)
            return -EINVAL;
        if (strlen(object->path) + strlen(name) + sizeof "/" LONGEST_SUFFIX > NAME_SIZE)
            return -ENAMETOOLONG;
        if (layout->stats[id].kind == STAT_HIWMARK)
            object->hiwmark_ids[object->hiwmark_count++] = (int32_t)id;
    }
    return 0;
}

static int take_name(struct nicstat_object *object, const char *name, const char *category)
{
    const char *above = object->parent->path;
    int length =
        snprintf(object->path, sizeof object->path, "%s%s%s", above, *above ? "/" : "", name);
    if (length < 0 || length > FORMAT_LONGEST_PATH)
        return -ENAMETOOLONG;
    object->name = object->path + length - strlen(name);
    return (object->category = strdup(category ? category : "")) ? 0 : -ENOMEM;
}

static int enter_tree(struct nicstat_object *object)
{
    struct value_arena *arena = &object->tree->arena;
    struct nicstat_object **link = &object->parent->next;
    for (; is_within(*link, object->parent); link = &(*link)->next)
        if (strcmp((*link)->path, object->path) == 0)
            return -EEXIST;
    if (object->hiwmark_count &&
        !(object->hiwmarks = value_arena_take(arena, object->hiwmark_count)))
        return -ENOSPC;
    for (size_t i = 0; i < object->hiwmark_count; i++)
        object->hiwmarks[i] = NO_MAX;

    value_arena_begin_change(arena);
    object->serial = ++object->tree->last_serial;
    object->next = *link;
    *link = object;
    int error = records_publish(object);
    if (error) {
        *link = object->next;
        records_publish(object->tree->root);
    }
    return error;
}

struct nicstat_object *nicstat_register(struct nicstat_object *parent, const char *name,
                                        const char *category, const struct nicstat_schema *schema)
{
    if (!parent || !name_is_well_formed(name, RESERVED_IN_OBJECTS))
        return fail_with(-EINVAL);
    struct nicstat_object *object = calloc(1, sizeof *object);
    if (!object)
        return fail_with(-ENOMEM);
    pthread_mutex_init(&object->lock, NULL);
    object->tree = parent->tree;
    object->parent = parent;
    int error = take_name(object, name, category);
    if (!error)
        error = take_schema(object, schema);
    tree_lock(parent->tree);
    if (!error)
        error = enter_tree(object);
    if (error)
        object_free(object, true);
    tree_unlock(parent->tree);
    return error ? fail_with(error) : object;
}

void nicstat_unregister(struct nicstat_object *object)
{
    if (!object || !object->parent)
        return;
    struct nicstat_object *parent = object->parent;
    tree_lock(parent->tree);
    value_arena_begin_change(&parent->tree->arena);
    struct nicstat_object **link = &parent->next;
    while (*link != object)
        link = &(*link)->next;
    while (is_within(*link, object))
        *link = (*link)->next;
    for (struct nicstat_object *next; object != *link; object = next) {
        next = object->next;
        object_free(object, true);
    }
    /* Should this fail, viewers show nothing until a later change succeeds. */
    records_publish(parent->tree->root);
    tree_unlock(parent->tree);
}

/* Takes `fresh`, which may be NULL, and returns the property that is left over. */
static struct property *swap_property(struct nicstat_object *object, const char *key,
                                      struct property *fresh)
{
    struct property **link = &object->properties;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    struct property *old = *link;
    *link = old ? old->next : NULL;
    if (fresh) {
        fresh->next = *link;
        *link = fresh;
    }
    return old;
}

int nicstat_set_property(struct nicstat_object *object, const char *key, const char *value)
{
    if (!object || !object->parent || !key || !*key)
        return -EINVAL;
    struct property *property = value ? calloc(1, sizeof *property) : NULL;
    if (value &&
        (!property || !(property->key = strdup(key)) || !(property->value = strdup(value)))) {
        property_free(property);
        return -ENOMEM;
    }
    tree_lock(object->tree);
    value_arena_begin_change(&object->tree->arena);
    property = swap_property(object, key, property);
    int error = records_publish(object);
    if (error) {
        property = swap_property(object, key, property);
        records_publish(object);
    }
    tree_unlock(object->tree);
    property_free(property);
    return error;
}
