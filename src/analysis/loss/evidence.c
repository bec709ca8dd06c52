/* Spells out the sockets and counters that show a finding. */
#include <inttypes.h>

#include "analysis/loss/named_sockets.h"

void finding_append_evidence(struct buffer *out, const struct baseline_view *from,
                             const struct finding *finding)
{
    struct named_socket sockets[MAX_SOCKETS_NAMED];
    size_t socket_count = finding_sockets(from, finding, sockets);
    size_t start = out->length;
    buffer_puts(out, finding->remark.text);
    for (size_t i = 0; i < socket_count; i++)
        buffer_printf(out, "%ssocket %s %" PRIu64, out->length > start ? ", " : "", sockets[i].name,
                      sockets[i].drops);
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const struct row *row = &finding->evidence[i];
        buffer_puts(out, out->length > start ? ", " : "");
        if (row->device_state != finding->device_state && device_state_name(row->device_state))
            buffer_printf(out, "%s's ", row->device_state->label);
        row_append_label(out, row);
        buffer_printf(out, " %" PRIu64, row->value.count);
    }
}
