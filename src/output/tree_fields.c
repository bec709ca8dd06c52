#include "output/tree_fields.h"

#include <inttypes.h>
#include <math.h>

#include "util/alloc.h"

enum tree_figure_field {
    TYPE,
    NAME,
    DEVICE,
    DRIVER,
    QUEUE,
    PARENT,
    RELATION,
    DEPTH,
    COUNTED,
    LOWER_BOUND,
    DELTA,
    RATE
};

static const struct {
    const char *name;
    enum tree_figure_field field;
    enum stat_dir dir;
    enum node_figure figure;
} fields[] = {
    {.name = "type", TYPE},
    {.name = "name", NAME},
    {.name = "device", DEVICE},
    {.name = "driver", DRIVER},
    {.name = "queue", QUEUE},
    {.name = "parent", PARENT},
    {.name = "relation", RELATION},
    {.name = "depth", DEPTH},
    {.name = "counted", COUNTED},
    {"rx_packets", DELTA, STAT_RX, NODE_PACKETS},
    {"rx_bytes", DELTA, STAT_RX, NODE_BYTES},
    {"rx_drops", DELTA, STAT_RX, NODE_DROPS},
    {"rx_errors", DELTA, STAT_RX, NODE_ERRORS},
    {"tx_packets", DELTA, STAT_TX, NODE_PACKETS},
    {"tx_bytes", DELTA, STAT_TX, NODE_BYTES},
    {"tx_drops", DELTA, STAT_TX, NODE_DROPS},
    {"tx_errors", DELTA, STAT_TX, NODE_ERRORS},
    {"rx_packets_rate", RATE, STAT_RX, NODE_PACKETS},
    {"rx_bytes_rate", RATE, STAT_RX, NODE_BYTES},
    {"tx_packets_rate", RATE, STAT_TX, NODE_PACKETS},
    {"tx_bytes_rate", RATE, STAT_TX, NODE_BYTES},
    {.name = "lower_bound", LOWER_BOUND},
};

const char *tree_field_name(size_t field)
{
    return field < COUNT_OF(fields) ? fields[field].name : NULL;
}

static struct tree_field text(const char *text)
{
    return (struct tree_field){.text = text && text[0] ? text : NULL};
}

static struct tree_field integer(bool known, uint64_t value)
{
    return (struct tree_field){.figure = known ? format_short("%" PRIu64, value)
                                               : (struct short_text){""}};
}

static struct tree_field flag(bool value)
{
    return (struct tree_field){.figure = format_short("%s", value ? "true" : ""), .is_flag = true};
}

static bool has_lower_bound(const struct tree_node *node)
{
    uint16_t flags = 0;
    for (size_t i = 0; i < NODE_FIGURES; i++)
        flags |= node->figures[STAT_RX][i].flags | node->figures[STAT_TX][i].flags;
    return flags & STAT_LOWER_BOUND;
}

struct tree_field tree_field(const struct tree *tree, const struct tree_node *node, size_t field)
{
    static const char *const types[] = {"device", "queue", "group", "total"};
    static const char *const relations[] = {NULL, "member", "sum", "upper", "queue", "queue"};
    const struct stat_value *value = &node->figures[fields[field].dir][fields[field].figure];
    switch (fields[field].field) {
    case TYPE:
        return text(types[node->type]);
    case NAME:
        return text(node->name);
    case DEVICE:
        return text(node->device_state ? node->device_state->label : NULL);
    case DRIVER:
        return text(node->device_state ? device_state_driver(node->device_state) : NULL);
    case QUEUE:
        return integer(node->queue != STAT_NONE, (uint64_t)node->queue);
    case PARENT:
        return text(node->parent == NO_PARENT ? NULL : tree->nodes[node->parent].name);
    case RELATION:
        return text(relations[node->relation]);
    case DEPTH:
        return integer(true, (uint64_t)node->depth);
    case COUNTED:
        return flag(node->is_counted);
    case LOWER_BOUND:
        return flag(has_lower_bound(node));
    case DELTA:
        return integer(value->flags & STAT_COUNTED, value->count);
    default:
        return isnan(value->rate) ? text(NULL)
                                  : (struct tree_field){.figure = format_decimal(value->rate)};
    }
}
