/* Fills a cause's advice in with this machine's values. */
#include <inttypes.h>
#include <string.h>

#include "analysis/loss/finding.h"
#include "analysis/loss/host_stats.h"
#include "util/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:@+-"
#define QUADRUPLED "4*"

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
    const char *name = device_state->device.name;
    if (!device_state_name(device_state) || device_state->device.origin == ORIGIN_USERSPACE)
        return false;
    bool is_ours = device_state->device.origin == ORIGIN_SAVED &&
                   (text_matches("dump%", name) || name[strspn(name, PLAIN)] || strchr(name, '@'));
    return append_word(out, is_ours ? "INTERFACE" : name);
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

/* A gauge of the socket that dropped most. */
static bool append_socket_limit(struct buffer *out, const struct baseline_view *from,
                                const struct finding *finding, const char *name)
{
    struct row sockets[MAX_SOCKETS_NAMED];
    if (finding_sockets(from, finding, sockets) == 0)
        return false;
    const struct source_track *track = sockets->track;
    for (size_t i = 0; i < track_stat_count(track); i++) {
        const struct stat_decl *decl = track_decl(track, i);
        if (strcmp(decl->name, name) == 0 && decl->instance &&
            strcmp(decl->instance, sockets->decl->instance) == 0)
            return append_number(out, row_at(from, finding->device_state, track, i).value.raw);
    }
    return false;
}

/* False if it is not known. */
static bool append_value(struct buffer *out, const struct baseline_view *from,
                         const struct finding *finding, const char *name)
{
    const struct device_state *device_state = finding->device_state;
    const struct device_details *details = &device_state->details;
    if (strcmp(name, "dev") == 0)
        return append_device(out, device_state);
    if (strcmp(name, "ethtool_g") == 0) {
        struct buffer device = {0};
        if (append_device(&device, device_state))
            buffer_printf(out, " (ethtool -g %s, then -G)", device.data);
        buffer_free(&device);
        return true;
    }
    if (strcmp(name, "instance") == 0)
        return finding->evidence_count && finding->evidence->decl->instance &&
               append_word(out, finding->evidence->decl->instance);
    if (strcmp(name, "bus") == 0)
        return append_word(out, details->bus);
    if (strcmp(name, "mtu") == 0)
        return append_number(out, device_state->device.mtu);
    if (strcmp(name, "rx_ring") == 0)
        return append_number(out, details->rx_ring);
    if (strcmp(name, "rx_ring_room") == 0)
        return details->rx_ring < details->rx_ring_max && append_number(out, details->rx_ring_max);
    if (text_matches("udp_rcvbuf|listen_backlog", name))
        return append_socket_limit(out, from, finding, name);
    return append_setting(out, from, name);
}

static bool fill_in(struct buffer *out, const struct baseline_view *from,
                    const struct finding *finding, const char *advice)
{
    for (const char *open; (open = strchr(advice, '{'));) {
        int length = (int)strcspn(open + 1, "}");
        buffer_append(out, advice, (size_t)(open - advice));
        if (!append_value(out, from, finding, format_short("%.*s", length, open + 1).text))
            return false;
        advice = open + length + 2;
    }
    buffer_puts(out, advice);
    return true;
}

void finding_append_advice(struct buffer *out, const struct baseline_view *from,
                           const struct finding *finding)
{
    const char *const *choices = cause_of(finding)->advice;
    struct buffer advice = {0};
    for (size_t i = 0; i < ADVICE_CHOICES && choices[i]; i++) {
        buffer_clear(&advice);
        if (fill_in(&advice, from, finding, choices[i])) {
            buffer_puts(out, advice.data);
            break;
        }
    }
    buffer_free(&advice);
}
