/* The `std` source: the counters that ethtool's netlink family names alike for every driver. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sources/ethtool/std_io.h"
#include "util/alloc.h"
#include "util/format.h"

/* Once this many devices have been asked in one round, dumps tell which others are worth it. */
enum { SCANS_BEFORE_DUMPS = 8 };

enum { ALL_REQUESTS = (1 << STD_REQUESTS) - 1 };

struct std_source {
    struct std_io io;
    uint64_t round;
    size_t scans; /* in this round */
    bool may_dump;
    /* This round's dumps, by request; `dumped` has a bit for each that ran to its end. */
    struct dump_cache dumps[STD_REQUESTS];
    unsigned dumped;

    /* Of the device that was read last. */
    struct dump_cache replies;
    enum std_request failed_request;
};

struct std_state {
    struct recheck recheck;
    uint64_t round;
    unsigned answers; /* a bit for each request that has brought counters */
    int groups_error; /* every device answers that request, so an error is not the driver's lack */
};

static void *std_open(const struct source_paths *paths)
{
    (void)paths;
    struct std_source *source = xcalloc(1, sizeof *source);
    source->io.family.name = "ethtool";
    return source;
}

static void std_close(void *shared)
{
    struct std_source *source = shared;
    genl_family_close(&source->io.family);
    for (size_t i = 0; i < STD_REQUESTS; i++)
        dump_cache_free(&source->dumps[i]);
    dump_cache_free(&source->replies);
    free(source);
}

static void std_prepare(void *shared, const struct device_list *devices)
{
    struct std_source *source = shared;
    source->round++;
    source->scans = source->dumped = 0;
    source->may_dump = worth_a_dump(devices);
}

static void dump_all(struct std_source *source)
{
    for (enum std_request request = 0; request < STD_REQUESTS; request++) {
        struct dump_cache *dump = &source->dumps[request];
        dump->count = 0;
        int result = std_io_ask(&source->io, request, 0, dump);
        dump_cache_sort(dump);
        /* One device's error ends a dump, and says nothing of those after it. */
        source->dumped |= (unsigned)(result == 0) << request;
    }
}

static unsigned worth_trying(struct std_source *source, int ifindex)
{
    if (source->scans++ == SCANS_BEFORE_DUMPS && source->may_dump)
        dump_all(source);
    unsigned requests = ALL_REQUESTS;
    for (enum std_request request = 0; request < STD_REQUESTS; request++)
        if ((source->dumped >> request & 1) &&
            !dump_cache_of(&source->dumps[request], ifindex).count)
            requests &= ~(1U << request);
    return requests;
}

static void read_device(struct std_source *source, struct std_state *state,
                        const struct device *device, int64_t now)
{
    unsigned requests = state->answers;
    if (recheck_is_due(&state->recheck, device, now)) {
        requests |= worth_trying(source, device->ifindex);
        recheck_later(&state->recheck, device);
    }
    struct dump_cache *replies = &source->replies;
    replies->count = 0;
    replies->error = 0;
    replies->window = (struct read_window){now, now};
    if (!requests)
        return;
    replies->window.begun = clock_monotonic();
    for (enum std_request request = 0; request < STD_REQUESTS; request++) {
        unsigned bit = 1U << request;
        if (!(requests & bit))
            continue;
        size_t before = replies->count;
        int result = std_io_ask(&source->io, request, device->ifindex, replies);
        if (request == STD_ASK_GROUPS)
            state->groups_error = result;
        /* Drivers refuse what they lack in many ways, so only what has worked can fail. */
        if (result && result != -EOPNOTSUPP && (state->answers & bit)) {
            replies->error = result;
            source->failed_request = request;
        } else if (replies->count > before) {
            state->answers |= bit;
        } else if (result) {
            state->answers &= ~bit;
        }
    }
    replies->window.ended = clock_monotonic();
    dump_cache_sort(replies);
}

static void list_counters(struct listing *listing, const struct std_fields *fields,
                          const struct numbers *numbers)
{
    struct field_stats listed = field_stats_none();
    for (size_t at = 0; at < fields->count; at++) {
        if (!numbers_has(numbers, at))
            continue;
        struct stat_decl decl = field_declare(fields->list, at, &listed);
        listed.of[at] = listing_add(listing, &decl, numbers->values[at]);
    }
}

