/* The `linkdown` source: why a NIC that is up has no carrier, where its driver tells. */
#include <stdlib.h>
#include <string.h>

#include "sources/kernel/genl_family.h"
#include "util/alloc.h"

/* From linux/ethtool_netlink.h. */
enum { LINKSTATE_GET = 6, HEADER = 1, DEV_INDEX = 1, EXT_STATE = 5, EXT_SUBSTATE };
enum { MAX_DETAILS = 7 };

/* By the kernel's state, and then by its substate, which counts from 1. */
/* clang-format off */
static const struct reason {
    const char *text, *details[MAX_DETAILS];
} reasons[] = {
    {"autonegotiation failed", {"no partner", "no acknowledgement", "next page exchange failed",
        "no partner in forced mode", "FEC mismatch", "no common mode"}},
    {"link training failed", {"no frame lock", "timed out", "the partner's receiver is not ready", "remote fault"}},
    {"logical mismatch", {"no block lock", "no alignment marker lock", "lanes not aligned",
        "no Firecode FEC lock", "no Reed-Solomon FEC lock"}},
    {"bad signal", {"many physical errors", "unsupported rate", "reference clock lost", "loss of signal"}},
    {.text = "no cable"},
    {"cable fault", {"unsupported cable", "cable test failed"}},
    {.text = "the module's EEPROM cannot be read"},
    {.text = "calibration failed"},
    {.text = "power budget exceeded"},
    {.text = "overheated"},
    {"module fault", {"module not ready"}},
};
/* clang-format on */

struct linkdown_source {
    struct genl_family family;
    struct buffer text, properties;
};

/* The kernel's numbers, or -1 for none. */
struct down_reason {
    int state, substate;
};

struct linkdown_state {
    bool has_reason, is_down;
    struct recheck recheck;
    struct down_reason last;
};

static bool lacks_carrier(const struct device *link)
{
    return link->up && !link->carrier && !link->kind[0] && !link->is_removed;
}

static bool linkdown_is_needed(const struct source_paths *paths, const struct device_list *links)
{
    (void)paths;
    for (size_t i = 0; i < links->count; i++)
        if (lacks_carrier(&links->devices[i]))
            return true;
    return false;
}

static void *linkdown_open(const struct source_paths *paths)
{
    (void)paths;
    struct linkdown_source *source = xcalloc(1, sizeof *source);
    source->family.name = "ethtool";
    return source;
}

static void linkdown_close(void *shared)
{
    struct linkdown_source *source = shared;
    genl_family_close(&source->family);
    buffer_free(&source->text);
    buffer_free(&source->properties);
    free(source);
}

static int byte_of(struct attr attr)
{
    return attr.size ? (unsigned char)attr.data[0] : -1;
}

static void take_reason(struct attr reply, void *context)
{
    *(struct down_reason *)context = (struct down_reason){byte_of(attr_find(reply, EXT_STATE)),
                                                          byte_of(attr_find(reply, EXT_SUBSTATE))};
}

static struct down_reason ask(struct genl_family *family, int ifindex)
{
    struct attr_writer header = {0};
    struct attr_writer request = {0};
    attr_put_u32(&header, DEV_INDEX, (uint32_t)ifindex);
    attr_put_nest(&request, HEADER, &header);
    struct down_reason reason = {-1, -1};
    (void)genl_family_ask(family, LINKSTATE_GET, FAMILY_ONE, &request, take_reason, &reason);
    return reason;
}

static void put_in_words(struct buffer *out, struct down_reason reason)
{
    buffer_clear(out);
    if ((size_t)reason.state >= COUNT_OF(reasons)) {
        buffer_printf(out, "reason %d", reason.state);
        return;
    }
    const struct reason *known = &reasons[reason.state];
    buffer_puts(out, known->text);
    if (reason.substate > 0 && reason.substate <= MAX_DETAILS &&
        known->details[reason.substate - 1])
        buffer_printf(out, " (%s)", known->details[reason.substate - 1]);
}

/* A driver forgets the reason when the carrier returns, so the last one is kept here. */
static enum source_status linkdown_list(struct source_call *call, struct listing *listing)
{
    struct linkdown_source *source = call->shared;
    struct linkdown_state *state = call->state;
    struct down_reason now = {-1, -1};
    /* A port may stay unplugged for years, and each request holds the lock of all links. */
    if (lacks_carrier(call->device) &&
        (call->is_for_mark || recheck_is_due(&state->recheck, call->device, call->asked_at))) {
        now = ask(&source->family, call->device->ifindex);
        recheck_later(&state->recheck, call->device);
    } else if (lacks_carrier(call->device) && state->is_down) {
        now = state->last;
    }
    bool is_news =
        now.state >= 0 && (!state->is_down || memcmp(&now, &state->last, sizeof now) != 0);
    state->is_down = now.state >= 0;
    if (is_news) {
        state->has_reason = true;
        state->last = now;
    }
    if (!state->has_reason)
        return source_call_say(call, SOURCE_UNSUPPORTED, "the driver has given no reason");
    put_in_words(&source->text, state->last);
    if (is_news)
        event_add(&call->events, EVENT_LINK, call->device->name, "no carrier: %s",
                  source->text.data);
    buffer_clear(&source->properties);
    properties_add(&source->properties, "last down", source->text.data);
    call->properties = &source->properties;
    struct stat_decl decl = stat_declare("down_reason", STAT_GAUGE, STAT_UNIT_COUNT);
    decl.meaning = "0 while the link has a carrier, else 1 more than the kernel's number for the "
                   "reason. The events have it in words.";
    listing_add(listing, &decl, (uint64_t)now.state + 1);
    return SOURCE_OK;
}

const struct source linkdown_source = {
    .name = "linkdown",
    .summary = "the driver's reason that a link has no carrier",
    .scope = SCOPE_DEVICE,
    .only_on_nics = true,
    .state_size = sizeof(struct linkdown_state),
    .is_needed = linkdown_is_needed,
    .open = linkdown_open,
    .close = linkdown_close,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = linkdown_list,
};
