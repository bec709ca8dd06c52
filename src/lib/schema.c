#include "lib/schema.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STATS = UINT16_MAX };

struct nicstat_schema *nicstat_schema_new(void)
{
    struct nicstat_schema *schema = calloc(1, sizeof *schema);
    if (schema && (schema->layout = stat_layout_new()) && (schema->taken = stat_layout_new()))
        return schema;
    nicstat_schema_free(schema);
    return fail_with(-ENOMEM);
}

void nicstat_schema_free(struct nicstat_schema *schema)
{
    if (!schema)
        return;
    stat_layout_unref(schema->layout);
    stat_layout_unref(schema->taken);
    free(schema->facts);
    free(schema->highs);
    free(schema);
}

int nicstat_schema_size(const struct nicstat_schema *schema)
{
    return schema ? (int)schema->layout->count : -EINVAL;
}

static int make_room(struct nicstat_schema *schema, size_t more)
{
    if (more > MOST_STATS - schema->layout->count)
        return -ENOSPC;
    if (schema->layout->count + more < schema->capacity)
        return 0;
    size_t capacity = 2 * (schema->layout->count + more) + 1;
    struct stat_facts *facts = realloc(schema->facts, capacity * sizeof *facts);
    if (!facts)
        return -ENOMEM;
    schema->facts = facts;
    uint64_t *highs = realloc(schema->highs, capacity * sizeof *highs);
    if (!highs)
        return -ENOMEM;
    schema->highs = highs;
    schema->capacity = capacity;
    return 0;
}

static bool is_visible(char character)
{
    return (unsigned char)character > ' ' && character != '\x7f';
}

bool name_is_well_formed(const char *name, const char *reserved)
{
    if (!name || strpbrk(name, reserved))
        return false;
    for (;; name++) {
        size_t length = strcspn(name, ".");
        if (!length || !is_visible(name[0]) || !is_visible(name[length - 1]))
            return false;
        name += length;
        if (!*name)
            return true;
    }
}

static int check_name(const struct nicstat_schema *schema, const char *name)
{
    if (schema && schema->failure)
        return schema->failure;
    return schema && name_is_well_formed(name, RESERVED_IN_STATS) ? 0 : -EINVAL;
}

static int settle(struct nicstat_schema *schema, int result)
{
    if (schema && result < 0 && !schema->failure)
        schema->failure = result;
    return result;
}

static int take_name(struct nicstat_schema *schema, const char *name, unsigned labels)
{
    int error = labels_are_valid(labels) ? check_name(schema, name) : -EINVAL;
    if (error)
        return error;
    const struct stat_decl decl = stat_declare(name, STAT_COUNTER, STAT_UNIT_COUNT);
    int index = stat_layout_add(schema->taken, &decl);
    return index < 0 ? index : 0;
}

static int add(struct nicstat_schema *schema, const struct stat_decl *decl, unsigned labels)
{
    int error = make_room(schema, 1);
    int id = error ? error : stat_layout_add(schema->layout, decl);
    if (id >= 0) {
        schema->facts[id] = (struct stat_facts){.labels = labels, .queue = STAT_NONE};
        schema->highs[id] = 0;
    }
    return id;
}

int nicstat_declare(struct nicstat_schema *schema, const char *name, enum nicstat_kind kind,
                    unsigned labels)
{
    struct stat_decl decl = stat_declare(name, STAT_COUNTER, STAT_UNIT_COUNT);
    if (kind < NICSTAT_COUNTER || kind > NICSTAT_MAX ||
        !kind_from_public(kind_number(kind), &decl.kind))
        return settle(schema, -EINVAL);
    int error = take_name(schema, name, labels);
    return settle(schema, error ? error : add(schema, &decl, labels));
}

int nicstat_declare_hiwmark(struct nicstat_schema *schema, const char *name, int gauge)
{
    int error = take_name(schema, name, 0);
    if (error)
        return settle(schema, error);
    if (gauge < 0 || gauge >= nicstat_schema_size(schema) ||
        schema->layout->stats[gauge].kind != STAT_GAUGE)
        return settle(schema, -EINVAL);
    struct stat_decl decl = stat_declare(name, STAT_HIWMARK, STAT_UNIT_COUNT);
    decl.watches = gauge;
    return settle(schema, add(schema, &decl, schema->facts[gauge].labels));
}

