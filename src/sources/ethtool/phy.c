/* The `phy` source: the counters of `ethtool --phy-statistics`. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/ethtool/ethtool_counters.h"
#include "util/alloc.h"

/*
 * Most PHY registers clear when read, and most drivers add them up, so that reading harms nobody.
 * These names give away the drivers that pass registers on as they are. Their values cannot be
 * differenced, and reading them may take counts from other tools.
 */
static const char *const bare_registers[] = {
    "phy_symbol_error_count",   /* nxp-tja11xx */
    "phy_link_status_drop_cnt", /* nxp-c45-tja11xx */
    "100btx_rx_err",            /* nxp-cbtx */
};

/* smsc's only counter is a bare register too, but one that runs on and wraps. */
#define WRAPPING_REGISTER "phy_symbol_errors"

struct phy_state {
    struct recheck recheck;
    const char *refusal;  /* why it is not read, or NULL */
    uint64_t layout_hash; /* of its names */
};

static void *phy_open(const struct source_paths *paths)
{
    (void)paths;
    struct ethtool_io *io = xcalloc(1, sizeof *io);
    ethtool_io_init(io, ETHTOOL_PHY_COUNTERS);
    return io;
}

static void phy_close(void *shared)
{
    ethtool_io_close(shared);
    free(shared);
}

static enum source_status refuse(struct source_call *call, const char *why)
{
    struct phy_state *state = call->state;
    state->refusal = why;
    recheck_later(&state->recheck, call->device);
    return source_call_say(call, SOURCE_UNSUPPORTED, "%s", why);
}

static enum source_status failure(struct source_call *call, int result)
{
    if (result == -EOPNOTSUPP)
        return refuse(call, "the driver has no PHY counters");
    if (result == -EAGAIN || result == -ENODEV)
        ((struct phy_state *)call->state)->recheck.at = 0;
    if (result == -EAGAIN)
        return SOURCE_CHANGED;
    const char *what = "ethtool --phy-statistics";
    return result == -ENODEV ? source_call_no_device(call, what)
                             : source_call_errno(call, -result, what);
}

static bool has_bare_registers(const char *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t known = 0; known < COUNT_OF(bare_registers); known++)
            if (strncmp(names + i * ETHTOOL_NAME_SIZE, bare_registers[known], ETHTOOL_NAME_SIZE) ==
                0)
                return true;
    return false;
}

static void add_facts(struct stat_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        struct stat_decl *decl = &layout->stats[i];
        decl->no_value = UINT64_MAX; /* the PHY did not answer */
        if (!decl->meaning)
            decl->meaning = "Counted by the PHY, between the MAC and the cable.";
        if (layout->count == 1 && strcmp(decl->name, WRAPPING_REGISTER) == 0)
            decl->width = 16;
    }
}

static enum source_status phy_describe(struct source_call *call, struct stat_layout *layout)
{
    struct ethtool_io *io = call->shared;
    struct phy_state *state = call->state;
    int result = ethtool_io_select(io, call->device->ifindex);
    int count = result ? result : ethtool_io_count(io);
    *state = (struct phy_state){0};
    /* A driver that has never heard of this set of counters may answer with any error. */
    if (count <= 0)
        return failure(call, result || count == -ENODEV ? count : -EOPNOTSUPP);

    const char *names;
    result = ethtool_io_names(io, (uint32_t)count, &names);
    if (result == 0)
        state->layout_hash = ethtool_counters_hash(names, (uint32_t)count);
    if (result == 0 && has_bare_registers(names, (size_t)count))
        return refuse(call, "not read, as that may clear this PHY's counters");
    /* What is known of the MAC's driver does not hold for the PHY's. */
    if (result == 0)
        result = ethtool_counters_declare(io, names, (uint32_t)count, "", layout);
    if (!ethtool_io_still_selected(io))
        result = -EAGAIN;
    if (result)
        return failure(call, result);
    add_facts(layout);
    recheck_later(&state->recheck, call->device);
    return SOURCE_OK;
}

static enum source_status phy_sample(struct source_call *call, struct stat_reading *readings,
                                     size_t count)
{
    struct ethtool_io *io = call->shared;
    struct phy_state *state = call->state;
    const struct device *device = call->device;
    if (recheck_is_due(&state->recheck, device, call->asked_at)) {
        if (state->recheck.at == 0 || ethtool_io_select(io, device->ifindex) ||
            !ethtool_counters_are_same(io, state->layout_hash))
            return SOURCE_CHANGED;
        recheck_later(&state->recheck, device);
    }
    if (state->refusal)
        return source_call_say(call, SOURCE_UNSUPPORTED, "%s", state->refusal);
    /* The name is looked up first, as reading another device's PHY might clear its counters. */
    int result = ethtool_io_select(io, device->ifindex);
    if (result == 0)
        result = ethtool_counters_read(io, readings, count);
    return result ? failure(call, result) : SOURCE_OK;
}

const struct source phy_source = {
    .name = "phy",
    .summary = "the PHY's own counters",
    .scope = SCOPE_DEVICE,
    .lack_lasts = true,
    .state_size = sizeof(struct phy_state),
    .open = phy_open,
    .close = phy_close,
    .describe = phy_describe,
    .sample = phy_sample,
};
