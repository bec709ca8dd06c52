#include "sources/ethtool/std_io.h"

#include <errno.h>

/* From linux/ethtool_netlink.h, which older headers lack wholly or in part. */
enum { LINKSTATE_GET = 6, PAUSE_GET = 21, FEC_GET = 29, STATS_GET = 32 };
enum { HEADER = 1, STATS_HEADER = 2, STATS_GROUPS, STATS_GROUP };
enum { DEV_INDEX = 1, FLAGS = 3, FLAG_COMPACT_BITSETS = 1, FLAG_STATS = 4 };
enum { BITSET_NOMASK = 1, BITSET_SIZE, BITSET_VALUE = 4 };
enum { GROUP_ID = 2, GROUP_STAT = 4, RX_BUCKET, TX_BUCKET, BUCKET_LOW, BUCKET_HIGH, BUCKET_VALUE };
enum { PAUSE_STATS = 5, FEC_STATS = 5, FEC_BIN = 5 };
enum { BIN_LOW = 2, BIN_HIGH, BIN_VALUE, BIN_LANES };

struct std_decoder {
    struct dump_cache *replies;
    const struct request *request;
    int ifindex;
};

static void add_row(const struct std_decoder *decoder, enum std_section section, uint32_t index,
                    const struct numbers *numbers)
{
    if (numbers->present)
        dump_cache_add(decoder->replies, decoder->ifindex, std_key(section, index))->numbers =
            *numbers;
}

static bool is_field(enum std_section section, size_t at)
{
    return at < std_fields[section].count && std_fields[section].list[at].name;
}

static void take_fields(struct attr nest, enum std_section section, struct numbers *numbers)
{
    uint64_t value;
    for (struct attr attr; attr_next(&nest, &attr);)
        if (is_field(section, attr.type) && attr_number(attr, &value))
            numbers_set(numbers, attr.type, value);
}

static void take_array(struct attr array, size_t first, struct numbers *numbers)
{
    uint64_t value;
    for (size_t i = 0; i < array.size / sizeof value && first + i < STD_LOW; i++)
        if (attr_number((struct attr){array.data + i * sizeof value, sizeof value, 0}, &value))
            numbers_set(numbers, first + i, value);
}

/* `low` is the type of the lower bound; the upper bound and the count have the next two. */
static struct numbers bucket_in(struct attr nest, unsigned low)
{
    static const size_t places[] = {STD_LOW, STD_HIGH, STD_TOTAL};
    struct numbers bucket = {0};
    for (unsigned i = 0; i < sizeof places / sizeof places[0]; i++) {
        uint64_t value;
        if (!attr_number(attr_find(nest, low + i), &value))
            return (struct numbers){0};
        numbers_set(&bucket, places[i], value);
    }
    return bucket;
}

static void decode_group(const struct std_decoder *decoder, struct attr group)
{
    uint64_t id;
    if (!attr_number(attr_find(group, GROUP_ID), &id) || id > STD_PHY)
        return;
    struct numbers counters = {0};
    uint32_t position = 0;
    for (struct attr attr; attr_next(&group, &attr); position++) {
        if (attr.type == GROUP_STAT)
            take_fields(attr, (enum std_section)id, &counters);
        if (id == STD_RMON && (attr.type == RX_BUCKET || attr.type == TX_BUCKET)) {
            struct numbers bucket = bucket_in(attr, BUCKET_LOW);
            add_row(decoder, attr.type == RX_BUCKET ? STD_RX_SIZES : STD_TX_SIZES, position,
                    &bucket);
        }
    }
    add_row(decoder, (enum std_section)id, 0, &counters);
}

static void decode_groups(const struct std_decoder *decoder, struct attr reply)
{
    for (struct attr attr; attr_next(&reply, &attr);)
        if (attr.type == STATS_GROUP)
            decode_group(decoder, attr);
}

static void decode_pause(const struct std_decoder *decoder, struct attr reply)
{
    struct numbers counters = {0};
    take_fields(attr_find(reply, PAUSE_STATS), STD_PAUSE, &counters);
    add_row(decoder, STD_PAUSE, 0, &counters);
}

