/* Fills a cause's advice in with this machine's values. */
#include <inttypes.h>
#include <string.h>

#include "analysis/loss/host_stats.h"
#include "analysis/loss/named_sockets.h"
#include "analysis/loss/tcp_warnings.h"
#include "frame/drop_site.h"
#include "util/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:@+-"
#define QUADRUPLED "4*"
/* The commands that act on one namespace. The other sysctls in the advice are the host's. */
#define OF_A_NAMESPACE                                                                             \
    "ip *|tc *|ss *|ethtool *|bridge *|wg *|nft *|iptables-save *|conntrack *|tcpdump *|ping *|"   \
    "mtr *|tracepath *|cat /proc/net/*|sysctl -ar *|sysctl -w net.ipv4.*|sysctl net.ipv4.ip*|"     \
    "sysctl net.ipv4.tcp*|sysctl net.core.somaxconn*"

/* Advice is pasted into a shell, where an interface's name must stay one word. */
static bool append_word(struct buffer *out, const char *word)
{
    bool is_plain = !word[strspn(word, PLAIN)];
    buffer_puts(out, is_plain ? "" : "'");
    for (const char *at = word; *at; at++)
        buffer_append(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    buffer_puts(out, is_plain ? "" : "'");
    return word[0] != '\0';
}

/* The kernel's tools know no userspace device, and a dump's name may be ours. */
static bool append_device(struct buffer *out, const struct device_state *device_state)
{
    const char *name = device_state->device->name;
    if (!device_state_name(device_state) || device_state->device->origin == ORIGIN_USERSPACE)
        return false;
    bool is_ours = device_state->device->origin == ORIGIN_SAVED &&
                   (text_matches("dump%", name) || name[strspn(name, PLAIN)] || strchr(name, '@'));
    return append_word(out, is_ours ? "INTERFACE" : name);
}

/* Makes the command that follows run in the view's namespace, unless the user is there. */
static void append_way_in(struct buffer *out, const struct baseline_view *from)
{
    static const char named[] = NAMED_NAMESPACES "/";
    const struct device_state *netns = from->netns_id ? namespace_state(from) : NULL;
    const char *path = netns ? netns->device->path : from->monitor->config.entered_path;
    if (!path || !path[0])
        return;
    bool is_named = strncmp(path, named, strlen(named)) == 0;
    buffer_puts(out, is_named ? "ip netns exec " : "nsenter --net=");
    append_word(out, path + (is_named ? strlen(named) : 0));
    buffer_puts(out, " ");
}

static bool append_number(struct buffer *out, uint64_t number)
{
    buffer_printf(out, "%" PRIu64, number);
    return number != 0;
}

static bool append_setting(struct buffer *out, const struct baseline_view *from, const char *name)
{
    bool is_quadrupled = strncmp(name, QUADRUPLED, strlen(QUADRUPLED)) == 0;
    struct row row = host_row(from, name + (is_quadrupled ? strlen(QUADRUPLED) : 0));
    uint64_t value = row.value.raw * (is_quadrupled ? 4 : 1);
    return (row.value.flags & STAT_PRESENT) && value <= INT32_MAX && append_number(out, value);
}

/* "Its buffer is 8192 bytes", or for several "Their buffers are 8192 bytes (NAME), ...". */
static bool append_socket_limits(struct buffer *out, const struct baseline_view *from,
                                 const struct finding *finding, const char *noun)
{
    struct named_socket sockets[MAX_SOCKETS_NAMED];
    size_t count = finding_sockets(from, finding, sockets);
    buffer_printf(out, count > 1 ? "Their %ss are" : "Its %s is", noun);
    for (size_t i = 0; i < count; i++) {
        buffer_puts(out, i ? ", " : " ");
        if (!append_number(out, sockets[i].limit))
            return false;
        buffer_printf(out, " %s%s", strcmp(noun, "buffer") == 0 ? "byte" : "connection",
                      sockets[i].limit == 1 ? "" : "s");
        if (count > 1)
            buffer_printf(out, " (%s)", sockets[i].name);
    }
    return count > 0;
}

static bool append_text(struct buffer *out, const char *text)
{
    buffer_puts(out, text ? text : "");
    return text != NULL;
}

static const char *first_instance(const struct finding *finding, const char *source)
{
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const struct row *row = &finding->evidence[i];
        if (row->track && row->decl->instance && !row->decl->remainder &&
            strcmp(row->track->block->source, source) == 0)
            return row->decl->instance;
    }
    return NULL;
}

