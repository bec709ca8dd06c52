#include "analysis/episodes/parameters.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

#define QDISC_LIMITS "qlen_limit|backlog_limit|rate_limit"
#define CONNTRACK_MAX "conntrack_max"

const struct parameter *parameter_named(const struct parameters *parameters, const char *name)
{
    for (size_t i = 0; i < parameters->count; i++)
        if (strcmp(parameters->list[i].name, name) == 0)
            return &parameters->list[i];
    return NULL;
}

bool stat_is_parameter(const struct source_track *track, const struct stat_decl *decl)
{
    if (decl->kind != STAT_GAUGE)
        return false;
    if (track->traits->role == SOURCE_ROLE_QDISC)
        return text_matches(QDISC_LIMITS, decl->name);
    return track->traits->role == SOURCE_ROLE_SETTINGS || strcmp(decl->name, CONNTRACK_MAX) == 0;
}

static void add(struct parameters *parameters, const char *name, const char *value)
{
    if (!value[0])
        return;
    struct parameter *added = APPEND(parameters->list, parameters->count, parameters->capacity);
    text_copy(added->name, sizeof added->name, name);
    text_copy(added->value, sizeof added->value, value);
}

/* Several qdiscs give one list, with each value once. */
static void add_word(struct parameters *parameters, const char *name, const char *word)
{
    const struct parameter *known = parameter_named(parameters, name);
    if (!known) {
        add(parameters, name, word);
        return;
    }
    char *value = parameters->list[known - parameters->list].value;
    size_t size = strlen(word);
    for (const char *at = value; *at; at += strcspn(at, " "), at += *at == ' ')
        if (strcspn(at, " ") == size && strncmp(at, word, size) == 0)
            return;
    size_t length = strlen(value);
    if (length + 1 + size < PARAMETER_SIZE)
        snprintf(value + length, PARAMETER_SIZE - length, " %s", word);
}

static void add_switch(struct parameters *parameters, const char *name, bool is_on)
{
    add(parameters, name, is_on ? "on" : "off");
}

static void add_sizes(struct parameters *parameters, const struct device_state *device_state)
{
    const struct device_details *details = device_state->details;
    const struct {
        const char *name;
        uint64_t value;
    } sizes[] = {
        {"mtu", device_state->device->mtu}, {"speed", details->speed_mbit * UINT64_C(1000000)},
        {"rx_ring", details->rx_ring},      {"tx_ring", details->tx_ring},
        {"rx_queues", details->rx_queues},  {"tx_queues", details->tx_queues},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (!sizes[i].value)
            continue;
        add(parameters, sizes[i].name, format_integer(sizes[i].value).text);
        parameters->list[parameters->count - 1].is_announced = true;
    }
}

/* These have the names that ethtool takes. */
static void add_driver_settings(struct parameters *parameters, const struct device_details *details)
{
    static const char *const offloads[OFFLOAD_COUNT] = {
        "rx-checksum", "tx-checksum", "sg",     "tso",    "gso",    "gro",
        "lro",         "rxvlan",      "txvlan", "ntuple", "rxhash",
    };
    if (details->speed_mbit)
        add(parameters, "duplex", details->half_duplex ? "half" : "full");
    if (details->knows_coalescing) {
        add_switch(parameters, "adaptive-rx", details->adaptive_rx);
        add_switch(parameters, "adaptive-tx", details->adaptive_tx);
        add(parameters, "rx-usecs", format_integer(details->rx_usecs).text);
        add(parameters, "rx-frames", format_integer(details->rx_frames).text);
        add(parameters, "tx-usecs", format_integer(details->tx_usecs).text);
        add(parameters, "tx-frames", format_integer(details->tx_frames).text);
    }
    if (details->knows_pause) {
        add_switch(parameters, "pause-autoneg", details->pause_autoneg);
        add_switch(parameters, "pause-rx", details->pause_rx);
        add_switch(parameters, "pause-tx", details->pause_tx);
    }
    for (size_t i = 0; i < OFFLOAD_COUNT; i++)
        if (details->known_offloads >> i & 1)
            add_switch(parameters, offloads[i], details->offloads >> i & 1);
}

static void add_stat(struct parameters *parameters, const struct source_track *track, size_t index)
{
    const struct stat_decl *decl = track_decl(track, index);
    const struct stat_value *value = stat_set_value(track->block->set, index);
    bool is_qdisc = track->traits->role == SOURCE_ROLE_QDISC;
    if (!(value->flags & STAT_PRESENT) || decl->remainder)
        return;
    /* Every qdisc that queues has a length, and its instance begins with its kind. */
    if (is_qdisc && decl->instance && strcmp(decl->name, "qlen") == 0)
        add_word(parameters, "qdisc",
                 format_short("%.*s", (int)strcspn(decl->instance, " "), decl->instance).text);
    if (!stat_is_parameter(track, decl))
        return;
    const char *prefix = is_qdisc                                 ? "qdisc_"
                         : strcmp(decl->name, CONNTRACK_MAX) == 0 ? "net.netfilter.nf_"
                                                                  : "";
    add_word(parameters, format_short("%s%s", prefix, decl->name).text,
             format_short("%" PRId64, (int64_t)value->raw).text);
}

static void add_properties(struct parameters *parameters, const struct buffer *all)
{
    for (size_t at = 0, value; at < all->length; at = value + strlen(all->data + value) + 1) {
        value = at + strlen(all->data + at) + 1;
        if (value >= all->length)
            return;
        add(parameters, all->data + at, all->data + value);
    }
}

void parameters_find(struct parameters *parameters, const struct device_state *device_state)
{
    parameters->count = 0;
    if (device_state_name(device_state)) {
        add(parameters, "driver", device_state->details->driver);
        add(parameters, "driver_version", device_state->details->version);
        add(parameters, "firmware", device_state->details->firmware);
        add_sizes(parameters, device_state);
        add_driver_settings(parameters, device_state->details);
    }
    for (const struct source_track *track = device_state->tracks;
         track < device_state->tracks + device_state->track_count; track++) {
        for (size_t i = 0; i < track_stat_count(track); i++)
            if (track_decl(track, i)->kind == STAT_GAUGE)
                add_stat(parameters, track, i);
        if (track->traits->role == SOURCE_ROLE_SETTINGS)
            add_properties(parameters, &track->block->remarks->properties);
        if (track->traits->role == SOURCE_ROLE_QDISC &&
            strstr(track->block->remarks->message, "no qdisc") &&
            device_state->device->origin == ORIGIN_KERNEL && device_state_name(device_state) &&
            !parameter_named(parameters, "qdisc"))
            add(parameters, "qdisc", "none");
    }
}
