#include "analysis/loss/named_sockets.h"

#include <string.h>

#include "analysis/loss/host_stats.h"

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
    return (struct named_socket){drops->decl->instance, drops->value.count,
                                 level > 0 ? (uint64_t)level : 0,
                                 was_full == (finding->cause == LISTEN_FULL)};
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

size_t finding_sockets(const struct baseline_view *from, const struct finding *finding,
                       struct named_socket sockets[MAX_SOCKETS_NAMED])
{
    const struct socket_stats *stats = stats_of_cause[finding->cause];
    const struct source_track *track =
        stats ? device_state_role_track(finding->device_state, SOURCE_ROLE_SOCKETS) : NULL;
    size_t count = 0;
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        struct row row = row_at(from, finding->device_state, track, i);
        if (strcmp(row.decl->name, stats->drops) == 0 && row.decl->instance && row.value.count)
            keep_likeliest(sockets, &count, socket_of(from, finding, &row));
    }
    /* The others are left out once those that fit explain it all. */
    size_t fitting = 0;
    uint64_t explained = 0;
    for (; fitting < count && sockets[fitting].fits_cause; fitting++)
        explained += sockets[fitting].drops;
    return fitting && explained >= finding->amount.count ? fitting : count;
}