/* A parent's drops hold its children's, and it is the one with most of its own that was full. */
static struct row qdisc_that_dropped(const struct baseline_view *from,
                                     const struct device_state *device)
{
    const struct source_track *track = device_state_role_track(device, SOURCE_ROLE_QDISC);
    struct row worst = {0};
    uint64_t most = 0;
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        struct row row = row_at(from, device, track, i);
        if (row.decl->dir != STAT_TX || !row.decl->instance || row.decl->remainder ||
            strcmp(row.decl->name, "drops") != 0)
            continue;
        uint64_t of_children = 0;
        for (size_t at = i + 1; row.value.count > most && at < track_stat_count(track); at++)
            if (track_decl(track, at)->part_of == (int32_t)i)
                of_children += row_at(from, device, track, at).value.count;
        if (row.value.count > most + of_children) {
            most = row.value.count - of_children;
            worst = row;
        }
    }
    return worst;
}

/* "tbf 8001: root, with a rate of 10.0 Mbit/s and a limit of 10000 bytes". */
static bool append_qdisc(struct buffer *out, const struct baseline_view *from,
                         const struct device_state *device)
{
    struct row drops = qdisc_that_dropped(from, device);
    if (!drops.decl)
        return false;
    int64_t rate = row_level(row_beside(from, &drops, "rate_limit"));
    int64_t packets = row_level(row_beside(from, &drops, "qlen_limit"));
    int64_t bytes = row_level(row_beside(from, &drops, "backlog_limit"));
    buffer_puts(out, drops.decl->instance);
    if (rate > 0)
        buffer_printf(out, ", with a rate of %s", format_si((double)rate * 8, "bit/s").text);
    if (packets > 0 || bytes > 0)
        buffer_printf(out, "%s a limit of %" PRId64 " %s", rate > 0 ? " and" : ", with",
                      packets > 0 ? packets : bytes,
                      packets > 1   ? "packets"
                      : packets > 0 ? "packet"
                                    : "bytes");
    return true;
}

/* Of the first connection behind the finding. */
static bool append_connection(struct buffer *out, const struct baseline_view *from,
                              const struct finding *finding, const char *name)
{
    enum { ICMP_HEADER = 8 };
    const struct item *connection = finding_connections(from, finding).list[0];
    if (!connection)
        return false;
    int64_t size = connection->levels[CONNECTION_SEGMENT_SIZE];
    if (strcmp(name, "ping_size") == 0)
        return size > ICMP_HEADER && append_number(out, (uint64_t)size - ICMP_HEADER);
    return append_word(
        out, connection->labels[strcmp(name, "peer") ? CONNECTION_DPORT : CONNECTION_DST]);
}

/* Traces the largest flow's port. Only digits are taken, as a recording may hold anything. */
static bool append_trace_chain(struct buffer *out, const struct baseline_view *from,
                               const struct finding *finding)
{
    struct kernel_reasons told = finding_kernel_reasons(from, finding);
    const char *port = told.flow_count ? told.flows->item->labels[FLOW_DESTINATION_PORT] : "";
    buffer_printf(out, "{ type filter hook %s priority -500; ",
                  cause_of(finding)->dir == STAT_TX ? "output" : "prerouting");
    if (port[0] && text_matches("%", port))
        buffer_printf(out, "th dport %s ", port);
    buffer_puts(out, "limit rate 5/second meta nftrace set 1; }");
    return told.reason_count > 0;
}

