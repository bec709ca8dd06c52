#include "sources/dpdk/dpdk_past_cut.h"

#include "util/alloc.h"

enum { MAX_NAMES = 4096 };

/* Returns whether there was room for all. */
static bool learn_names(struct dpdk_past_cut *past, struct json_object *xstats, bool began_at_zero)
{
    if (!past->names)
        past->names = must_have(json_object_new_object());
    json_object_object_foreach(xstats, name, value)
    {
        (void)value;
        if (dpdk_member(past->names, name))
            continue;
        if (json_object_object_length(past->names) == MAX_NAMES)
            return false;
        json_object_object_add(past->names, name,
                               must_have(json_object_new_boolean(began_at_zero)));
    }
    return true;
}

static void add_missing(const struct dpdk_past_cut *past, const struct dpdk_reply *nonzero,
                        struct dpdk_reply *xstats)
{
    json_object_object_foreach(past->names, name, began_at_zero)
    {
        (void)began_at_zero;
        struct json_object *value = NULL;
        bool is_listed = json_object_object_get_ex(nonzero->value, name, &value);
        if (!dpdk_member(xstats->value, name) && (is_listed || !nonzero->seems_cut))
            json_object_object_add(xstats->value, name,
                                   is_listed ? json_object_get(value)
                                             : must_have(json_object_new_uint64(0)));
    }
}

void dpdk_past_cut_add(struct dpdk_past_cut *past, struct dpdk_client *client, int32_t port,
                       struct dpdk_reply *xstats)
{
    struct dpdk_reply nonzero;
    if (xstats->value && !xstats->seems_cut) {
        dpdk_past_cut_forget(past);
    } else if (xstats->value && dpdk_client_ask_nonzero(client, port, &nonzero) == DPDK_FINE) {
        bool has_room = learn_names(past, xstats->value, false) &&
                        learn_names(past, nonzero.value, !past->missed_some);
        add_missing(past, &nonzero, xstats);
        xstats->seems_cut = nonzero.seems_cut || !has_room;
        xstats->window.ended = nonzero.window.ended;
        json_object_put(nonzero.value);
    }
    past->missed_some = !xstats->value || xstats->seems_cut;
}

bool dpdk_past_cut_began_at_zero(const struct dpdk_past_cut *past, const char *name)
{
    return json_object_get_boolean(dpdk_member(past->names, name));
}

void dpdk_past_cut_forget(struct dpdk_past_cut *past)
{
    json_object_put(past->names);
    *past = (struct dpdk_past_cut){0};
}
