/* Spells out the sockets and counters that show a finding. */
#include <inttypes.h>

#include "analysis/loss/named_sockets.h"
#include "analysis/loss/tcp_warnings.h"
#include "analysis/loss/warnings.h"
#include "frame/socket_item.h"

enum { MAX_CONNECTIONS_NAMED = 2 };

static void append_connections(struct buffer *out, size_t start, const struct baseline_view *from,
                               const struct finding *finding)
{
    const struct connections connections = finding_connections(from, finding);
    const struct short_text shared =
        finding->cause == PATH_LOSS ? connections_shared_peer(from) : (struct short_text){""};
    if (shared.text[0])
        buffer_printf(out, ", nearly all to %s", shared.text);
    for (size_t i = 0; !shared.text[0] && i < connections.count && i < MAX_CONNECTIONS_NAMED; i++) {
        buffer_puts(out, out->length > start ? ", " : "");
        connection_append_name(out, connections.list[i]);
    }
}

void finding_append_evidence(struct buffer *out, const struct baseline_view *from,
                             const struct finding *finding)
{
    struct named_socket sockets[MAX_SOCKETS_NAMED];
    size_t socket_count = finding_sockets(from, finding, sockets);
    size_t start = out->length;
    buffer_puts(out, finding->remark.text);
    const struct baseline_view inside = view_inside(from, finding->device_state);
    append_connections(out, start, &inside, finding);
    const struct item *full = finding->cause == NEARLY_FULL ? nearly_full_socket(&inside) : NULL;
    if (full)
        buffer_printf(out, ", socket %s%s%s", full->labels[SOCKET_ITEM_PLACE],
                      full->labels[SOCKET_ITEM_PROCESS][0] ? " " : "",
                      full->labels[SOCKET_ITEM_PROCESS]);
    for (size_t i = 0; i < socket_count; i++)
        buffer_printf(out, "%ssocket %s %" PRIu64, out->length > start ? ", " : "", sockets[i].name,
                      sockets[i].drops);
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const struct row *row = &finding->evidence[i];
        buffer_puts(out, out->length > start ? ", " : "");
        if (row->device_state != finding->device_state && device_state_name(row->device_state))
            buffer_printf(out, "%s's ", row->device_state->label);
        row_append_label(out, row);
        buffer_printf(out, " %" PRIu64,
                      stat_accumulates(row->decl->kind) ? row->value.count : row->value.raw);
    }
    struct kernel_reasons told = finding_kernel_reasons(from, finding);
    for (size_t i = 0; i < told.reason_count; i++)
        buffer_printf(out, "%s%s in %s %" PRIu64, out->length > start ? ", " : "",
                      told.reasons[i].name, told.reasons[i].function, told.reasons[i].packets);
    if (told.segments)
        buffer_printf(out, "; the buffers held %" PRIu64 " segments", told.segments);
}