/* False if it is not known. */
static bool append_value(struct buffer *out, const struct baseline_view *from,
                         const struct finding *finding, const char *name)
{
    const struct device_state *device_state = finding->device_state;
    const struct device_details *details = device_state->details;
    if (strcmp(name, "dev") == 0)
        return append_device(out, device_state);
    if (strcmp(name, "ethtool_g") == 0) {
        struct buffer device = {0};
        if (append_device(&device, device_state)) {
            buffer_puts(out, " (");
            append_way_in(out, from);
            buffer_printf(out, "ethtool -g %s, then -G)", device.data);
        }
        buffer_free(&device);
        return true;
    }
    if (strcmp(name, "instance") == 0)
        return finding->evidence_count && finding->evidence->decl->instance &&
               !finding->evidence->decl->remainder &&
               append_word(out, finding->evidence->decl->instance);
    if (strcmp(name, "bus") == 0)
        return append_word(out, details->bus);
    if (strcmp(name, "mtu") == 0)
        return append_number(out, device_state->device->mtu);
    if (strcmp(name, "rx_ring") == 0)
        return append_number(out, details->rx_ring);
    if (strcmp(name, "rx_ring_room") == 0)
        return details->rx_ring < details->rx_ring_max && append_number(out, details->rx_ring_max);
    if (text_matches("buffer|backlog", name))
        return append_socket_limits(out, from, finding, name);
    if (text_matches("peer|peer_port|ping_size", name))
        return append_connection(out, from, finding, name);
    if (strcmp(name, "qdisc") == 0)
        return append_qdisc(out, from, device_state);
    if (strcmp(name, "rule") == 0)
        return append_text(out, first_instance(finding, "firewall"));
    if (strcmp(name, "trace_chain") == 0)
        return append_trace_chain(out, from, finding);
    if (strcmp(name, "nfqueue") == 0)
        return append_text(out, device_state_property(device_state, name));
    return append_setting(out, from, name);
}

/* A command follows a colon or a semicolon. That for a slow peer is to be run at the far end. */
static bool fill_in(struct buffer *out, const struct baseline_view *from,
                    const struct finding *finding, const char *advice)
{
    while (*advice) {
        int length = (int)strcspn(advice, *advice == '{' ? "}" : "{:;");
        if (*advice == '{') {
            if (!append_value(out, from, finding,
                              format_short("%.*s", length - 1, advice + 1).text))
                return false;
            advice += length + 1;
            continue;
        }
        length += (int)strspn(advice + length, ":; ");
        buffer_append(out, advice, (size_t)length);
        advice += length;
        if (finding->cause != SLOW_PEER && text_matches(OF_A_NAMESPACE, advice))
            append_way_in(out, from);
    }
    return true;
}

void advice_append_command(struct buffer *out, const struct baseline_view *from,
                           const struct device_state *device, const char *command)
{
    const struct baseline_view inside = view_inside(from, device);
    append_way_in(out, &inside);
    (void)fill_in(out, &inside, &(struct finding){.device_state = device}, command);
}

void finding_append_advice(struct buffer *out, const struct baseline_view *from,
                           const struct finding *finding)
{
    const char *const *choices = cause_of(finding)->advice;
    const struct baseline_view inside = view_inside(from, finding->device_state);
    struct buffer advice = {0};
    /* Its commands are for that namespace, and would act on another's links here. */
    if (device_state_netns(finding->device_state))
        buffer_printf(out, "In the namespace %s: ", finding->device_state->netns);
    for (size_t i = 0; i < ADVICE_CHOICES && choices[i]; i++) {
        buffer_clear(&advice);
        if (fill_in(&advice, &inside, finding, choices[i])) {
            buffer_puts(out, advice.data);
            break;
        }
    }
    buffer_free(&advice);
}
