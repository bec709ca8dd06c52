#include "analysis/loss/finding.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void findings_free(struct findings *findings)
{
    free(findings->list);
    *findings = (struct findings){0};
}

/* Keeps the `most` that counted most, the highest first and otherwise as they came. */
static void keep_highest(struct row *rows, size_t *count, size_t most, const struct row *row)
{
    size_t at = *count;
    *count += *count < most;
    for (; at > 0 && rows[at - 1].value.count < row->value.count; at--)
        if (at < most)
            rows[at] = rows[at - 1];
    if (at < most)
        rows[at] = *row;
}

void finding_add_evidence(struct finding *finding, const struct row *row)
{
    bool is_full = finding->evidence_count == MAX_EVIDENCE;
    if (row->value.count <= (is_full ? finding->evidence[MAX_EVIDENCE - 1].value.count : 0))
        return;
    for (size_t i = 0; i < finding->evidence_count; i++)
        if (finding->evidence[i].decl == row->decl &&
            finding->evidence[i].device_state == row->device_state)
            return;
    keep_highest(finding->evidence, &finding->evidence_count, MAX_EVIDENCE, row);
}

void finding_append_why(struct buffer *out, const struct finding *finding)
{
    static const char *const units[] = {
        [UNIT_FRAMES] = "",
        [UNIT_BUFFERS] = " The count is of buffers: a GSO or GRO bundle of many packets is one.",
        [UNIT_DATAGRAMS] = " The count is of whole datagrams, not of their fragments.",
        [UNIT_SENDS] = " The count is of calls to send, which may each hold several packets.",
    };
    const struct cause *cause = cause_of(finding);
    buffer_puts(out, cause->why);
    if (cause->intent != ONLY_A_WARNING && finding->device_state->device.origin == ORIGIN_KERNEL)
        buffer_puts(out, units[cause_unit(cause)]);
}

const char *finding_owner(const struct finding *finding)
{
    const char *device = device_state_name(finding->device_state);
    return device ? device : source_scope_name(finding->scope);
}

size_t finding_sockets(const struct baseline_view *from, const struct finding *finding,
                       struct row sockets[MAX_SOCKETS_NAMED])
{
    static const char *const counters[CAUSE_COUNT] = {
        [UDP_FULL] = "udp_drops",       [UDP_MEMORY] = "udp_drops",      [UDP_OTHER] = "udp_drops",
        [LISTEN_FULL] = "listen_drops", [LISTEN_OTHER] = "listen_drops",
    };
    const char *name = counters[finding->cause];
    const struct source_track *track =
        name ? device_state_role_track(finding->device_state, SOURCE_ROLE_SOCKETS) : NULL;
    size_t count = 0;
    for (size_t i = 0; track && i < track_stat_count(track); i++) {
        struct row row = row_at(from, finding->device_state, track, i);
        if (strcmp(row.decl->name, name) == 0 && row.decl->instance && !row_is_idle(&row) &&
            (row.value.flags & STAT_PRESENT))
            keep_highest(sockets, &count, MAX_SOCKETS_NAMED, &row);
    }
    return count;
}

void finding_append_evidence(struct buffer *out, const struct baseline_view *from,
                             const struct finding *finding)
{
    struct row sockets[MAX_SOCKETS_NAMED];
    size_t socket_count = finding_sockets(from, finding, sockets);
    size_t start = out->length;
    buffer_puts(out, finding->remark.text);
    for (size_t i = 0; i < socket_count; i++)
        buffer_printf(out, "%ssocket %s %" PRIu64, out->length > start ? ", " : "",
                      sockets[i].decl->instance, sockets[i].value.count);
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const struct row *row = &finding->evidence[i];
        buffer_puts(out, out->length > start ? ", " : "");
        if (row->device_state != finding->device_state && device_state_name(row->device_state))
            buffer_printf(out, "%s's ", row->device_state->label);
        row_append_label(out, row);
        buffer_printf(out, " %" PRIu64, row->value.count);
    }
}