static int add_bucket(struct nicstat_schema *schema, const char *name, unsigned labels,
                      uint64_t low, uint64_t high)
{
    char *whole;
    if ((high == UINT64_MAX ? asprintf(&whole, "%s[%" PRIu64 "+]", name, low)
                            : asprintf(&whole, "%s[%" PRIu64 "-%" PRIu64 "]", name, low, high)) < 0)
        return -ENOMEM;
    const struct stat_decl decl = stat_declare(whole, STAT_HISTOGRAM, STAT_UNIT_COUNT);
    int id = add(schema, &decl, labels);
    if (id >= 0)
        schema->highs[id] = high;
    free(whole);
    return id;
}

int nicstat_declare_histogram(struct nicstat_schema *schema, const char *name, unsigned labels,
                              const uint64_t *bounds, size_t count)
{
    const struct histogram_shape shape = histogram_explicit(bounds, (uint32_t)count);
    if (!bounds || count >= MOST_STATS || (labels & NICSTAT_BYTES) ||
        !histogram_shape_valid(&shape))
        return settle(schema, -EINVAL);
    int first = nicstat_schema_size(schema);
    int result = take_name(schema, name, labels);
    for (uint32_t i = 0; result >= 0 && i < shape.buckets; i++)
        result =
            add_bucket(schema, name, labels, histogram_low(&shape, i), histogram_high(&shape, i));
    if (result < 0)
        return settle(schema, result);
    schema->facts[first].buckets = shape.buckets;
    return first;
}

static void copy_facts(struct nicstat_schema *to, size_t first, const struct nicstat_schema *from)
{
    for (size_t i = 0; i < from->layout->count; i++) {
        to->facts[first + i] = from->facts[i];
        to->highs[first + i] = from->highs[i];
    }
}

static int nest_once(struct nicstat_schema *schema, const char *prefix,
                     const struct nicstat_schema *child)
{
    int result = make_room(schema, child->layout->count);
    if (result >= 0)
        result = stat_layout_nest(schema->taken, prefix, child->taken);
    if (result >= 0)
        result = stat_layout_nest(schema->layout, prefix, child->layout);
    if (result >= 0)
        copy_facts(schema, (size_t)result, child);
    return result;
}

static int nest_queue(struct nicstat_schema *schema, const char *prefix,
                      const struct nicstat_schema *child, int32_t queue)
{
    char *indexed;
    if (asprintf(&indexed, "%s[%" PRId32 "]", prefix, queue) < 0)
        return -ENOMEM;
    int first = nest_once(schema, indexed, child);
    free(indexed);
    for (int id = first; first >= 0 && id < nicstat_schema_size(schema); id++) {
        /* A stat has one queue, so a list cannot hold another. */
        if (schema->facts[id].queue != STAT_NONE)
            return -EINVAL;
        schema->facts[id].queue = queue;
    }
    return first;
}

int nicstat_nest(struct nicstat_schema *schema, const char *prefix,
                 const struct nicstat_schema *child, unsigned queues)
{
    int result = check_name(schema, prefix);
    if (result == 0)
        result = child && child != schema && queues <= MOST_STATS ? child->failure : -EINVAL;
    if (result < 0 || queues == 0)
        return settle(schema, result < 0 ? result : nest_once(schema, prefix, child));
    int first = nicstat_schema_size(schema);
    for (unsigned queue = 0; result >= 0 && queue < queues; queue++)
        result = nest_queue(schema, prefix, child, (int32_t)queue);
    return settle(schema, result < 0 ? result : first);
}

int schema_copy_stats(struct stat_layout *to, const struct stat_layout *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int index = stat_layout_add(to, &from->stats[i]);
        if (index < 0)
            return index;
    }
    return 0;
}

struct nicstat_schema *schema_copy(const struct nicstat_schema *schema)
{
    struct nicstat_schema *copy = nicstat_schema_new();
    if (!copy || !schema)
        return copy;
    size_t count = schema->layout->count;
    if (make_room(copy, count) || schema_copy_stats(copy->layout, schema->layout, count)) {
        nicstat_schema_free(copy);
        return NULL;
    }
    copy_facts(copy, 0, schema);
    return copy;
}
