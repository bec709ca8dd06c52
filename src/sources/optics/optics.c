/* The `optics` source: the monitors of a NIC's transceiver, and its own thresholds for them. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/genl_family.h"
#include "sources/optics/module.h"
#include "util/alloc.h"
#include "util/format.h"

/* From linux/ethtool_netlink.h. */
enum { MODULE_EEPROM_GET = 31, DEV_INDEX = 1 };
enum { HEADER = 1, OFFSET, LENGTH, PAGE, BANK, I2C_ADDRESS, DATA };

static const struct {
    const char *name, *meaning, *in_dbm;
} monitors[MONITOR_COUNT] = {
    {"temperature_mdegc",
     .meaning = "The module's temperature, in thousandths of a degree Celsius."},
    {"supply_uv", .meaning = "The module's supply, in microvolts."},
    {"bias_ua", .meaning = "The laser's current, in microamperes. It rises as the laser ages."},
    {"tx_power_nw", "The light that the lane sends, in nanowatts.", "tx_power_mdbm"},
    {"rx_power_nw",
     "The light that the lane receives, in nanowatts. Too little means a dirty or "
     "damaged fibre, or a failing far end.",
     "rx_power_mdbm"},
};

static const char *const threshold_names[THRESHOLD_COUNT] = {"high_alarm", "low_alarm",
                                                             "high_warning", "low_warning"};

struct optics_source {
    struct genl_family family;
    struct buffer properties;
    uint64_t round;
    int ifindex;
};

struct optics_state {
    uint64_t round; /* in which it was last read */
    uint32_t revision;
    bool is_known;
    int error;
    struct module module;
    struct module_reading reading;
};

struct eeprom_reply {
    uint8_t *bytes;
    size_t size;
    bool is_whole;
};

static void *optics_open(const struct source_paths *paths)
{
    (void)paths;
    struct optics_source *source = xcalloc(1, sizeof *source);
    source->family.name = "ethtool";
    return source;
}

static void optics_close(void *shared)
{
    struct optics_source *source = shared;
    genl_family_close(&source->family);
    buffer_free(&source->properties);
    free(source);
}

static void optics_prepare(void *shared, const struct device_list *devices)
{
    (void)devices;
    ((struct optics_source *)shared)->round++;
}

static void take_bytes(struct attr reply, void *context)
{
    struct eeprom_reply *wanted = context;
    struct attr data = attr_find(reply, DATA);
    wanted->is_whole = data.size == wanted->size;
    if (wanted->is_whole)
        memcpy(wanted->bytes, data.data, data.size);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): take_bytes() fills them. */
static int read_eeprom(void *context, struct eeprom_place place, uint8_t *bytes, size_t size)
{
    struct optics_source *source = context;
    struct attr_writer header = {0};
    struct attr_writer request = {0};
    attr_put_u32(&header, DEV_INDEX, (uint32_t)source->ifindex);
    attr_put_nest(&request, HEADER, &header);
    attr_put_u32(&request, OFFSET, place.offset);
    attr_put_u32(&request, LENGTH, (uint32_t)size);
    attr_put(&request, PAGE, &place.page, 1);
    attr_put(&request, I2C_ADDRESS, &place.address, 1);
    struct eeprom_reply reply = {bytes, size, false};
    int error = genl_family_ask(&source->family, MODULE_EEPROM_GET, FAMILY_ONE, &request,
                                take_bytes, &reply);
    return error || reply.is_whole ? error : -EINVAL;
}

/* Without a carrier, no event tells that the module has been swapped. */
static void read_module(struct optics_source *source, struct optics_state *state,
                        const struct device *link)
{
    const struct eeprom eeprom = {read_eeprom, source};
    source->ifindex = link->ifindex;
    bool is_known = state->is_known && state->revision == link->revision && link->carrier;
    state->error = is_known ? 0 : module_identify(&state->module, &eeprom);
    if (state->error == 0)
        state->error = module_read(&state->module, &eeprom, &state->reading);
    state->is_known = state->error == 0;
    state->revision = link->revision;
    state->round = source->round;
}

static void list_level(struct listing *listing, const char *name, const char *lane,
                       const char *meaning, int64_t value)
{
    struct stat_decl decl = stat_declare(name, STAT_GAUGE, STAT_UNIT_COUNT);
    decl.instance = lane;
    decl.meaning = meaning;
    listing_add(listing, &decl, (uint64_t)value);
}

static void list_monitor(struct listing *listing, const struct optics_state *state,
                         enum module_monitor at)
{
    const struct module *module = &state->module;
    bool has_lanes = (int)at >= FIRST_OF_LANES;
    for (unsigned lane = 0; lane < MAX_LANES; lane++) {
        if (!((has_lanes ? module->lanes : 1) >> lane & 1))
            continue;
        const struct short_text number = format_short("%u", lane + 1);
        int64_t value = state->reading.values[at][lane];
        list_level(listing, monitors[at].name, has_lanes ? number.text : NULL, monitors[at].meaning,
                   value);
        if (monitors[at].in_dbm && value > 0)
            list_level(listing, monitors[at].in_dbm, number.text,
                       "The same power in thousandths of a dBm. A dark lane has none.",
                       llround(1e4 * log10((double)value / 1e6)));
    }
    for (size_t i = 0; (module->has_thresholds >> at & 1) && i < THRESHOLD_COUNT; i++)
        list_level(listing, format_short("%s_%s", monitors[at].name, threshold_names[i]).text, NULL,
                   "A threshold that the module's maker set for this monitor.",
                   module->thresholds[at][i]);
}

/* An empty cage answers with any error that its driver likes, so none is a failure. */
static enum source_status explain(struct source_call *call, int error)
{
    const char *why = error == EPERM        ? "reading a module needs CAP_NET_ADMIN"
                      : error == EOPNOTSUPP ? "the driver or the kernel cannot read modules"
                      : error == EPROTO     ? "the module is of an unknown kind"
                                            : NULL;
    return why ? source_call_say(call, SOURCE_UNSUPPORTED, "%s", why)
               : source_call_say(call, SOURCE_UNSUPPORTED, "no module answers: %s",
                                 strerror(error));
}

static enum source_status optics_list(struct source_call *call, struct listing *listing)
{
    struct optics_source *source = call->shared;
    struct optics_state *state = call->state;
    if (state->round != source->round)
        read_module(source, state, call->device);
    const struct module *module = &state->module;
    buffer_clear(&source->properties);
    call->properties = &source->properties;
    if (state->error)
        return explain(call, -state->error);
    properties_add(
        &source->properties, "module",
        format_short("%s %s (%s)", module->vendor, module->part, module->standard_name).text);
    if (!state->reading.monitors)
        return source_call_say(call, SOURCE_UNSUPPORTED,
                               "the module has no monitors, or is not ready");
    for (enum module_monitor at = 0; at < MONITOR_COUNT; at++)
        if (state->reading.monitors >> at & 1)
            list_monitor(listing, state, at);
    if ((module->monitors & ~state->reading.monitors) >> FIRST_OF_LANES)
        source_call_say(call, SOURCE_OK, "the driver cannot read the module's lanes");
    return SOURCE_OK;
}

const struct source optics_source = {
    .name = "optics",
    .summary = "a transceiver's power, bias and temperature; see --optics",
    .scope = SCOPE_DEVICE,
    .off_by_default = true,
    .only_on_nics = true,
    /* The bus is slow, and the driver holds the lock of all links while it reads. */
    .least_period = 30 * SECOND,
    .state_size = sizeof(struct optics_state),
    .open = optics_open,
    .close = optics_close,
    .prepare = optics_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = optics_list,
};