/* The kernel has added the lanes up already, so they are no shards. */
static void list_with_lanes(struct listing *listing, struct stat_decl decl,
                            const struct numbers *numbers)
{
    decl.part_of = listing_add(listing, &decl, numbers->values[STD_TOTAL]);
    for (size_t at = STD_FIRST_LANE; at < STD_LOW && numbers_has(numbers, at); at++) {
        const struct short_text lane = format_short("lane%zu", at - STD_FIRST_LANE);
        struct stat_decl part = decl;
        part.instance = lane.text;
        listing_add(listing, &part, numbers->values[at]);
    }
}

/* As the ethtool program prints them. */
static struct short_text bucket_name(enum std_section section, uint64_t low, uint64_t high)
{
    const char *stem = std_fields[section].list->name;
    if (section == STD_FEC_BINS)
        return low == high ? format_short("%s%" PRIu64, stem, low)
                           : format_short("%s%" PRIu64 "_to_%" PRIu64, stem, low, high);
    if (high == 0)
        return format_short("%s%" PRIu64 "toMaxOctets", stem, low);
    return low == 0 ? format_short("%s%" PRIu64 "Octets", stem, high)
                    : format_short("%s%" PRIu64 "to%" PRIu64 "Octets", stem, low, high);
}

static void list_bucket(struct listing *listing, enum std_section section,
                        const struct numbers *numbers)
{
    uint64_t low = numbers->values[STD_LOW];
    uint64_t high = numbers->values[STD_HIGH];
    const struct short_text name = bucket_name(section, low, high);
    struct stat_decl decl = field_declare(std_fields[section].list, 0, NULL);
    decl.name = name.text;
    decl.bucket = (struct stat_bucket){true, low, high < low ? UINT64_MAX : high};
    list_with_lanes(listing, decl, numbers);
}

static void list_row(struct listing *listing, const struct reply_row *row)
{
    enum std_section section = (enum std_section)(row->key >> 32);
    const struct std_fields *fields = &std_fields[section];
    if (section == STD_FEC)
        list_with_lanes(listing, field_declare(fields->list, (uint32_t)row->key, NULL),
                        &row->numbers);
    else if (section == STD_RX_SIZES || section == STD_TX_SIZES || section == STD_FEC_BINS)
        list_bucket(listing, section, &row->numbers);
    else
        list_counters(listing, fields, &row->numbers);
}

static enum source_status explain_lack(struct source_call *call, int groups_error)
{
    if (groups_error == 0)
        return source_call_say(call, SOURCE_UNSUPPORTED, "the driver reports no standard counters");
    if (groups_error == -EOPNOTSUPP)
        return source_call_say(call, SOURCE_UNSUPPORTED,
                               "the kernel has no standard counter groups");
    return source_call_say(call, SOURCE_UNSUPPORTED, "the standard groups were refused: %s",
                           strerror(-groups_error));
}

static enum source_status std_list(struct source_call *call, struct listing *listing)
{
    struct std_source *source = call->shared;
    struct std_state *state = call->state;
    const struct dump_cache *replies = &source->replies;
    if (state->round != source->round)
        read_device(source, state, call->device, call->asked_at);
    state->round = source->round;
    call->window = replies->window;

    if (replies->count == 0 && !replies->error && !source->io.family.missing)
        return explain_lack(call, state->groups_error);
    enum source_status status = SOURCE_OK;
    if (replies->count == 0 || replies->error)
        status = genl_family_failure(call, &source->io.family, replies->error,
                                     std_request_name(source->failed_request));
    for (size_t i = 0; i < replies->count; i++)
        list_row(listing, &replies->rows[i]);
    /* If only some requests failed, the message stands as a caveat. */
    return replies->count ? SOURCE_OK : status;
}

const struct source std_source = {
    .name = "std",
    .summary = "standard MAC, PHY, RMON, pause and FEC counters",
    .scope = SCOPE_DEVICE,
    .lack_lasts = true,
    .state_size = sizeof(struct std_state),
    .open = std_open,
    .close = std_close,
    .prepare = std_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = std_list,
};
