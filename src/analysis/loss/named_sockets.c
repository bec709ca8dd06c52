#include "analysis/loss/named_sockets.h"

#include <stdio.h>
#include <string.h>

#include "analysis/loss/host_stats.h"
#include "frame/socket_item.h"
#include "util/text.h"

static const struct socket_stats {
    const char *drops, *limit, *queue;
} udp = {"udp_drops", "udp_rcvbuf", NULL}, capture = {"capture_drops", "capture_rcvbuf", NULL},
  listener = {"listen_drops", "listen_backlog", "listen_queue"};

static const struct socket_stats *const stats_of_cause[CAUSE_COUNT] = {
    [UDP_FULL] = &udp,         [UDP_MEMORY] = &udp,        [UDP_OTHER] = &udp,
    [LISTEN_FULL] = &listener, [LISTEN_OTHER] = &listener, [CAPTURE_FULL] = &capture,
};

/* A listener also counts a stray RST as a drop, so only its queue tells that it overflowed. */
static struct named_socket socket_of(const struct baseline_view *from,
                                     const struct finding *finding, const struct row *drops)
{
    const struct socket_stats *stats = stats_of_cause[finding->cause];
    struct row limit = row_beside(from, drops, stats->limit);
    int64_t level = row_level(limit) >= 0 ? row_level(limit) : row_highest_level(limit);
    bool was_full = stats->queue && level >= 0 &&
                    row_highest_level(row_beside(from, drops, stats->queue)) > level;
    struct named_socket socket = {.drops = drops->value.count,
                                  .limit = level > 0 ? (uint64_t)level : 0,
                                  .fits_cause = was_full == (finding->cause == LISTEN_FULL)};
    text_copy(socket.name, sizeof socket.name, drops->decl->instance);
    return socket;
}

static struct named_socket socket_of_item(const struct finding *finding, const struct item *item)
{
    int64_t limit = item->levels[SOCKET_ITEM_LIMIT];
    bool was_full =
        stats_of_cause[finding->cause]->queue && item->levels[SOCKET_ITEM_QUEUE] > limit;
    struct named_socket socket = {.drops = item->counts[0],
                                  .limit = limit > 0 ? (uint64_t)limit : 0,
                                  .fits_cause = was_full == (finding->cause == LISTEN_FULL)};
    const char *process = item->labels[SOCKET_ITEM_PROCESS];
    snprintf(socket.name, sizeof socket.name, "%s%s%s", item->labels[SOCKET_ITEM_PLACE],
             process[0] ? " " : "", process);
    return socket;
}

/* An item is all the sockets of one place and process, whose stats differ by their inodes. */
static bool is_stat_of(const struct row *row, const char *item_name)
{
    size_t length = strlen(item_name);
    const char *instance = row->decl->instance;
    return strncmp(instance, item_name, length) == 0 &&
           (!instance[length] || text_glob(" inode *", instance + length));
}

static bool comes_before(const struct named_socket *one, const struct named_socket *other)
{
    return one->fits_cause != other->fits_cause ? one->fits_cause : one->drops > other->drops;
}

static void keep_likeliest(struct named_socket *sockets, size_t *count, struct named_socket socket)
{
    size_t at = *count;
    *count += *count < MAX_SOCKETS_NAMED;
    for (; at > 0 && comes_before(&socket, &sockets[at - 1]); at--)
        if (at < MAX_SOCKETS_NAMED)
            sockets[at] = sockets[at - 1];
    if (at < MAX_SOCKETS_NAMED)
        sockets[at] = socket;
}

static bool counts_drops(const struct row *row, const struct finding *finding)
{
    return row->value.count && row->decl->instance && !row->decl->remainder &&
           strcmp(row->decl->name, stats_of_cause[finding->cause]->drops) == 0;
}

/*
 * Only some sockets have stats, but a saved baseline or an older recording has nothing else. So an
 * item stands in for its stats only where it has counted more than they have.
 */
static size_t find_likeliest(const struct baseline_view *from, const struct finding *finding,
                             const struct source_track *track, struct named_socket *sockets)
{
    const struct item *items[MAX_ITEMS];
    size_t item_count = item_list_largest(track_items(track, from->mark),
                                          stats_of_cause[finding->cause]->drops, items, MAX_ITEMS);
    struct named_socket best[MAX_SOCKETS_NAMED];
    uint64_t in_stats[MAX_SOCKETS_NAMED] = {0};
    size_t best_count = 0;
    for (size_t i = 0; i < item_count; i++)
        keep_likeliest(best, &best_count, socket_of_item(finding, items[i]));
    for (size_t i = 0; best_count && i < track_stat_count(track); i++) {
        struct row row = row_at(from, finding->device_state, track, i);
        for (size_t at = 0; at < best_count && counts_drops(&row, finding); at++)
            in_stats[at] += is_stat_of(&row, best[at].name) ? row.value.count : 0;
    }
    size_t count = 0;
    for (size_t i = 0; i < track_stat_count(track); i++) {
        struct row row = row_at(from, finding->device_state, track, i);
        bool stands = counts_drops(&row, finding);
        for (size_t at = 0; stands && at < best_count; at++)
            stands = best[at].drops <= in_stats[at] || !is_stat_of(&row, best[at].name);
        if (stands)
            keep_likeliest(sockets, &count, socket_of(from, finding, &row));
    }
    for (size_t at = 0; at < best_count; at++)
        if (best[at].drops > in_stats[at])
            keep_likeliest(sockets, &count, best[at]);
    return count;
}

size_t finding_sockets(const struct baseline_view *from, const struct finding *finding,
                       struct named_socket sockets[MAX_SOCKETS_NAMED])
{
    const struct source_track *track =
        stats_of_cause[finding->cause]
            ? device_state_role_track(finding->device_state, SOURCE_ROLE_SOCKETS)
            : NULL;
    size_t count = track ? find_likeliest(from, finding, track, sockets) : 0;
    /* The others are left out once those that fit explain it all. */
    size_t fitting = 0;
    uint64_t explained = 0;
    for (; fitting < count && sockets[fitting].fits_cause; fitting++)
        explained += sockets[fitting].drops;
    return fitting && explained >= finding->amount.count ? fitting : count;
}