/* A counter's array begins with its total, and a bin's does not. An empty one is unsupported. */
static void decode_fec(const struct std_decoder *decoder, struct attr reply)
{
    struct attr stats = attr_find(reply, FEC_STATS);
    uint32_t position = 0;
    for (struct attr attr; attr_next(&stats, &attr); position++) {
        if (is_field(STD_FEC, attr.type)) {
            struct numbers counter = {0};
            take_array(attr, STD_TOTAL, &counter);
            add_row(decoder, STD_FEC, attr.type, &counter);
        } else if (attr.type == FEC_BIN) {
            struct numbers bin = bucket_in(attr, BIN_LOW);
            if (bin.present)
                take_array(attr_find(attr, BIN_LANES), STD_FIRST_LANE, &bin);
            add_row(decoder, STD_FEC_BINS, position, &bin);
        }
    }
}

static void decode_link(const struct std_decoder *decoder, struct attr reply)
{
    struct numbers counters = {0};
    take_fields(reply, STD_LINK, &counters);
    add_row(decoder, STD_LINK, 0, &counters);
}

static const struct request {
    const char *name;
    uint8_t command;
    unsigned header;
    uint32_t flags;
    void (*decode)(const struct std_decoder *decoder, struct attr reply);
} requests[STD_REQUESTS] = {
    {"the standard groups", STATS_GET, STATS_HEADER, 0, decode_groups},
    {"pause statistics", PAUSE_GET, HEADER, FLAG_STATS, decode_pause},
    {"FEC statistics", FEC_GET, HEADER, FLAG_STATS | FLAG_COMPACT_BITSETS, decode_fec},
    {"link statistics", LINKSTATE_GET, HEADER, FLAG_STATS, decode_link},
};

const char *std_request_name(enum std_request request)
{
    return requests[request].name;
}

static void take_reply(struct attr reply, void *context)
{
    struct std_decoder *decoder = context;
    uint64_t ifindex;
    if (!attr_number(attr_find(attr_find(reply, decoder->request->header), DEV_INDEX), &ifindex))
        return;
    decoder->ifindex = (int)ifindex;
    decoder->request->decode(decoder, reply);
}

static int ask(struct genl_family *family, const struct request *request, int ifindex,
               uint32_t groups, struct dump_cache *replies)
{
    struct attr_writer header = {0};
    if (ifindex)
        attr_put_u32(&header, DEV_INDEX, (uint32_t)ifindex);
    attr_put_u32(&header, FLAGS, request->flags);
    struct attr_writer attrs = {0};
    attr_put_nest(&attrs, request->header, &header);
    if (groups) {
        struct attr_writer bitset = {0};
        attr_put(&bitset, BITSET_NOMASK, "", 0);
        attr_put_u32(&bitset, BITSET_SIZE, groups);
        attr_put_u32(&bitset, BITSET_VALUE, (UINT32_C(1) << groups) - 1);
        attr_put_nest(&attrs, STATS_GROUPS, &bitset);
    }
    struct std_decoder decoder = {.replies = replies, .request = request};
    return genl_family_ask(family, request->command, ifindex ? FAMILY_ONE : FAMILY_DUMP, &attrs,
                           take_reply, &decoder);
}

int std_io_ask(struct std_io *io, enum std_request request, int ifindex, struct dump_cache *replies)
{
    if (request != STD_ASK_GROUPS) {
        int result = ask(&io->family, &requests[request], ifindex, 0, replies);
        /* So answers a kernel that does not yet know the flag for this request. */
        return result == -EINVAL ? -EOPNOTSUPP : result;
    }
    /* One group that the kernel does not know fails the whole request. */
    int result = -EINVAL;
    if (!io->lacks_phy_group)
        result = ask(&io->family, &requests[request], ifindex, STD_PHY + 1, replies);
    if (result != -EINVAL)
        return result;
    result = ask(&io->family, &requests[request], ifindex, STD_RMON + 1, replies);
    io->lacks_phy_group |= result == 0;
    return result;
}
